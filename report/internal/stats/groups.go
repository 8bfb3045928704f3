package stats

import (
	"math"
	"slices"
)

// A Group is the values of one run. Covariate is nil, or has a reading for each.
type Group struct{ Values, Covariate []float64 }

// Pool returns the values of all the groups. It may share memory with them.
func Pool(groups []Group) (values []float64) {
	if len(groups) == 1 {
		return groups[0].Values
	}
	for _, g := range groups {
		values = append(values, g.Values...)
	}
	return values
}

// BetweenGroups returns the standard error of the difference between two sides, as the scatter of their
// groups' levels shows it. It is zero unless a side has several groups.
func BetweenGroups(sides ...[]Group) (stderr, freedom float64) {
	var sum, weight float64
	for _, groups := range sides {
		if weight += 1 / float64(len(groups)); len(groups) < 2 {
			continue
		}
		levels := make([]float64, len(groups))
		for i, g := range groups {
			levels[i] = TrimmedMean(g.Values, Trim).Mean
		}
		m := TrimmedMean(levels, Trim)
		sum, freedom = sum+m.Spread*m.Spread*m.Freedom, freedom+m.Freedom
	}
	if freedom == 0 {
		return 0, 0
	}
	return math.Sqrt(sum / freedom * weight), freedom
}

// Adjust is an analysis of covariance. It takes out of the values what the covariate explains, as if all had been taken at
// its mean. The slope comes only from within the groups, so no difference between the sides can make one. Adjust returns the
// share by which the slope's own error adds to the variance of that difference, or false if there is no slope to be had.
func Adjust(old, new []Group) (inflation float64, ok bool) {
	var xx, xy float64
	var sums, counts [2]float64
	for side, groups := range [][]Group{old, new} {
		for _, g := range groups {
			if g.Covariate == nil {
				return 0, false
			}
			// Winsorizing keeps one stall from making a slope.
			x, y := centred(g.Covariate), centred(g.Values)
			for i := range x {
				xx, xy, sums[side], counts[side] = xx+x[i]*x[i], xy+x[i]*y[i], sums[side]+g.Covariate[i], counts[side]+1
			}
		}
	}
	if xx == 0 || min(counts[0], counts[1])*Trim < 1 { // So few values could not be winsorized.
		return 0, false
	}
	centre, gap := (sums[0]+sums[1])/(counts[0]+counts[1]), sums[1]/counts[1]-sums[0]/counts[0]
	for _, g := range slices.Concat(old, new) {
		for i := range g.Values {
			g.Values[i] -= xy / xx * (g.Covariate[i] - centre)
		}
	}
	return gap * gap / xx / (1/counts[0] + 1/counts[1]), true
}

// Shift returns the median of all the differences from an old value to a new one, after Hodges and Lehmann.
// Where values fall on two levels at random, it is far steadier than a difference of medians or of means.
func Shift(old, new []float64) float64 {
	const most = 64
	var differences []float64
	new = Quantiles(new, most)
	for _, from := range Quantiles(old, most) {
		for _, to := range new {
			differences = append(differences, to-from)
		}
	}
	return Median(differences)
}

// Quantiles returns the values if they are at most limit, and otherwise that many evenly spaced ones, from the least to the greatest.
func Quantiles(values []float64, limit int) []float64 {
	if len(values) <= limit {
		return values
	}
	sorted, quantiles := slices.Sorted(slices.Values(values)), make([]float64, limit)
	for i := range quantiles {
		quantiles[i] = sorted[int(math.Round(float64(i*(len(sorted)-1))/float64(limit-1)))]
	}
	return quantiles
}

// centred returns the winsorized values less their mean.
func centred(values []float64) []float64 {
	result := slices.Clone(values)
	slices.Sort(result)
	cut := int(Trim * float64(len(result)))
	low, high := result[cut], result[len(result)-1-cut]
	copy(result, values)
	clamp(result, low, high)
	centre := mean(result)
	return each(result, func(v float64) float64 { return v - centre })
}
