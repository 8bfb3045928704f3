//go:build linux && cgo && (amd64 || arm64)

package measure_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/internal/explain/trace"
	"github.com/accelbench/accelbench/internal/measure"
	"github.com/accelbench/accelbench/internal/testing/measuretest"
	"github.com/accelbench/accelbench/internal/testing/testenv"
	"github.com/accelbench/accelbench/report/record"
)

const countedTask = "Alloc/crowded/backend=host/memory=posix_memalign/alive=0"

// countsUnder runs the task under a library that adds 1,000 instructions, a system call and a page fault to it.
func countsUnder(t *testing.T, full bool, env ...string) (counts map[string][]float64, warnings []string) {
	if testenv.Sanitized() {
		t.Skip("a sanitizer replaces the allocator")
	}
	library := testenv.SharedLibrary(t, "libextra.so", "-O2", "../worker/testdata/extra.c")
	run := measuretest.Run(t, measure.Config{
		Drivers: measuretest.Driver(t, "system", append(env, "LD_PRELOAD="+library)...), Backends: []string{"host"},
		Pattern: countedTask + "$", Rounds: 7, Plan: bench.Plan{Full: full}, Warn: func(message string) { warnings = append(warnings, message) },
	})
	measuretest.Healthy(t, run)
	if got := len(run.Yardsticks[countedTask]); got != 7 || run.Counter != trace.Counter() {
		t.Errorf("%d yardsticks for 7 samples, counted by %q", got, run.Counter)
	}
	counts = map[string][]float64{}
	for _, r := range run.Results {
		if r.Advisory && r.Name == countedTask {
			counts[r.Unit] = r.Samples
		}
	}
	return counts, warnings
}

func TestCountsAreRepeated(t *testing.T) {
	counts, warnings := countsUnder(t, true)
	if len(warnings) == 1 && strings.Contains(warnings[0], "system calls are not counted") {
		testenv.Missing(t, "ptrace", warnings[0])
	} else if len(warnings) > 0 {
		t.Errorf("warnings: %q", warnings)
	}
	if one := []float64{1, 1, 1}; !slices.Equal(counts[record.Syscalls], one) || !slices.Equal(counts[record.Faults], one) {
		t.Errorf("got %v, want one system call and one page fault, three times", counts)
	}
	// The rest is the allocator's own work, and two searches of the environment.
	if n := counts[record.Instructions]; len(n) != 3 || slices.Min(n) < 1000 || slices.Max(n) > 10_000 {
		t.Errorf("got %v instructions", n)
	}
}

func TestADefaultRunDoesNotStep(t *testing.T) {
	if counts, _ := countsUnder(t, false); len(counts[record.Faults]) != 3 || (counts[record.Instructions] != nil) != trace.HasCounter() {
		t.Errorf("got %v", counts)
	}
}

func TestABenchmarkThatSleepsIsNotCounted(t *testing.T) {
	if counts, _ := countsUnder(t, false, "EXTRA_SLEEP=1"); len(counts) > 0 {
		t.Errorf("got %v", counts)
	}
}

func TestABenchmarkThatSleptInOneRoundIsCountedInOthers(t *testing.T) {
	slept := filepath.Join(t.TempDir(), "slept")
	counts, _ := countsUnder(t, false, "EXTRA_SLEEP_ONCE="+slept)
	if _, err := os.Stat(slept); err != nil || len(counts[record.Faults]) != 3 {
		t.Errorf("got %v (%v)", counts, err)
	}
}

func TestARunWithoutPtraceSaysSoOnce(t *testing.T) {
	if !testenv.InChild(t) {
		return
	}
	// A container's seccomp profile refuses the call in this way.
	filter := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS},
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: unix.SYS_PTRACE, Jf: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW},
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_TSYNC, uintptr(unsafe.Pointer(&program))); errno != 0 {
		t.Skip("no seccomp: ", errno)
	}
	counts, warnings := countsUnder(t, true)
	if len(warnings) != 1 || !strings.Contains(warnings[0], "system calls are not counted") {
		t.Errorf("warnings: %q", warnings)
	}
	if len(counts[record.Faults]) != 3 || counts[record.Syscalls] != nil || (counts[record.Instructions] != nil) != trace.HasCounter() {
		t.Errorf("got %v", counts)
	}
}
