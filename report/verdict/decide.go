package verdict

import (
	"fmt"
	"math"
	"slices"

	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/internal/stats"
)

const (
	// FalseAlarmRate is the chance that noise alone fails a gate. All the rows that can fail it share it equally.
	FalseAlarmRate = 0.01
	// largeLoss is a change that no pass may hold, however noisy the row is.
	largeLoss = 0.25
	// fewestSamples is the least on a side from which its noise is estimated.
	fewestSamples = 3
)

// notMeasuredEnough starts the reason of a row that has no interval.
const notMeasuredEnough = "not measured enough"

// An Estimate is one row's change with all that is uncertain about it, in differences of logarithms.
// Each analysis makes it in its own way, and all leave the verdict to [Row.Decide]. It is no promise.
type Estimate struct {
	Size float64
	// Error is the standard error that the row's own samples show, with Freedom degrees of freedom. Those are 0 if it has too few.
	Error, Freedom float64
	// RunError is the standard deviation of what whole runs add to that. RunFreedom is 0 if its own uncertainty is left out.
	RunError, RunFreedom float64
	// Drift is how far the machine was seen to move. It could make a change, or hide one.
	Drift float64
	// Allowance is how much of a change the way of measuring may have made. Nothing was seen of it, so it only excuses a change.
	Allowance float64
	// Looks divides the error rates, for a row whose sampling stopped by what it showed. 0 counts as 1.
	Looks float64
}

// ownMargin is how far the row's own noise moves the estimate, one way, with the given chance.
func (e Estimate) ownMargin(chance float64) float64 {
	if e.Error == 0 {
		return 0
	}
	return stats.Critical(2*chance/max(e.Looks, 1), e.Freedom) * e.Error
}

// margin is the same for all the noise.
func (e Estimate) margin(chance float64) float64 {
	if e.RunFreedom > 0 && e.RunError > 0 {
		e.Freedom = stats.JointFreedom(e.Error, e.Freedom, e.RunError, e.RunFreedom)
	}
	e.Error = math.Hypot(e.Error, e.RunError)
	return e.ownMargin(chance)
}

// Decide sets the row's ratio, interval and verdict. The row is one of so many that can fail the gate. It is no promise.
func (r *Row) Decide(e Estimate, rows int) {
	defer r.doubtGuess()
	r.Ratio, r.Verdict = math.Exp(e.Size), Undecided
	size, worse, limit := math.Abs(e.Size), r.worse(e.Size), r.limit()
	// A secondary unit has tails of its own, and its benchmark's time answers for it.
	looksLarge := !r.Secondary && worse > limit && worse >= math.Log1p(largeLoss)-1e-12
	if e.Freedom == 0 {
		r.Suspect, r.Reason = looksLarge, fmt.Sprintf("%s; it takes %d samples a side", notMeasuredEnough, fewestSamples)
		return
	}
	rounding := r.rounding(size)
	reach, chance := e.margin((1-stats.Confidence)/2)+e.Drift+rounding, FalseAlarmRate/float64(max(rows, 1))
	r.Low, r.High = math.Exp(e.Size-reach), math.Exp(e.Size+reach)
	needed := max(limit, e.margin(chance))
	switch {
	case size-e.Drift-e.Allowance-rounding > needed:
		r.Verdict = r.moved(e.Size > 0)
	case size+reach <= limit:
		r.Verdict = Same
	case worse+reach <= limit:
		r.NoWorse, r.Reason = true, "it is no slower, and may be faster"
	default:
		r.Suspect = looksLarge || worse-rounding > max(limit, e.ownMargin(chance))
		switch {
		case rounding > 0 && (size-e.Drift-e.Allowance > needed || size+reach-rounding <= limit):
			r.Reason = "the tool prints too few digits to tell"
		case size-e.Drift > needed:
			r.Reason = fmt.Sprintf("the way it was measured could explain %s", percent(e.Allowance))
		case size > needed, size+reach-e.Drift <= limit:
			r.Reason = fmt.Sprintf("the machine itself moved by %s", percent(e.Drift))
		case size > max(limit, e.ownMargin(chance)):
			r.Reason = "whole runs differ too much to tell"
		default:
			r.Reason = "too noisy, or too near the threshold"
		}
	}
}

// rounding returns how much of a change of that size the last printed digit could make, or hide.
// Where a side's samples spread over several steps, their rounding averages out and is part of their noise.
func (r *Row) rounding(size float64) (change float64) {
	for _, side := range []Measurement{r.Old, r.New} {
		switch {
		case r.Step == 0 || len(side.Samples) == 0 || slices.Max(side.Samples)-slices.Min(side.Samples) > 2.5*r.Step:
		case side.Median > r.Step/2:
			change -= math.Log1p(-r.Step / 2 / side.Median)
		case math.Abs(r.New.Median-r.Old.Median) < 1.5*r.Step:
			return max(size, math.Ln2) // A printed zero is any share of the next step.
		}
	}
	return change
}

// worse turns a change so that worse is positive.
func (r *Row) worse(change float64) float64 {
	if r.HigherIsBetter {
		return -change
	}
	return change
}

// worsening is the row's own change, turned so. It is NaN without a ratio.
func (r *Row) worsening() float64 { return r.worse(math.Log(r.Ratio)) }

// limit is the threshold as a change.
func (r *Row) limit() float64 { return stats.Limit(r.Threshold) }

// moved returns the verdict for a value that rose, or else fell.
func (r *Row) moved(rose bool) Verdict {
	if pool.Worse(rose, r.HigherIsBetter) {
		return Slower
	}
	return Faster
}

// percent formats the size of a change.
func percent(change float64) string {
	size := 100 * math.Expm1(math.Abs(change))
	if size < 10 {
		return fmt.Sprintf("%.1f%%", size)
	}
	return fmt.Sprintf("%.0f%%", size)
}
