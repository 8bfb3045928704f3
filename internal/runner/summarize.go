//go:build linux && cgo

package runner

import (
	"cmp"
	"math"
	"slices"

	"github.com/montanaflynn/stats"

	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/internal/worker"
	"github.com/accelbench/accelbench/report/record"
)

func perOp(b worker.Batch) float64 { return b.Elapsed.Seconds() / float64(b.Ops) }

// summarize returns the operations done and the median of each metric, time first.
func summarize(batches []worker.Batch) (ops int, medians []bench.Metric) {
	samples := map[string][]float64{}
	for _, b := range batches {
		ops += b.Ops
		for _, m := range append([]bench.Metric{{Unit: record.Seconds, Value: perOp(b)}}, b.Metrics...) {
			if samples[m.Unit] == nil {
				medians = append(medians, m)
			}
			samples[m.Unit] = append(samples[m.Unit], m.Value)
		}
	}
	for i, m := range medians {
		medians[i].Value, _ = stats.Median(samples[m.Unit])
	}
	return ops, medians
}

// fastest is a process's time in a run that will be compared with one made at another time.
// Neighbours only ever add to a batch, so this depends on them least. It does not suit a
// two-sided row, whose fastest batch is one in which the sides happened to share a core.
func fastest(batches []worker.Batch) float64 {
	least := math.Inf(1)
	for _, b := range batches {
		least = min(least, perOp(b))
	}
	return least
}

// medianTurn returns the turn whose ratio between two sides is the median. Both sides report
// that turn, so that the ratio of their samples is the median of the ratios, which is
// far steadier than the ratio of their medians. Swapping the sides gives the same turn.
func medianTurn(a, b []worker.Batch) int {
	var turns []int
	for turn := 1 - len(a)%2; turn < len(a); turn++ { // an odd number, so that one is in the middle
		turns = append(turns, turn)
	}
	slices.SortStableFunc(turns, func(i, j int) int { return cmp.Compare(perOp(a[i])*perOp(b[j]), perOp(a[j])*perOp(b[i])) })
	return turns[len(turns)/2]
}
