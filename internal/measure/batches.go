//go:build linux && cgo

package measure

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/montanaflynn/stats"

	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/internal/worker"
	"github.com/accelbench/accelbench/report/record"
)

// This file reduces the batches of one sample to the values that are stored.

func perOp(b worker.Batch) float64 { return b.Elapsed.Seconds() / float64(b.Ops) }

// Summarize returns the operations done and the median of each metric, time first.
func Summarize(batches []worker.Batch) (ops int, medians []bench.Metric) {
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

// mean returns the time per operation of all the batches together, less the time that other processes took from
// them. The driver's own threads can take the CPU too, so a two-sided task keeps all its time, and no batch
// counts as faster than the fastest.
func mean(batches []worker.Batch, twoSided bool) float64 {
	floor, total, ops := perOp(fastest(batches)), 0.0, 0
	for _, b := range batches {
		total, ops = total+max(ownTime(b, twoSided).Seconds(), floor*float64(b.Ops)), ops+b.Ops
	}
	return total / float64(ops)
}

func ownTime(b worker.Batch, twoSided bool) time.Duration {
	if twoSided {
		return b.Elapsed
	}
	return b.Undisturbed()
}

// fastest returns the batch with the least time per operation. Other processes can only slow a batch down,
// so this varies least between runs made at different times. It does not suit a two-sided
// task, whose fastest batch is one in which host and device happened to share a core.
func fastest(batches []worker.Batch) worker.Batch {
	return slices.MinFunc(batches, byTime)
}

// takeTimes replaces the median time by that of one batch. Rates and the device's own time
// describe the same operations, so they come from that batch too.
func takeTimes(metrics []bench.Metric, b worker.Batch) {
	metrics[0].Value = perOp(b)
	for _, m := range b.Metrics {
		if strings.HasSuffix(m.Unit, "/s") || strings.HasPrefix(m.Unit, "device-") {
			metrics[slices.IndexFunc(metrics, func(other bench.Metric) bool { return other.Unit == m.Unit })] = m
		}
	}
}

// middle returns the batch with the median time per operation.
func middle(batches []worker.Batch) worker.Batch {
	return slices.SortedFunc(slices.Values(batches), byTime)[len(batches)/2]
}

func byTime(a, b worker.Batch) int { return cmp.Compare(perOp(a), perOp(b)) }

// uninterruptedTurns leaves out each turn in which any driver's batch lost its CPU, unless that leaves none.
// On a busy machine such turns can be the majority, and would then decide the median.
func uninterruptedTurns(batches map[*Measurement][]worker.Batch, active []*Measurement) map[*Measurement][]worker.Batch {
	kept := map[*Measurement][]worker.Batch{}
	for _, m := range active {
		for turn, b := range batches[m] {
			interrupted := func(other *Measurement) bool { return batches[other][turn].Waited > batches[other][turn].Wall/10 }
			if !slices.ContainsFunc(active, interrupted) {
				kept[m] = append(kept[m], b)
			}
		}
	}
	if len(kept) == 0 {
		return batches
	}
	return kept
}

// medianPair returns the index i at which a[i]/b[i] is the median ratio. Both drivers report
// that batch, so the ratio of their samples is the median of the ratios, which is much
// steadier than the ratio of their medians. Swapping a and b gives the same index.
func medianPair(a, b []worker.Batch) int {
	var indexes []int
	for i := 1 - len(a)%2; i < len(a); i++ { // An odd count has a middle element.
		indexes = append(indexes, i)
	}
	slices.SortStableFunc(indexes, func(i, j int) int { return cmp.Compare(perOp(a[i])*perOp(b[j]), perOp(a[j])*perOp(b[i])) })
	return indexes[len(indexes)/2]
}
