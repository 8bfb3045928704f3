//go:build linux && cgo

package process

import (
	"testing"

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
