package pool

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/accelbench/accelbench/report/record"
)

// nodeRun has a row and a finding for each device, whose reason and value are its bus.
func nodeRun(node string, buses ...string) *record.Run {
	run := &record.Run{Header: record.Header{Node: node}, Devices: []record.Device{{Backend: "cuda"}}}
	for i, bus := range buses {
		name := "Node/kernel/backend=cuda/" + record.DeviceKeys(i)
		run.Devices[0].Node = append(run.Devices[0].Node, record.NodeDevice{Index: i, Bus: bus})
		run.Results, run.Findings = append(run.Results, record.Result{Name: name, Reason: bus}), append(run.Findings, record.Finding{Name: name, Value: bus})
	}
	return run
}

func TestDevicesAreMatchedByBus(t *testing.T) {
	for name, c := range map[string]struct {
		runs Runs
		want string
	}{
		"another order":       {Runs{nodeRun("n", "a", "b", "c"), nodeRun("n", "c", "a", "b")}, "a1 b2 c0; c0 a1 b2"},
		"one is lost":         {Runs{nodeRun("n", "a", "b", "c"), nodeRun("n", "a", "c")}, "a0 b1 c2; a0 c2"},
		"another part of it":  {Runs{nodeRun("n", "a", "b"), nodeRun("n", "b", "c")}, "a2 b0; b0 c1"},
		"other hardware":      {Runs{nodeRun("n", "a", "b"), nodeRun("m", "x", "y")}, "a0 b1; x0 y1"},
		"no addresses":        {Runs{nodeRun("n", "", ""), nodeRun("n", "", "")}, "0 1; 0 1"},
		"the commonest stays": {Runs{nodeRun("k", "a", "b"), nodeRun("m", "a", "b"), nodeRun("n", "b", "a")}, "a0 b1; a0 b1; b1 a0"},
		"within each node":    {Runs{nodeRun("m", "x", "y"), nodeRun("n", "a", "b"), nodeRun("m", "y", "x"), nodeRun("n", "a", "b")}, "x1 y0; a0 b1; y0 x1; a0 b1"},
	} {
		var got []string
		for _, run := range MatchDevices(c.runs) {
			var devices []string
			for i, r := range run.Results {
				index := record.Key(r.Name, "device")
				if devices = append(devices, r.Reason+index); run.Findings[i].Name != r.Name || run.Devices[0].NodeDevice(index).Bus != r.Reason {
					t.Errorf("%s: the parts of %+v disagree", name, run)
				}
			}
			got = append(got, strings.Join(devices, " "))
		}
		if strings.Join(got, "; ") != c.want || record.Key(c.runs[0].Results[0].Name, "device") != "0" {
			t.Errorf("%s: got %q, want %q and the runs unmodified", name, got, c.want)
		}
	}
}

func TestCulprits(t *testing.T) {
	names := func(short string) (all []string) {
		for ends := range strings.FieldsSeq(short) {
			all = append(all, "Node/x/backend=cuda/"+record.DeviceKeys(strings.Split(ends, "")...))
		}
		return all
	}
	for wrong, want := range map[string]string{
		"2 02 21":           "device=2",
		"20 21 23":          "device=2",
		"13 31":             "from=1/to=3 from=3/to=1",
		"0 01 23":           "device=0 from=2/to=3",
		"0 1 2 01":          "",
		"01 10 23 32 02 20": "",
	} {
		got := slices.Compact(slices.Sorted(maps.Values(Culprits(names(wrong), names("0 1 2 3")))))
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %q", wrong, got, want)
		}
	}
}
