//go:build linux && cgo

package bench_test

import (
	"testing"

	"github.com/accelbench/accelbench/internal/measure"
	"github.com/accelbench/accelbench/internal/testing/measuretest"
	"github.com/accelbench/accelbench/internal/testing/testenv"
	"github.com/accelbench/accelbench/report/record"
)

func TestLaunchCopyAndProcessOnPoCL(t *testing.T) {
	pattern := "Launch|Copy|Alloc/lanes///form=overlapped|Process/(start|idle)"
	if testenv.Full() {
		pattern += "|Process"
	}
	run := measuretest.Run(t, measure.Config{Drivers: measuretest.Driver(t, testenv.Prefix(t, "pocl-7.1")), Pattern: pattern})
	measuretest.Healthy(t, run)
	for _, name := range []string{
		"Launch/empty/backend=opencl/until=waited/launches=100",
		"Launch/graph/backend=opencl/step=replay/length=16",
		"Launch/event/backend=opencl/streams=100",
		"Copy/host/backend=opencl/memory=svm_coarse/direction=both/host=pinned/mode=async/size=2MiB",
		"Alloc/lanes/backend=opencl/memory=svm_coarse/form=overlapped/split=unrounded/lanes=3",
		"Process/start/backend=opencl",
	} {
		if r := measuretest.Result(t, run, name); r.Outcome != record.OK || r.Samples[0] <= 0 {
			t.Errorf("%s: %s %s, samples %v", name, r.Outcome, r.Reason, r.Samples)
		}
	}
	stages := map[string]float64{}
	for _, r := range run.Results {
		if record.CaseOf(r.Name) == "Process/start" && r.Outcome == record.OK {
			stages[r.Unit] = r.Samples[0]
		}
	}
	if !(0 < stages["loaded-sec/op"] && stages["loaded-sec/op"] < stages["context-sec/op"] && stages["context-sec/op"] < stages[record.Seconds] && stages["resident-bytes"] > 0) {
		t.Errorf("the stages of a start are %v", stages)
	}
}
