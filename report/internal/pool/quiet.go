package pool

import (
	"math"
	"strings"

	"github.com/accelbench/accelbench/report/internal/stats"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/harness"
)

// A Corrector picks the samples that were taken on a quiet core, and scales them to one clock.
// The zero Corrector finds none.
type Corrector struct {
	// limit is the most contention of a quiet core, and chain is the yardstick's time at the common clock.
	limit, chain float64
}

// NewCorrector learns the machine from all the runs, since one of them may never have had a quiet core.
// Yardsticks from different models of CPU do not compare.
func NewCorrector(runs Runs) Corrector {
	var all []record.Yardstick
	var chains []float64
	for _, run := range runs {
		if run.Machine["cpu"] != runs[0].Machine["cpu"] {
			return Corrector{}
		}
		for _, yardsticks := range run.Yardsticks {
			for _, y := range yardsticks {
				all, chains = append(all, y), append(chains, y.Chain)
			}
		}
	}
	return Corrector{harness.QuietLimit(all), stats.Median(chains)}
}

// Quiet holds the samples of a cell that were taken on a quiet core.
type Quiet struct {
	Samples []float64
	Parts   []Part
	// Clock is the logarithm of how much slower the core's clock was than the common one.
	Clock float64
}

// Quiet returns the quiet samples of a time or a rate in one group, or false if there are too few.
// With scale, each is what it would have been at the common clock.
func (c Corrector) Quiet(s *Series, group int, scale bool) (q Quiet, ok bool) {
	power := 1.0
	if s.HigherIsBetter && strings.HasSuffix(s.Unit, "/s") {
		power = -1
	} else if !IsTime(s.Unit) || s.Exact {
		return q, false
	}
	var clocks []float64
	cell := s.Cells[group]
	for _, p := range cell.Parts {
		yardsticks := p.Run.Yardsticks[s.Name]
		if len(yardsticks) != len(p.Samples) {
			return Quiet{}, false
		}
		var kept []float64
		for i, y := range yardsticks {
			if y.Contention > c.limit {
				continue
			}
			sample := p.Samples[i]
			if scale {
				sample *= math.Pow(c.chain/y.Chain, power)
			}
			kept, clocks = append(kept, sample), append(clocks, math.Log(y.Chain/c.chain))
		}
		q.Samples, q.Parts = append(q.Samples, kept...), append(q.Parts, Part{p.Run, kept})
	}
	q.Clock = stats.Median(clocks)
	return q, len(q.Samples) > 0 && len(q.Samples) >= min(harness.FewestQuiet, len(cell.Samples))
}

// Slowness returns the logarithm of the typical time of the yardstick that fills the core, beside all
// of a group's samples. It rises with a neighbour and with a slower clock, and is NaN without yardsticks.
func (c Corrector) Slowness(s *Series, group int) float64 {
	if c.limit == 0 {
		return math.NaN()
	}
	var times []float64
	for _, p := range s.Cells[group].Parts {
		for _, y := range p.Run.Yardsticks[s.Name] {
			times = append(times, y.Chain*y.Contention)
		}
	}
	return math.Log(stats.Median(times))
}

// FollowsClock reports whether a benchmark's time is the CPU's: in the host's controls and on a software
// device it always is, and on a GPU only if its counts show that it waits for nothing.
func FollowsClock(name string, run *record.Run, counts Counts) bool {
	device := run.Device(name)
	return harness.IsControl(name) && harness.WorkOf(name) != harness.DeviceChain || device != nil && device.Software || counts.OnlyComputes()
}

// Steady returns the quiet samples of a series in one group, at the common clock where that
// applies, or else all its samples. It suits an analysis that has no other use for the clock.
func (c Corrector) Steady(t *Table, s *Series, group int) (samples []float64, corrected bool) {
	cell := s.Cells[group]
	if len(cell.Samples) == 0 {
		return nil, false
	}
	if q, ok := c.Quiet(s, group, FollowsClock(s.Name, cell.Run, t.Counts(group, s.Subject))); ok {
		return q.Samples, true
	}
	return cell.Samples, false
}

// MethodMargin is how far a change of accelbench's own method may move a time, as a difference of logarithms.
const MethodMargin = 0.3

// MethodChanged reports whether only one of two runs comes from a release that stores yardsticks. The
// releases before those also timed one offset of the heap, with colder caches and in batches of another size.
func MethodChanged(a, b *record.Run) bool {
	return a.Format > 0 && b.Format > 0 && (a.Yardsticks == nil) != (b.Yardsticks == nil)
}
