//go:build linux && cgo

package process

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/accelbench/accelbench/backends/host"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/casetest"
	"github.com/accelbench/accelbench/report/record"
)

func TestOnlyLastingGrowthIsALeak(t *testing.T) {
	const perPhase, leak = 10, 100
	for name, c := range map[string]struct {
		// amount is what is held after some cycles, at one of the readings.
		amount       func(cycles, reading int64) int64
		shared       bool
		want         record.Status
		inconclusive bool
	}{
		"level":             {amount: func(_, _ int64) int64 { return 5 }, want: record.Pass},
		"a pool that fills": {amount: func(n, _ int64) int64 { return 50 * leak * min(n, 6*perPhase) }, want: record.Pass},
		"one allocation":    {amount: func(n, _ int64) int64 { return min(n/(3*perPhase), 1) << 30 }, want: record.Pass},
		"a leak":            {amount: func(n, _ int64) int64 { return leak * n }, want: record.Fail},
		"a leak on the GPU": {amount: func(n, _ int64) int64 { return leak * n }, shared: true, want: record.Fail},
		"half of the limit": {amount: func(n, _ int64) int64 { return leak * n / 2 }, want: record.NotChecked, inconclusive: true},
		"a pool fills late": {amount: func(n, _ int64) int64 { return 50 * leak * min(n, 8*perPhase) }, want: record.NotChecked, inconclusive: true},
		"another job grows": {amount: func(_, reading int64) int64 { return reading << 20 }, shared: true, want: record.NotChecked, inconclusive: true},
	} {
		var cycles, readings int64
		g := &gauge{name: "bytes", leak: perPhase * leak, shared: c.shared, read: func() (int64, error) {
			readings++
			return c.amount(cycles, readings), nil
		}}
		got, err := cycle{perPhase: perPhase, leak: leak}.watch(func() error { cycles++; return nil }, []*gauge{g})
		if err != nil || got.Status != c.want || got.Inconclusive != c.inconclusive {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestALeakOfDeviceMemoryShowsThroughItsBlocks(t *testing.T) {
	for perCycle, want := range map[int64]record.Status{0: record.Pass, 525: record.NotChecked, 700: record.NotChecked, 1100: record.Fail, 1500: record.Fail} {
		var cycles int64
		g := &gauge{leak: 1000 * 128, shared: true, block: deviceBlock, read: func() (int64, error) {
			return cycles * perCycle / deviceBlock * deviceBlock, nil
		}}
		got, err := cycle{perPhase: 1000, leak: 128}.watch(func() error { cycles++; return nil }, []*gauge{g})
		if err != nil || got.Status != want || want == record.Pass && !strings.HasSuffix(got.Detail, "device memory under 525B") {
			t.Errorf("%d bytes a cycle: got %+v, %v", perCycle, got, err)
		}
	}
}

func TestMappingsThatAreNeverResidentLeakToo(t *testing.T) {
	leaky := cycle{perPhase: 100, leak: 2 << 10, submits: true, setUp: func(bench.Env) (func() error, error) {
		return func() error {
			pages, err := unix.Mmap(-1, 0, 64<<10, unix.PROT_READ, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
			t.Cleanup(func() { unix.Munmap(pages) })
			return err
		}, nil
	}}
	if got, err := leaky.check(casetest.New(t, host.New())); err != nil || got.Value != "leaks bytes of address space" {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestEveryStartHasTheRunsOwnCache(t *testing.T) {
	env := casetest.New(t, host.New())
	env.Plan.Device.CacheVariables = []string{"CUDA_CACHE_PATH"}
	// This Env is no worker's, so the process that is started refuses.
	if err := env.Measure("Process/start"); !errors.Is(err, errors.ErrUnsupported) || len(*env.Peers) != 1 ||
		!slices.Contains((*env.Peers)[0], "CUDA_CACHE_PATH="+filepath.Join(env.Scratch(), "start-cache")) {
		t.Errorf("got %v, from processes with %q", err, *env.Peers)
	}
}
