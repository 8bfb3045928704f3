package verdict

import (
	"slices"
	"strings"
	"testing"

	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/harness"
)

func TestDevicesAreAccountedFor(t *testing.T) {
	var (
		gpu      = record.Device{Backend: "opencl", Name: "Big GPU", Type: "gpu", ID: "1:1"}
		renamed  = record.Device{Backend: "opencl", Name: "Big GPU (TM)", Type: "gpu", ID: "1:1"}
		otherGPU = record.Device{Backend: "opencl", Name: "Small GPU", Type: "gpu", ID: "1:2"}
		software = record.Device{Backend: "opencl", Type: "cpu", ID: "CPU", Software: true}
	)
	on := func(devices ...record.Device) *record.Run {
		run := runOf(steady("A/backend=host", 1))
		run.Driver, run.Devices = "system", append(devices, record.Device{Backend: "host", Type: "cpu", ID: "CPU", Software: true})
		return run
	}
	listing := func(count, node, visible string) side {
		run := on(gpu)
		run.Devices[0].Details, run.Node, run.Env = map[string]string{harness.DeviceCount: count}, node, map[string]string{"CUDA_VISIBLE_DEVICES": visible}
		return side{run}
	}
	narrowed, oneDriver, crashed := on(), on(), on()
	narrowed.Flags, oneDriver.Driver = []string{"--backend=host"}, "/opt/allocator"
	crashed.Results = append(crashed.Results, ended(harness.LoadRow("opencl"), record.Crashed))
	for name, c := range map[string]struct {
		old, new side
		gate     Gate
		verdicts string
		changes  int
	}{
		"fell back":              {side{on(gpu)}, side{on(software)}, Fail, "same broke", 1},
		"fell back in one run":   {side{on(gpu)}, side{on(gpu), on(software)}, Fail, "same broke", 1},
		"gone":                   {side{on(gpu)}, side{on()}, Fail, "same missing", 0},
		"crashed as it loaded":   {side{on(gpu)}, side{crashed}, Fail, "same broke", 0},
		"left out by --backend":  {side{on(gpu)}, side{narrowed}, Pass, "same", 0},
		"left out by --driver":   {side{on(gpu)}, side{oneDriver}, Pass, "same", 0},
		"another GPU":            {side{on(gpu)}, side{on(otherGPU)}, Pass, "same", 1},
		"another name":           {side{on(gpu)}, side{on(renamed)}, Pass, "same", 0},
		"one GPU of eight gone":  {listing("8", "a", ""), listing("7", "a", ""), Fail, "same broke", 1},
		"a smaller node":         {listing("8", "a", ""), listing("4", "b", ""), Pass, "same", 1},
		"fewer GPUs allocated":   {listing("2", "a", "0,1"), listing("1", "a", "0"), Pass, "same", 1},
		"a node fewer":           {slices.Concat(listing("8", "a", ""), listing("8", "b", "")), listing("8", "a", ""), Pass, "same", 1},
		"a GPU more":             {listing("7", "a", ""), listing("8", "a", ""), Pass, "same", 1},
		"no count was recorded":  {listing("8", "a", ""), listing("", "a", ""), Pass, "same", 0},
		"a GPU at last":          {side{on(software)}, side{on(gpu)}, Pass, "same", 1},
		"software on both sides": {side{on(software)}, side{on(software)}, Pass, "same", 0},
	} {
		t.Run(name, func(t *testing.T) {
			got := mustCompareSides(t, c.old, c.new, defaults)
			if expect(t, got, c.gate, c.verdicts); len(got.DeviceChanges) != c.changes {
				t.Errorf("the changes of device are %v", got.DeviceChanges)
			}
		})
	}

	waived := mustCompare(t, on(gpu), on(software), withRules(t, "waive Harness/load/backend=opencl until 2999-01-01 meant"))
	if expect(t, waived, Pass, "same broke"); slices.ContainsFunc(waived.Warnings, func(w string) bool { return w[:5] != "drift" }) {
		t.Errorf("the warnings are %q", waived.Warnings)
	}
}

func TestALostDriverIsMissing(t *testing.T) {
	labelled := func(label string) *record.Run {
		run := runOf(steady("A", 1))
		run.Label, run.Format = label, 1
		return run
	}
	expect(t, mustCompareSides(t, side{labelled("a"), labelled("b")}, side{labelled("a")}, defaults), Fail, "same missing")
}

func TestAControlThatBrokeIsNamed(t *testing.T) {
	const control = harness.Controls + "/backend=cuda/work=device"
	c := mustCompare(t, runOf(steady("A", 1), steady(control, 1)), runOf(steady("A", 1), ended(control, record.Crashed)), defaults)
	expectReason(t, strings.Join(c.Warnings, "\n"), control+" does not work on the new side: crashed")
}
