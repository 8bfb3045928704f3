package stats

import (
	"math"
	"slices"
)

// Trim is the usual share of values to leave out at each end, so that a few outliers cannot move a mean.
const Trim = 0.2

// A Mean is a trimmed mean with Yuen's standard error. Spread is the standard deviation of one value that goes with that.
type Mean struct{ Mean, Error, Freedom, Spread float64 }

// TrimmedMean leaves the share trim of the values out at each end. It does not modify them, and is zero for none.
func TrimmedMean(values []float64, trim float64) Mean {
	if len(values) == 0 {
		return Mean{}
	}
	sorted := slices.Clone(values)
	slices.Sort(sorted)
	cut := int(trim * float64(len(sorted)))
	middle := sorted[cut : len(sorted)-cut]
	m := Mean{Mean: mean(middle), Freedom: float64(len(middle) - 1)}
	if m.Freedom > 0 {
		// Coarsely rounded values can be all alike in the middle. Their noise then shows further out.
		for cut > 0 && sorted[cut] == sorted[len(sorted)-1-cut] {
			cut--
		}
		clamp(sorted, sorted[cut], sorted[len(sorted)-1-cut])
		m.Error = math.Sqrt(squares(sorted) / m.Freedom / float64(len(middle)))
		m.Spread = m.Error * math.Sqrt(float64(len(sorted)))
	}
	return m
}

// mean is exact for equal values, so that those have no noise.
func mean(values []float64) float64 {
	sum := 0.0
	for _, v := range values {
		sum += v - values[0]
	}
	return values[0] + sum/float64(len(values))
}

// squares returns the sum of the squared distances from the mean.
func squares(values []float64) (sum float64) {
	centre := mean(values)
	for _, v := range values {
		sum += (v - centre) * (v - centre)
	}
	return sum
}

func clamp(values []float64, low, high float64) {
	for i, v := range values {
		values[i] = min(max(v, low), high)
	}
}

// fewestForOwnScatter is the size from which a group's scatter is estimated from it alone.
const fewestForOwnScatter = 5

// TrimmedEffect returns the trimmed mean of a treated group less that of a control group, which may be
// empty, as Yuen's t test has it. The standard deviation of one value is taken to be at least noiseFloor.
func TrimmedEffect(treated, controls []float64, noiseFloor float64) Mean {
	t, c := TrimmedMean(treated, Trim), TrimmedMean(controls, Trim)
	e := Mean{Mean: t.Mean - c.Mean, Freedom: t.Freedom + c.Freedom}
	weight := 1 / float64(len(treated))
	if len(controls) > 0 {
		weight += 1 / float64(len(controls))
	}
	if min(len(treated), len(controls)) >= fewestForOwnScatter {
		e.Error, e.Freedom = math.Hypot(t.Error, c.Error), JointFreedom(t.Error, t.Freedom, c.Error, c.Freedom)
	} else if e.Freedom > 0 {
		e.Error = math.Sqrt((t.Spread*t.Spread*t.Freedom + c.Spread*c.Spread*c.Freedom) / e.Freedom * weight)
	}
	e.Error = max(e.Error, noiseFloor*math.Sqrt(weight))
	return e
}
