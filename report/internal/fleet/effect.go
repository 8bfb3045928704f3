package fleet

import (
	"math"
	"slices"

	"github.com/accelbench/accelbench/report/internal/robust"
)

// trim is the share of nodes left out at each end, so that a few sick ones cannot move an effect.
const trim = 0.2

// fewestForOwnScatter is the size from which a group's scatter is estimated from it alone.
const fewestForOwnScatter = 5

// A trimmed group is summed up as in Yuen's t test.
type trimmed struct {
	mean float64
	// squares over freedom, divided by size, is the variance of the mean.
	squares, freedom, size float64
}

func trimGroup(values []float64) trimmed {
	if len(values) == 0 {
		return trimmed{}
	}
	sorted := slices.Sorted(slices.Values(values))
	cut := int(trim * float64(len(sorted)))
	middle := sorted[cut : len(sorted)-cut]
	group := trimmed{mean: mean(middle), freedom: float64(len(middle) - 1), size: float64(len(sorted))}
	for i := range cut {
		sorted[i], sorted[len(sorted)-1-i] = middle[0], middle[len(middle)-1]
	}
	centre := mean(sorted)
	for _, value := range sorted {
		group.squares += (value - centre) * (value - centre)
	}
	group.squares *= group.size / float64(len(middle))
	return group
}

func mean(values []float64) float64 {
	sum := 0.0
	for _, value := range values {
		sum += value
	}
	return sum / float64(len(values))
}

// An effect is the change in the upgraded nodes less that in the controls, as a logarithm.
type effect struct{ size, stderr, freedom float64 }

// estimate takes one change for each node. controls may be empty. A node's change
// is never believed to be steadier than noiseFloor, which its own rounds showed.
func estimate(upgraded, controls []float64, noiseFloor float64) effect {
	u, c := trimGroup(upgraded), trimGroup(controls)
	e := effect{size: u.mean - c.mean, freedom: u.freedom + c.freedom}
	weight := 1 / u.size
	if c.size > 0 {
		weight += 1 / c.size
	}
	if e.freedom == 0 {
		return e
	}
	variance := (u.squares + c.squares) / e.freedom * weight
	if min(len(upgraded), len(controls)) >= fewestForOwnScatter {
		a, b := u.squares/u.freedom/u.size, c.squares/c.freedom/c.size
		if variance = a + b; variance > 0 {
			e.freedom = variance * variance / (a*a/u.freedom + b*b/c.freedom)
		}
	}
	e.stderr = max(math.Sqrt(variance), noiseFloor*math.Sqrt(weight))
	return e
}

// margin is half the width of the interval that misses the true effect with probability alpha.
func (e effect) margin(alpha float64) float64 {
	if e.freedom == 0 {
		return math.Inf(1)
	}
	return robust.Critical(alpha, e.freedom) * e.stderr
}
