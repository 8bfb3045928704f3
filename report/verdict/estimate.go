package verdict

import (
	"math"
	"slices"

	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/internal/stats"
)

// This file estimates a row's change and its sampling noise, from its own samples.

// trim returns the share of samples to leave out at each end. A stall of one batch is usually
// the machine's, and mean-sec/op answers for the rest. A stall of a user's program is what it costs.
func (m *match) trim() float64 {
	if len(m.New.Run.Command) > 0 && !m.control {
		return 0
	}
	return stats.Trim
}

// estimatePaired takes each round's ratio for a sample. The machine and the draw were the same for both sides, and cancel.
func (m *match) estimatePaired() {
	var changes []float64
	for _, old := range m.series.Cells[oldSide].Parts {
		for _, new := range m.series.Cells[newSide].Parts {
			for i := 0; old.Run.Pair == new.Run.Pair && i < min(len(old.Samples), len(new.Samples)); i++ {
				changes = append(changes, stats.Log(new.Samples[i])-stats.Log(old.Samples[i]))
			}
		}
	}
	ratios := stats.TrimmedMean(changes, m.trim())
	m.estimate = Estimate{Size: ratios.Mean, Error: ratios.Error}
	if len(changes) >= fewestSamples {
		m.estimate.Freedom = ratios.Freedom
	}
	if !m.New.Run.Interleaved {
		m.estimate.Looks = lookDivisor(len(changes))
	}
	m.showEstimate()
}

// estimateSeparate compares the two sides' levels, after taking out of each sample what its yardsticks explain.
func (m *match) estimateSeparate() {
	var runs [2][]stats.Group
	for side, cell := range m.series.Cells {
		for _, p := range cell.Parts {
			runs[side] = append(runs[side], stats.Group{Values: stats.Logs(p.Samples), Covariate: m.series.Slowness(p)})
		}
	}
	inflation, adjusted := 0.0, false
	if m.Old.Run.Machine["cpu"] == m.New.Run.Machine["cpu"] { // Each model of CPU has yardsticks of its own.
		inflation, adjusted = stats.Adjust(runs[oldSide], runs[newSide])
	}
	oldLogs, newLogs := stats.Pool(runs[oldSide]), stats.Pool(runs[newSide])
	old, new := stats.TrimmedMean(oldLogs, m.trim()), stats.TrimmedMean(newLogs, m.trim())
	e := &m.estimate
	e.Size, m.spread = new.Mean-old.Mean, math.Hypot(old.Spread, new.Spread)
	if min(len(oldLogs), len(newLogs)) >= fewestSamples {
		e.Freedom = stats.JointFreedom(old.Error, old.Freedom, new.Error, new.Freedom)
	}
	if adjusted {
		m.Old.Samples, m.New.Samples = stats.Exps(oldLogs), stats.Exps(newLogs)
		m.Old.Median, m.New.Median = stats.Median(m.Old.Samples), stats.Median(m.New.Samples)
		e.Size, e.Freedom = stats.Shift(oldLogs, newLogs), max(e.Freedom-1, 1)
	} else if m.trim() > 0 {
		e.Size = m.changeOfMedians() // as in benchstat
	}
	// The error is that of the trimmed means, and grows by the estimate's distance from theirs.
	e.Error = math.Hypot(math.Hypot(old.Error, new.Error)*math.Sqrt(1+inflation), e.Size-(new.Mean-old.Mean))
	if between, freedom := stats.BetweenGroups(runs[oldSide], runs[newSide]); between > e.Error {
		e.RunError, e.RunFreedom = math.Sqrt(between*between-e.Error*e.Error), freedom
	}
	if pool.IsTruncated(m.Unit) && (slices.Min(m.Old.Samples) < slices.Max(m.Old.Samples) || slices.Min(m.New.Samples) < slices.Max(m.New.Samples)) {
		// The count is rounded down and lies close to a whole number, so a change of one may be no change.
		e.Allowance = stats.Log(1 + 1/max(min(m.Old.Median, m.New.Median), math.SmallestNonzeroFloat64))
	}
	m.showEstimate()
}

// showEstimate moves both sides' medians equally, until their ratio is the estimate.
func (m *match) showEstimate() {
	if gap := math.Exp((m.estimate.Size - m.changeOfMedians()) / 2); m.Old.Median*m.New.Median > 0 && math.Abs(gap-1) > 1e-9 {
		m.Old.Median, m.New.Median = m.Old.Median/gap, m.New.Median*gap
	}
}

func (m *match) changeOfMedians() float64 { return stats.Log(m.New.Median) - stats.Log(m.Old.Median) }

// judgeExact needs no statistics. Should the values vary after all, the verdict
// must hold for every choice among them.
func (m *match) judgeExact() {
	ratio := func(old, new float64) float64 {
		if old == new {
			return 1
		}
		return new / old
	}
	old, new := m.Old.Samples, m.New.Samples
	m.Ratio, m.Low, m.High = ratio(m.Old.Median, m.New.Median), ratio(slices.Max(old), slices.Min(new)), ratio(slices.Min(old), slices.Max(new))
	switch low, high := math.Log(m.Low), math.Log(m.High); {
	case max(-low, high) <= m.limit():
		m.Verdict = Same
	case low > m.limit(), high < -m.limit():
		m.Verdict = m.moved(low > 0)
	default:
		m.Verdict, m.Reason = Undecided, "it should have no noise, but its values vary across the threshold"
		m.Suspect = m.worsening() >= max(m.limit(), math.Log1p(largeLoss))
	}
}
