//go:build linux && cgo

package selftest

import (
	"strings"
	"testing"

	"github.com/accelbench/accelbench/report/record"
)

func TestRatesAreHeldAgainstPeaks(t *testing.T) {
	card := record.Device{Details: map[string]string{record.PeakBandwidth: "3000000000000", record.PeakFlops: "60000000000000"}}
	run := func(bytes, flops float64) *record.Run {
		return &record.Run{Results: []record.Result{
			{Name: "Kernel/bandwidth/backend=cuda/group=256/size=512MiB", Unit: "B/s", Samples: []float64{bytes}},
			{Name: "Kernel/peak/backend=cuda/type=float32", Unit: "flop/s", Samples: []float64{flops}},
			{Name: "Kernel/peak/backend=cuda/type=float64", Unit: "flop/s", Samples: []float64{59e12}},
		}}
	}
	for name, c := range map[string]struct {
		device record.Device
		run    *record.Run
		want   outcome
		says   string
	}{
		"healthy":         {card, run(2.7e12, 57e12), pass, "2700 GB/s, 90% of the peak"},
		"from a cache":    {card, run(3.3e12, 57e12), fail, "110% of the peak; it should be 50% to 100%"},
		"boosted":         {card, run(2.7e12, 66e12), pass, "110% of the peak"},
		"bound by memory": {card, run(2.7e12, 15e12), fail, "type=float32: 15000 Gflop/s, 25% of the peak"},
		"not measured":    {card, &record.Run{}, fail, "no rate was measured"},
		"cut off":         {card, &record.Run{Partial: true}, cut, "no rate was measured"},
		"no peak":         {record.Device{}, run(1, 1), skip, "gives no peak"},
	} {
		if r := holdAgainstPeaks(c.device, c.run); r.outcome != c.want || !strings.Contains(strings.Join(r.details, "\n"), c.says) {
			t.Errorf("%s: got %v, want %s and %q", name, r, c.want, c.says)
		}
	}
}
