//go:build linux && cgo

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/accelbench/accelbench/internal/testing/gpudouble"
	"github.com/accelbench/accelbench/internal/testing/testenv"
	"github.com/accelbench/accelbench/report/record"
)

// regressedCUDA returns a driver that is the CUDA double with the fault that REGRESSION names.
func regressedCUDA(t *testing.T) string {
	library := gpudouble.Double{NoNVML: true}.Build(t) // The double of NVML reports little free memory.
	sound := filepath.Join(filepath.Dir(library), "libsound.so")
	check(t, os.Rename(library, sound))
	check(t, os.Rename(testenv.SharedLibrary(t, "wrapper.so", "testdata/regressions/cuda.c", "-Wl,--no-as-needed", sound), library))
	return library
}

// failingNames runs ab, requires its exit status, and returns the names of the rows and findings that fail the gate.
func failingNames(t *testing.T, arguments string, statuses ...int) (names []string) {
	t.Helper()
	s := newSession(t, "accelbench ab --format json "+arguments)
	s.Stderr = &s.log
	s.Run() // Its status is checked below.
	type judged struct {
		Name  string
		Fails bool
	}
	var output struct{ Results, Findings []judged }
	if err := json.Unmarshal(s.out.Bytes(), &output); err != nil {
		t.Fatalf("%v, %v:\n%s", s.ProcessState, err, &s.log)
	}
	for _, j := range slices.Concat(output.Results, output.Findings) {
		if j.Fails {
			names = append(names, j.Name)
		}
	}
	if !slices.Contains(statuses, s.ProcessState.ExitCode()) {
		t.Fatalf("%v, want one of %v:\n%s", s.ProcessState, statuses, &s.out)
	}
	return names
}

// TestReportedRegressions plants what users have reported of real drivers, as far as each report says what changed.
func TestReportedRegressions(t *testing.T) {
	const (
		// One round shows a wrong result or a finding on any machine.
		oneRound = "--rounds 1"
		// A time that has doubled is settled within a few rounds, which ends the comparison.
		untilSettled = "--only timings --rounds 64"
		long         = "--budget 1m"
	)
	cuda := regressedCUDA(t)
	for _, c := range []struct {
		fault, report string
		// A failing name must start with blamed and hold keys. A fault that blames no case must not fail the gate.
		blamed, keys string
		effort       string
		// narrow follows blamed in the pattern.
		narrow, flags string
	}{
		{"launch-leak", "ROCm/legacy-rocm-build#5948", "Process/growth", "cycle=launch", oneRound, "//cycle=launch", ""},
		{"module-leak", "ROCm/legacy-rocm-build#2289", "Process/growth", "cycle=module", oneRound, "//cycle=module", ""},
		{"stranded-export", "ROCm/rocm-systems#8263", "Process/growth", "cycle=killed", long, "", "--full"},
		{"spins-during-kernel", "ROCm/legacy-rocm-build#963", "Process/wait", "report=threads", long, "", ""},
		{"spins-for-ever", "ROCm/TheRock#7051", "Process/idle", "", oneRound, "", ""},
		{"event-visits-streams", "ROCm/hip#3366", "Launch/event", "streams=100", untilSettled, "//streams=100$", ""},
		{"slow-stream", "ROCm/legacy-rocm-build#5978", "Launch/stream", "alive=0", untilSettled, "//alive=0", ""},
		{"slow-first-call", "ROCm/rocm_smi_lib#151", "Process/start", "", long, "", ""},
		{"slow-blocking-copy", "ROCm/rocm-systems#1571", "Copy/host", "mode=blocking", untilSettled, "///direction=to//mode=blocking", ""},
		{"worse-copy-engine", "ROCm/rocm-systems#4035", "Copy/host", "direction=from/host=pinned", long, "///direction=from/host=pinned//size=(512KiB|8MiB)", ""},
		{"slow-peer-copy", "openucx/ucx#10868", "Copy/peer", "size=8B", long, "", ""},
		{"corrupt-graph", "ROCm/clr#279", "Launch/graph", "step=", long, "", ""},
		{"slow-graph", "kokkos/kokkos#9390", "Launch/graph", "step=build", long, "", ""},
		{"failing-pool", "ROCm/legacy-rocm-build#6178", "Alloc/pool", "size=64B", oneRound, "", ""},
		{"short-copy", "", "Copy/host", "direction=from/host=pinned/mode=async/size=32KiB", oneRound, "///direction=from///size=32KiB", ""},
		{"descriptor-leak", "", "Process/growth", "cycle=event", long, "", ""},
		{"filling-pool", "", "", "cycle=launch", oneRound, "Process/growth//cycle=launch", ""},
	} {
		t.Run(c.fault, func(t *testing.T) {
			if c.effort == long {
				testenv.NeedFull(t)
			}
			flags := fmt.Sprintf("%s --bench '%s%s' %s", c.effort, c.blamed, c.narrow, c.flags)
			arguments := fmt.Sprintf("old=%s new=%[1]s --backend cuda --new-env REGRESSION=%s --new-env REGRESSION_FILE=%s %s",
				cuda, c.fault, filepath.Join(t.TempDir(), "state"), flags)
			if c.blamed == "" {
				failingNames(t, arguments, 0, 3)
				return
			}
			names := failingNames(t, arguments, 1)
			if !slices.ContainsFunc(names, func(name string) bool { return record.CaseOf(name) == c.blamed && strings.Contains(name, c.keys) }) {
				t.Errorf("%s: the gate fails on %q, want %s with %q", c.report, names, c.blamed, c.keys)
			}
		})
	}
}

// TestSlowLoading has a library that takes 300 ms to load, and is otherwise idle.
func TestSlowLoading(t *testing.T) {
	testenv.NeedFull(t)
	source := filepath.Join(t.TempDir(), "slow.c")
	check(t, os.WriteFile(source, []byte("#include <unistd.h>\n__attribute__((constructor)) static void load(void) { usleep(300000); }\n"), 0o600))
	names := failingNames(t, "system system --backend host --bench Process --new-env LD_PRELOAD="+testenv.SharedLibrary(t, "slow.so", source), 1)
	if !slices.Equal(names, []string{"Process/start/backend=host"}) {
		t.Errorf("the gate fails on %q", names)
	}
}
