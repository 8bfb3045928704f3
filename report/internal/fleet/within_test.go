package fleet

import (
	"slices"
	"testing"

	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/internal/stats"
	"github.com/accelbench/accelbench/report/record"
)

func TestASlowDeviceIsToldFromADisturbedOne(t *testing.T) {
	quiet, busy := []float64{99, 100, 101}, []float64{100, 20, 98}
	for name, c := range map[string]struct {
		peers, own []float64
		slow       bool
	}{
		"slow":                          {quiet, []float64{79, 80, 81}, true},
		"nearly as fast":                {quiet, []float64{96, 96, 96}, false},
		"faster":                        {quiet, []float64{200, 200, 200}, false},
		"disturbed twice":               {quiet, []float64{20, 21, 99}, false},
		"one sample":                    {quiet, []float64{20}, false},
		"always disturbed, as others":   {busy, []float64{20, 21, 22}, false},
		"slower than any disturbed one": {busy, []float64{15, 3, 14}, true},
		"slow in many rounds":           {busy, slices.Repeat([]float64{25, 5}, 5), true},
	} {
		source := new(pool.Source)
		for i, samples := range append([][]float64{c.own}, slices.Repeat([][]float64{c.peers}, 7)...) {
			result := record.Result{Name: "Node/upload/backend=cuda/" + record.DeviceKeys(i), HigherIsBetter: true, Samples: samples}
			source.Rows = append(source.Rows, &pool.Row{Result: result, Median: stats.Median(samples)})
		}
		for i, s := range Within(source) {
			if s.Slow != (c.slow && i == 0) {
				t.Errorf("%s: device %d has Slow %v", name, i, s.Slow)
			}
		}
	}
}
