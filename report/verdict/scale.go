package verdict

import (
	"fmt"
	"math"
	"slices"

	"github.com/accelbench/accelbench/report/internal/robust"
)

// Changes are measured as differences of logarithms, so that swapping the sides
// only changes their sign.

func ratio(old, new float64) float64 {
	if old == new {
		return 1
	}
	return new / old
}

// A sorter sorts copies in one buffer, so that large inputs leave no garbage.
// Each call overwrites the result of the last.
type sorter []float64

func (s *sorter) sorted(values []float64) []float64 {
	*s = append((*s)[:0], values...)
	slices.Sort(*s)
	return *s
}

func (s *sorter) logs(samples []float64) []float64 {
	logs, previous := s.sorted(samples), math.NaN()
	for i, v := range logs {
		if v == previous {
			logs[i] = logs[i-1]
		} else {
			logs[i], previous = robust.Log(v), v
		}
	}
	return logs
}

func (s *sorter) median(values []float64) float64 {
	if len(values) == 0 {
		return math.NaN()
	}
	values = s.sorted(values)
	return values[(len(values)-1)/2]/2 + values[len(values)/2]/2
}

func median(values []float64) float64 { return new(sorter).median(values) }

// change is the logarithm of the ratio of the medians.
func (m *match) change() float64 { return robust.Log(m.New.Median) - robust.Log(m.Old.Median) }

// limit is the threshold as a change. The slack keeps rounding from carrying a
// change of exactly the threshold beyond it.
func (r *Row) limit() float64 { return math.Log1p(r.Threshold) + 1e-12 }

// moved returns the verdict for a value that rose (direction 1) or fell (-1).
func (r *Row) moved(direction int) Verdict {
	if (direction > 0) == r.HigherIsBetter {
		return Faster
	}
	return Slower
}

// setInterval records an interval of changes, stretched to hold the estimate.
func (r *Row) setInterval(low, high float64) {
	if !math.IsInf(low, 0) && !math.IsInf(high, 0) {
		r.Low, r.High = min(math.Exp(low), r.Ratio), max(math.Exp(high), r.Ratio)
	}
}

// reach is the largest change, either way, that the interval holds; NaN without one.
func (r *Row) reach() float64 { return max(-math.Log(r.Low), math.Log(r.High)) }

func sign(change float64) int {
	if change < 0 {
		return -1
	}
	return 1
}

// percent formats the size of a change.
func percent(change float64) string {
	size := 100 * math.Expm1(math.Abs(change))
	if size < 10 {
		return fmt.Sprintf("%.1f%%", size)
	}
	return fmt.Sprintf("%.0f%%", size)
}

// wholePercent is the smallest threshold in whole percent that covers a change.
func wholePercent(change float64) float64 { return math.Ceil(100 * math.Expm1(change)) }
