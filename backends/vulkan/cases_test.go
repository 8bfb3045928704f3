//go:build linux && cgo

package vulkan_test

import (
	"os"
	"slices"
	"testing"

	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/internal/measure"
	"github.com/accelbench/accelbench/internal/testing/measuretest"
	"github.com/accelbench/accelbench/internal/testing/testenv"
	"github.com/accelbench/accelbench/internal/worker"
	"github.com/accelbench/accelbench/report/record"
)

func TestMain(m *testing.M) {
	worker.ServeIfChild()
	os.Exit(m.Run())
}

func runCases(t *testing.T, path string) {
	config := measure.Config{Drivers: measuretest.Driver(t, path), Backends: []string{"vulkan"}, Plan: bench.Plan{Repeats: 2}}
	run := measuretest.Run(t, config)
	for _, name := range testenv.LavapipeFaults() {
		if f := measuretest.Finding(t, run, name); f.Status != record.Fail || len(f.Failed) != 1 || f.Failed[0].Name != "rint" {
			t.Errorf("got %+v, want rint alone to fail", f)
		}
		run.Findings = slices.DeleteFunc(run.Findings, func(f record.Finding) bool { return f.Name == name })
	}
	measuretest.Healthy(t, run)
	measuretest.OnlyRefusals(t, run, "pointer query", "alignment above", "interior pointer", "memory scopes",
		"holds no code", "fast-math mode", "float64 elementary", "a second CPU", "stream-ordered pools", "threads that spin", "ends long loops early")
	measuretest.AtomicsConclude(t, config, run)
	for _, name := range []string{
		"IPC/export/backend=vulkan/memory=exportable/size=1MiB",
		"IPC/compare/backend=vulkan/memory=exportable/rule=own/handles=equal",
		"IPC/open/backend=vulkan/memory=exportable/open=first/size=1MiB",
		"Alloc/aligned/backend=vulkan/memory=exportable/touch=yes/align=64B/size=1MiB",
	} {
		if row := measuretest.Result(t, run, name); row.Outcome != record.OK {
			t.Errorf("%s is %s: %s", name, row.Outcome, row.Reason)
		}
	}
}

func TestEveryCase(t *testing.T) {
	t.Run("system", func(t *testing.T) {
		runCases(t, testenv.SystemFile(t, "/usr/share/vulkan/icd.d/lvp_icd*.json", "mesa-vulkan-drivers"))
	})
	t.Run("26.2.3", func(t *testing.T) {
		testenv.NeedFull(t)
		runCases(t, testenv.Prefix(t, "lavapipe-26.2.3"))
	})
}
