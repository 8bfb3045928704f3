//go:build linux && cgo

package node_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/accelbench/accelbench/internal/measure"
	"github.com/accelbench/accelbench/internal/testing/gpudouble"
	"github.com/accelbench/accelbench/internal/testing/measuretest"
	"github.com/accelbench/accelbench/internal/testing/testenv"
	"github.com/accelbench/accelbench/internal/worker"
	"github.com/accelbench/accelbench/report/record"
)

func TestMain(m *testing.M) {
	worker.ServeIfChild()
	os.Exit(m.Run())
}

func run(t *testing.T, driver, pattern string, env ...string) *record.Run {
	return measuretest.Run(t, measure.Config{Drivers: measuretest.Driver(t, driver, env...), Pattern: pattern})
}

// sick returns the cases and devices of every fault and failed check, and counts the other rows of Node that ran.
func sick(r *record.Run) (names []string, well int) {
	note := func(name string, bad, ran bool) {
		if bad {
			names = append(names, record.CaseOf(name)+" "+strings.Join(record.DevicesOf(name), ">"))
		} else if ran && strings.HasPrefix(name, "Node/") {
			well++
		}
	}
	for _, row := range r.Results {
		note(row.Name, row.Outcome.Bad(), row.Outcome == record.OK && row.Unit == record.Seconds)
	}
	for _, f := range r.Findings {
		note(f.Name, f.Status == record.Fail, f.Status == record.Pass)
	}
	slices.Sort(names)
	return slices.Compact(names), well
}

func TestPoCL(t *testing.T) {
	const devices = "POCL_DEVICES=pthread pthread pthread"
	pocl := testenv.Prefix(t, "pocl-7.1")
	r := run(t, pocl, "Node", devices)
	if names, well := sick(r); names != nil || well != 3*9+6 {
		t.Errorf("%d rows are well, and these are not: %q", well, names)
	}
	if node := r.Device("Node/pair/backend=opencl").Node; len(node) != 3 || node[2].Links[0] != record.ThroughHost {
		t.Errorf("the node is %+v", node)
	}

	testenv.SystemFile(t, "/usr/include/CL/cl_layer.h", "opencl-c-headers")
	layer := "OPENCL_LAYERS=" + testenv.SharedLibrary(t, "sick.so", "testdata/sick.c")
	names, _ := sick(run(t, pocl, "Node/kernel|Node/result|Node/pair///from=0", devices, layer, "SPOILED=1"))
	if want := []string{"Node/kernel 1", "Node/pair 0>1", "Node/result 1"}; !slices.Equal(names, want) {
		t.Errorf("got %q, want %q", names, want)
	}
}

func TestOneDeviceHasNoRows(t *testing.T) {
	_, err := measure.Plan(t.Context(), measure.Config{Drivers: measuretest.Driver(t, testenv.Prefix(t, "pocl-7.1")), Pattern: "Node"})
	if err == nil || !strings.Contains(err.Error(), "matches nothing") {
		t.Errorf("got %v", err)
	}
}

func TestDouble(t *testing.T) {
	cuda := gpudouble.Double{Devices: 4}.Build(t)
	t.Run("healthy", func(t *testing.T) {
		log := filepath.Join(t.TempDir(), "starts")
		r := run(t, cuda, "Node", "DOUBLE_START_LOG="+log)
		if names, well := sick(r); names != nil || well != 4*9+2*12+1 {
			t.Errorf("%d rows are well, and these are not: %q", well, names)
		}
		if node := r.Device("Node/pair/backend=cuda").Node; len(node) != 4 || node[3].Bus != "fffe:a3:00.0" || node[3].Links[1] != "NVLink" {
			t.Errorf("the node is %+v", node)
		}
		// Each device has one for the round and one for the checks. The rest are those of planning and of the device's control.
		if starts, _ := os.ReadFile(log); strings.Count(string(starts), "context") > 2*4+8 {
			t.Errorf("these were started:\n%s", starts)
		}
	})
	t.Run("dead pair", func(t *testing.T) {
		names, well := sick(run(t, cuda, "Node/pair|Node/signal//from=1", "DOUBLE_DEAD_PAIR=1,3"))
		if want := []string{"Node/pair 1>3", "Node/pair 3>1", "Node/signal 1>3"}; !slices.Equal(names, want) || well != 10+2 {
			t.Errorf("got %q with %d well, want %q", names, well, want)
		}
	})
	t.Run("no peer access", func(t *testing.T) {
		r := run(t, cuda, "Node/(pair|signal)", "DOUBLE_FAULT=lone-devices")
		if names, well := sick(r); names != nil || well != 4 || r.Device("Node/pair/backend=cuda").Node[0].Links[1] != record.ThroughHost {
			t.Errorf("%d rows are well, and these are not: %q", well, names)
		}
	})
	for variable, want := range map[string]record.Finding{
		"DOUBLE_FAILING=2":   {Status: record.Fail, Value: "uncorrected ECC errors of device=2 (fffe:a2:00.0) rose from 1 to 2; Xid 48 errors of device=2 (fffe:a2:00.0) rose from 0 to 1"},
		"DOUBLE_REPLAYING=1": {Status: record.Info, Value: "PCIe replays of device=1 (fffe:a1:00.0) rose from 1 to 2"},
	} {
		if got := measuretest.Finding(t, run(t, cuda, "Node/errors", variable), "Node/errors/backend=cuda"); got.Status != want.Status || got.Value != want.Value {
			t.Errorf("%s: got %+v", variable, got)
		}
	}
}
