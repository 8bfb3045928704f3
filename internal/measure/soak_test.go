//go:build linux && cgo

package measure_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/accelbench/accelbench/internal/measure"
	"github.com/accelbench/accelbench/internal/testing/measuretest"
	"github.com/accelbench/accelbench/internal/testing/testenv"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/harness"
)

const (
	allocCase = "Alloc/aligned/backend=host/"
	allocTask = allocCase + "memory=posix_memalign/touch=no/align=64B/size=64B"
)

// faultyAllocator returns a function that selects one task, under testdata/allocator.c with a fault.
func faultyAllocator(t *testing.T) func(fault string) measure.Config {
	if testenv.Sanitized() {
		t.Skip("a sanitizer's allocator cannot be replaced")
	}
	library := testenv.SharedLibrary(t, "libfaulty.so", "testdata/allocator.c")
	return func(fault string) measure.Config {
		drivers := measuretest.Driver(t, "system", "LD_PRELOAD="+library, "FAULT="+fault, "GORACE=atexit_sleep_ms=0")
		// The budget gives the soak its full length.
		return measure.Config{Drivers: drivers, Backends: []string{"host"}, Pattern: allocTask + "$", Rounds: 1, Budget: time.Minute}
	}
}

func TestSoakFindsWhatAYoungProcessHides(t *testing.T) {
	with := faultyAllocator(t)
	for fault, want := range map[string]string{
		"none":              "",
		"stalls":            "",
		"fills a pool":      "",
		"ages":              "soak=cost: gets slower with use",
		"leaks memory":      "soak=memory: memory keeps growing",
		"leaks descriptors": "soak=descriptors: descriptors keep growing",
		"spins":             "soak=idle: uses CPU time while idle",
	} {
		t.Run(fault, func(t *testing.T) {
			// Cost and idleness are judged by the clock, so a burst of other work can spoil one try.
			const tries = 3
			for try := 1; ; try++ {
				soaked, failed := soakOnce(t, with(fault))
				if failed == want && soaked == 5 {
					break
				}
				if both := failed + want; try == tries || !strings.Contains(both, "soak=cost") && !strings.Contains(both, "soak=idle") {
					t.Fatalf("of %d findings, these failed: %q; want %q", soaked, failed, want)
				}
			}
		})
	}
}

// soakOnce counts the findings of the soak, and lists those that did not pass.
func soakOnce(t *testing.T, config measure.Config) (soaked int, failed string) {
	for _, f := range measuretest.RunWithSoaks(t, config).Findings {
		if harness.IsSoak(f.Name) {
			if soaked++; f.Status != record.Pass {
				failed += "; " + strings.TrimPrefix(f.Name, allocCase) + ": " + f.Value
				t.Log(f.Detail)
			}
		}
	}
	return soaked, strings.TrimPrefix(failed, "; ")
}

func TestLateFaultsAreRecorded(t *testing.T) {
	with := faultyAllocator(t)
	for _, c := range []struct {
		fault, task string
		outcome     record.Outcome
		keepsTimes  bool
	}{
		{"crashes at exit", "soak=exit", record.Crashed, true},
		{"hangs at exit", "soak=exit", record.Timeout, true},
		{"crashes late", "soak=cost", record.Crashed, false},
	} {
		t.Run(c.fault, func(t *testing.T) {
			config := with(c.fault)
			if c.outcome == record.Timeout {
				testenv.NeedFull(t)
				config.Timeout = 3 * time.Second
			}
			run := measuretest.RunWithSoaks(t, config)
			if got := measuretest.Result(t, run, allocCase+c.task); got.Outcome != c.outcome {
				t.Errorf("got %+v, want %s", got, c.outcome)
			}
			if got := measuretest.Result(t, run, allocTask); c.keepsTimes && len(got.Samples) != 1 {
				t.Errorf("the timed task lost its sample: %+v", got)
			}
		})
	}
}

func TestExitFaultWithoutASoakCostsOneTask(t *testing.T) {
	config := faultyAllocator(t)("crashes at exit")
	config.Pattern = "Alloc/alignment"
	crashed := slices.DeleteFunc(measuretest.RunWithSoaks(t, config).Results, func(r record.Result) bool { return r.Outcome != record.Crashed })
	if len(crashed) != 1 || !strings.HasPrefix(crashed[0].Name, "Alloc/alignment/") || !strings.Contains(crashed[0].Reason, "aborted") {
		t.Errorf("got %+v", crashed)
	}
}

func TestSoakCanBeSelectedByItsName(t *testing.T) {
	run := measuretest.RunWithSoaks(t, measure.Config{Backends: []string{"host"}, Pattern: "^Atomic$/^op$/^backend=host$/^soak=memory$"})
	if got := measuretest.Finding(t, run, "Atomic/op/backend=host/soak=memory"); got.Status != record.Pass {
		t.Errorf("got %+v", got)
	}
}

func TestMeanIncludesRareStalls(t *testing.T) {
	config := faultyAllocator(t)("stalls")
	config.Rounds = 3
	units := map[string][]float64{}
	for _, r := range measuretest.Run(t, config).Results {
		if r.Name == allocTask {
			units[r.Unit] = r.Samples
		}
	}
	// The stalls alone add 610 ns to a call. Other work can only add to a time, and not to that of every batch.
	if slices.Max(units[harness.Mean]) < slices.Min(units[record.Seconds])+300e-9 {
		t.Errorf("got %v", units)
	}
}

func TestChatterIsQuoted(t *testing.T) {
	with := faultyAllocator(t)
	for fault, want := range map[string]int{"talks": 1, "none": 0} {
		warnings := harness.Warnings([]*record.Run{measuretest.Run(t, with(fault))})
		if len(warnings) != want || want > 0 && !strings.Contains(warnings[0], `"debug: allocator ready"`) {
			t.Errorf("%s: got %q", fault, warnings)
		}
	}
}
