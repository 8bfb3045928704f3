//go:build linux && cgo

package transfer_test

import (
	"strings"
	"testing"

	"github.com/accelbench/accelbench"
	"github.com/accelbench/accelbench/internal/measure"
	"github.com/accelbench/accelbench/internal/testing/measuretest"
	"github.com/accelbench/accelbench/internal/testing/testenv"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/verdict"
)

func TestMain(m *testing.M) {
	accelbench.ServeIfWorker()
	m.Run()
}

func TestADefaultRunCopiesBuffersAndAMappedFile(t *testing.T) {
	run := measuretest.Run(t, measure.Config{Drivers: measuretest.Driver(t, testenv.Prefix(t, "pocl-7.1")), Pattern: "Copy"})
	measuretest.Healthy(t, run)
	for _, name := range []string{
		"Copy/host/backend=opencl/memory=buffer/direction=from/host=pageable/mode=blocking/size=2MiB",
		"Copy/device/backend=opencl/memory=buffer/size=8MiB",
		"Copy/host/backend=opencl/memory=svm_coarse/direction=to/host=file/mode=blocking/size=8MiB",
	} {
		if row := measuretest.Result(t, run, name); row.Outcome != record.OK {
			t.Errorf("%s is %s: %s", name, row.Outcome, row.Reason)
		}
	}
}

func TestALayerThatDoublesReadsFailsTheGate(t *testing.T) {
	testenv.NeedFull(t)
	testenv.SystemFile(t, "/usr/include/CL/cl_layer.h", "opencl-c-headers")
	old := accelbench.Side{Driver: testenv.Prefix(t, "pocl-7.1")}
	new := accelbench.Side{Driver: old.Driver, Env: []string{"OPENCL_LAYERS=" + testenv.SharedLibrary(t, "libtwice.so", "testdata/twice.c")}}
	c, err := accelbench.Compare(t.Context(), old, new, accelbench.Options{Bench: "Copy"}, verdict.Options{Threshold: verdict.DefaultThreshold})
	if err != nil {
		t.Fatal(err)
	}
	if c.Verdict != verdict.Fail {
		t.Errorf("the verdict is %s", c.Verdict)
	}
	for _, row := range c.Rows {
		if row.Fails && !strings.Contains(row.Name, "memory=buffer/direction=from") {
			t.Errorf("%s is %s", row.Name, row.Verdict)
		}
	}
}
