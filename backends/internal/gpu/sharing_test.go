//go:build linux && cgo

package gpu_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/accelbench/accelbench/backends/conformance"
	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/drivertest"
	"github.com/accelbench/accelbench/internal/measure"
	"github.com/accelbench/accelbench/internal/testing/measuretest"
	"github.com/accelbench/accelbench/report/record"
)

func (d double) runWith(t *testing.T, fault, pattern string) *record.Run {
	return measuretest.Run(t, measure.Config{Drivers: measuretest.Driver(t, d.build(t), "DOUBLE_FAULT="+fault), Pattern: pattern})
}

func wantFinding(t *testing.T, run *record.Run, name string, status record.Status, value string) {
	t.Helper()
	if got := measuretest.Finding(t, run, name); got.Status != status || got.Value != value {
		t.Errorf("%s is %s, %q (%s); want %s, %q", name, got.Status, got.Value, got.Detail, status, value)
	}
}

func TestIgnoredAlignmentIsFound(t *testing.T) {
	const name = "Alloc/alignment/backend=hip/memory=vmm"
	if got := measuretest.Finding(t, double{ROCm: 6}.runWith(t, "natural-alignment", name+"$"), name); got.Status != record.Fail {
		t.Errorf("got %s: %s", got.Status, got.Value)
	}
}

// Such a driver conforms, and the run says what is wrong with it.
func TestEqualHandlesAreAFinding(t *testing.T) {
	d := double{ROCm: 6}
	t.Run("conformance", func(t *testing.T) {
		t.Setenv("DOUBLE_FAULT", "address-handles")
		drivertest.Run(t, d.backend(), d.options(t), conformance.Findings()...)
	})
	const identity = "IPC/identity/backend=hip/memory=device/"
	run := d.runWith(t, "address-handles", identity+"reallocated")
	wantFinding(t, run, identity+"handles=reallocated/rule=own", record.Fail, "wrong: equal")
	wantFinding(t, run, identity+"buffers=reallocated/rule=id", record.Pass, "right: different")
}

func TestReusedBufferIDsAreFound(t *testing.T) {
	const identity = "IPC/identity/backend=cuda/memory=device/buffers="
	run := double{}.runWith(t, "one-id", identity)
	wantFinding(t, run, identity+"reallocated/rule=id", record.Fail, "wrong: equal")
	wantFinding(t, run, identity+"other/rule=id", record.Fail, "wrong: equal")
	wantFinding(t, run, identity+"other/rule=range", record.Pass, "right: different")
}

func TestHandlesOpenOnTheOtherGPU(t *testing.T) {
	const open = "IPC/open/backend=cuda/memory=device/open="
	for fault, want := range map[string]record.Outcome{"deaf-neighbor": record.Failed, "lone-devices": record.Unsupported} {
		run := double{}.runWith(t, fault, open+"(again|neighbor)/size=1MiB")
		here, there := measuretest.Result(t, run, open+"again/size=1MiB"), measuretest.Result(t, run, open+"neighbor/size=1MiB")
		if here.Outcome != record.OK || there.Outcome != want {
			t.Errorf("%s: opening is %s here, and %s (%s) on the other GPU, where it should be %s", fault, here.Outcome, there.Outcome, there.Reason, want)
		}
	}
}

func TestHIPPromisesOnlyWhatItHas(t *testing.T) {
	t.Setenv("DOUBLE_FAULT", "no-descriptors")
	for index, info := range (double{ROCm: 7, HostAtomics: true}).devices(t) {
		var shared []string
		for _, kind := range info.Memories {
			if strings.HasSuffix(kind.Name, "_fd") {
				t.Errorf("%s is offered, though it cannot be made", kind.Name)
			}
			if kind.Need(driver.SharedAtomics) != nil {
				continue
			}
			shared = append(shared, kind.Name)
			if want := [][]string{nil, {"add", "exchange", "cas"}}[index]; !slices.Equal(kind.SharedOps, want) {
				t.Errorf("device %d promises %q on %s memory, want %q", index, kind.SharedOps, kind.Name, want)
			}
		}
		if want := []string{"pinned", "registered", "managed"}; !slices.Equal(shared, want) {
			t.Errorf("device %d shares atomics on %q, want %q", index, shared, want)
		}
	}
}
