//go:build linux && cgo && (amd64 || arm64)

package worker

import (
	"errors"
	"maps"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/accelbench/accelbench/backends"
	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/internal/explain/trace"
	"github.com/accelbench/accelbench/internal/testing/testenv"
	"github.com/accelbench/accelbench/report/evidence"
)

// beginExtra begins an allocation benchmark under testdata/extra.c.
func beginExtra(t *testing.T, libraryFlags []string, env ...string) *Worker {
	if testenv.Sanitized() {
		t.Skip("a sanitizer replaces the allocator")
	}
	library := testenv.SharedLibrary(t, "libextra.so", append(libraryFlags, "-O2", "testdata/extra.c")...)
	w, err := Start(t.Context(), append(append(os.Environ(), env...), "GORACE=atexit_sleep_ms=0", "LD_PRELOAD="+library))
	check(t, err)
	t.Cleanup(w.Close)
	host, err := backends.Named("host")
	check(t, err)
	devices, err := host.Devices(driver.Options{})
	check(t, err)
	check(t, w.Open(Session{Backend: "host", Plan: bench.Plan{Device: devices[0]}}))
	check(t, w.Begin("Alloc/crowded/backend=host/memory=posix_memalign/alive=0"))
	return w
}

func skipIfForbidden(t *testing.T, err error) {
	if errors.Is(err, trace.ErrForbidden) {
		testenv.Missing(t, "ptrace", err.Error())
	}
	check(t, err)
}

func stepFunctions(t *testing.T, w *Worker) (*trace.Trace, map[evidence.Function]float64) {
	counts, err := w.StepOperation(1, trace.Limits{})
	skipIfForbidden(t, err)
	symbols, err := trace.SymbolsOf(w.Pid())
	check(t, err)
	return counts, symbols.ByFunction(counts.Addresses)
}

func TestSteppingCountsOneOperation(t *testing.T) {
	w := beginExtra(t, nil)
	counts, functions := stepFunctions(t, w)
	if got := functions[evidence.Function{Library: "libextra.so", Symbol: "thousand_steps"}]; got < 1001 || got > 1005 {
		t.Errorf("thousand_steps ran %v instructions; all: %v", got, functions)
	}
	if want := map[string]float64{"madvise": 1}; !maps.Equal(counts.Syscalls, want) {
		t.Errorf("system calls %v, want %v", counts.Syscalls, want)
	}
	if _, again := stepFunctions(t, w); again[trace.Harness] != functions[trace.Harness] || functions[trace.Harness] == 0 {
		t.Errorf("the loop ran %v instructions, and then %v", functions[trace.Harness], again[trace.Harness])
	}
	_, err := w.Batch(10, -1)
	check(t, err)
}

func TestAStrippedFunctionIsNotGivenItsNeighborsName(t *testing.T) {
	_, functions := stepFunctions(t, beginExtra(t, []string{"-s"}))
	for f, n := range functions {
		if n > 1000 && n <= 1005 && f.Library == "libextra.so" && f.Unnamed && strings.Contains(f.Symbol, "0x") {
			return
		}
	}
	t.Errorf("no unnamed function ran about 1,000 instructions: %v", functions)
}

func TestABatchRunsOnPastALimit(t *testing.T) {
	counts, ops, err := beginExtra(t, nil).Trace(0, 1000, trace.Step, trace.Limits{Stops: 100})
	skipIfForbidden(t, err)
	if ops != 1000 || counts.Incomplete == "" || counts.Total > 101 {
		t.Errorf("%d operations, %v instructions, incomplete: %q", ops, counts.Total, counts.Incomplete)
	}
}

func TestASleepIsSeenInEveryWay(t *testing.T) {
	const n = 20
	w := beginExtra(t, nil, "EXTRA_SLEEP=1")
	batch, err := w.Account(1, n)
	check(t, err)
	if u := batch.Usage; u.Regions != 1 || u.Faults < n || u.Sleeps < n/2 || u.Waiting < n*time.Millisecond/4 {
		t.Errorf("usage %+v", u)
	}
	calls, _, err := w.Trace(1, n, trace.Syscalls, trace.Limits{})
	skipIfForbidden(t, err)
	if calls.Syscalls["madvise"] != n || calls.Syscalls["clock_nanosleep"] < n {
		t.Errorf("system calls %v", calls.Syscalls)
	}
	samples, _, err := w.Trace(1, 5*n, trace.Sample, trace.Limits{})
	check(t, err)
	symbols, err := trace.SymbolsOf(w.Pid())
	check(t, err)
	inLibc := 0.0
	for f, n := range symbols.ByFunction(samples.Addresses) {
		if strings.HasPrefix(f.Library, "libc") {
			inLibc += n
		}
	}
	if inLibc <= samples.Total/2 {
		t.Errorf("samples %v", symbols.ByFunction(samples.Addresses))
	}
}

func TestATracedWorkersCrashKeepsItsSignal(t *testing.T) {
	_, _, err := beginExtra(t, nil, "EXTRA_CRASH=1").Trace(0, 1000, trace.Syscalls, trace.Limits{})
	if !errors.Is(err, trace.ErrForbidden) && (!errors.Is(err, bench.ErrCrashed) || !strings.Contains(err.Error(), "segmentation")) {
		t.Errorf("got %v", err)
	}
}

func TestASecondTracerIsRefused(t *testing.T) {
	w := beginExtra(t, nil)
	var second error
	_, err := trace.Follow(w.Pid(), trace.Syscalls, trace.Limits{}, func() { _, _, second = w.Trace(0, 1, trace.Step, trace.Limits{}) })
	skipIfForbidden(t, err)
	if !errors.Is(second, trace.ErrForbidden) {
		t.Errorf("got %v", second)
	}
	_, err = w.Batch(1, -1)
	check(t, err)
}
