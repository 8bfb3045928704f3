// Package stats holds the medians, intervals and tests that the analyses share.
// It works on plain numbers and knows nothing of runs. Callers pass logarithms
// to the tests, so that a shift stands for a ratio and swapping sides only changes its sign.
package stats

import (
	"math"
	"slices"
	"sync"

	dist "github.com/aclements/go-moremath/stats"
	"github.com/montanaflynn/stats"
	"golang.org/x/perf/benchmath"
)

// Median returns NaN for no values. It leaves values as they are.
func Median(values []float64) float64 {
	median, _ := stats.Median(values) // The only error is for no values, and comes with NaN.
	return median
}

// Confidence is the least chance that an Interval holds the true median.
const Confidence = 0.95

// Interval returns the interval of the samples' median, or NaNs if they are too few.
// It lies between two order statistics, and so assumes no distribution.
func Interval(samples []float64) (low, high float64) {
	if len(samples) > 0 {
		sample := benchmath.NewSample(slices.Clone(samples), &benchmath.DefaultThresholds)
		if interval := benchmath.AssumeNothing.Summary(sample, Confidence); !math.IsInf(interval.Hi-interval.Lo, 0) {
			return interval.Lo, interval.Hi
		}
	}
	return math.NaN(), math.NaN()
}

// RelativeIQR returns the interquartile range as a fraction of the median, or NaN where there is none.
func RelativeIQR(samples []float64, median float64) float64 {
	lower, lowerErr := stats.Percentile(samples, 25)
	upper, upperErr := stats.Percentile(samples, 75)
	switch {
	case len(samples) < 2 || lowerErr != nil || upperErr != nil:
	case upper == lower:
		return 0
	case median != 0:
		return (upper - lower) / math.Abs(median)
	}
	return math.NaN()
}

// MADScale turns a median absolute deviation into a normal standard deviation.
const MADScale = 1.4826

// Spread returns the median absolute deviation, scaled to estimate a normal
// standard deviation. It is 0 for fewer than two values.
func Spread(values []float64) float64 {
	deviation, err := stats.MedianAbsoluteDeviation(values)
	if err != nil {
		return 0
	}
	return MADScale * deviation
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
	// Most rows of a file ask for the same few values, each of which takes a search. Rounding down errs on the safe side.
	key := [2]float64{alpha, math.Floor(freedom + 1e-9)}
	switch {
	case key[1] <= 0:
		return math.Inf(1)
	case math.IsInf(freedom, 1):
		return -dist.StdNormal.InvCDF(alpha / 2)
	}
	criticals.Lock()
	defer criticals.Unlock()
	if _, known := criticals.of[key]; !known {
		criticals.of[key] = -dist.InvCDF(dist.TDist{V: key[1]})(alpha / 2)
	}
	return criticals.of[key]
}

var criticals = struct {
	sync.Mutex
	of map[[2]float64]float64
}{of: map[[2]float64]float64{}}

// JointFreedom returns the degrees of freedom of two independent errors together, by Welch and Satterthwaite.
func JointFreedom(a, aFreedom, b, bFreedom float64) float64 {
	if a *= a; a+b*b == 0 {
		return aFreedom + bFreedom
	}
	b *= b
	return (a + b) * (a + b) / (a*a/aFreedom + b*b/bFreedom)
}

// FisherExact returns the chance that a of aRuns, or more, have an event that the bRuns with their b are just as prone to.
func FisherExact(a, aRuns, b, bRuns int) float64 {
	d := dist.HypergeometicDist{N: aRuns + bRuns, K: a + b, Draws: aRuns}
	return 1 - d.CDF(float64(a-1))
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

// Logs returns the Log of each sample.
func Logs(samples []float64) []float64 { return each(samples, Log) }

// Exps undoes Logs.
func Exps(logs []float64) []float64 { return each(logs, math.Exp) }

func each(values []float64, f func(float64) float64) []float64 {
	results := make([]float64, len(values))
	for i, v := range values {
		results[i] = f(v)
	}
	return results
}

// Limit converts a threshold, which is a fraction, to a difference of logarithms. The slack
// keeps rounding from carrying a change of exactly the threshold beyond it.
func Limit(threshold float64) float64 { return math.Log1p(threshold) + 1e-12 }
