// Package robust holds the outlier-resistant summaries that verdicts, trends and fleets share.
package robust

import (
	"math"

	dist "github.com/aclements/go-moremath/stats"
	"github.com/montanaflynn/stats"
)

// Median returns NaN for no values, and leaves values as they are.
func Median(values []float64) float64 {
	median, err := stats.Median(values)
	if err != nil {
		return math.NaN()
	}
	return median
}

// Spread returns the median absolute deviation, scaled to estimate a normal
// standard deviation. It is 0 for fewer than two values.
func Spread(values []float64) float64 {
	deviation, err := stats.MedianAbsoluteDeviation(values)
	if err != nil {
		return 0
	}
	return 1.4826 * deviation
}

// Level returns the median of samples, and its standard error as a fraction of it.
func Level(samples []float64) (median, relativeError float64) {
	median = Median(samples)
	if median == 0 || len(samples) < 2 {
		return median, 0
	}
	return median, math.Sqrt(math.Pi/2/float64(len(samples))) * Spread(samples) / math.Abs(median)
}

// Critical returns how many standard errors chance exceeds, in either
// direction, with probability alpha, when the error was estimated with the
// given degrees of freedom. Those may be infinite.
func Critical(alpha, freedom float64) float64 {
	switch {
	case freedom <= 0:
		return math.Inf(1)
	case math.IsInf(freedom, 1):
		return -dist.StdNormal.InvCDF(alpha / 2)
	}
	return -dist.InvCDF(dist.TDist{V: freedom})(alpha / 2)
}

// logOfZero is finite, so that 0 against 0 is no change, and so low that its
// distance from any other value overflows back into a ratio of 0 or +Inf.
const logOfZero = -2000

// Log is math.Log, but finite at zero, so that differences of it stand for ratios of any two measurements.
func Log(v float64) float64 {
	if v == 0 {
		return logOfZero
	}
	return math.Log(v)
}
