//go:build linux && cgo

package kernel_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/internal/measure"
	"github.com/accelbench/accelbench/internal/testing/measuretest"
	"github.com/accelbench/accelbench/internal/testing/testenv"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/harness"
)

// Oclgrind interprets a kernel, and prints each race, divergent barrier and access out of bounds.
// The workloads go to it unoptimized, since it lacks some of the instructions that its optimizer makes.
func TestOclgrindFindsNothingInTheWorkloads(t *testing.T) {
	testenv.NeedFull(t)
	drivers := measuretest.Driver(t, testenv.SystemFile(t, "/usr/lib/oclgrind/liboclgrind-rt-icd.so", "oclgrind"), "OCLGRIND_DATA_RACES=1", "OCLGRIND_CHECK_API=1")
	printed := func(run *record.Run) string {
		if at := slices.IndexFunc(run.Findings, func(f record.Finding) bool { return f.Name == harness.OutputFinding("opencl") }); at >= 0 {
			return run.Findings[at].Value
		}
		return ""
	}

	racy := userConfig(t, map[string]string{
		"k.cl":   "kernel void k(global int *x) { x[0] = get_global_id(0); }",
		"k.json": `{"source": "k.cl", "kernel": "k", "global": [4], "args": [{"type": "int", "count": 4, "output": true}]}`,
	})
	racy.Drivers, racy.Pattern = drivers, "Kernel/user////check=bits"
	if got := printed(measuretest.Run(t, racy)); !strings.Contains(got, "race") {
		t.Fatalf("a planted race printed %q", got)
	}

	run := measuretest.Run(t, measure.Config{
		Drivers: drivers, Pattern: strings.ReplaceAll(workloadResults, "result", "unoptimized"), Plan: bench.Plan{Full: true}, Timeout: 10 * time.Minute,
	})
	measuretest.Healthy(t, run)
	measuretest.OnlyRefusals(t, run, "shuffles")
	if got := printed(run); got != "" || len(run.Findings) < 24 {
		t.Errorf("%d findings, and Oclgrind printed:\n%s", len(run.Findings), got)
	}
}
