package stats

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestTrimmedMean(t *testing.T) {
	// The winsorized values are 2 2 3 4 4, whose squares add up to 4.
	got := TrimmedMean([]float64{100, 2, 3, 4, -7}, Trim)
	if got.Mean != 3 || got.Freedom != 2 || math.Abs(got.Error-math.Sqrt(4.0/2/3)) > 1e-12 {
		t.Errorf("got %+v", got)
	}
}

func TestShiftIsSteadyBetweenTwoLevels(t *testing.T) {
	if got := Shift([]float64{0, 0, 0, 3, 3}, []float64{0.25, 0.25, 3.25, 3.25, 3.25}); got != 0.25 {
		t.Errorf("got %v", got)
	}
}

func TestFisherExact(t *testing.T) {
	// Of the 70 ways to put four events into eight runs, one has all in the first four, and 16 more have three there.
	if all, three := FisherExact(4, 4, 0, 4), FisherExact(3, 4, 1, 4); math.Abs(all-1.0/70) > 1e-9 || math.Abs(three-17.0/70) > 1e-9 {
		t.Errorf("got %v and %v", all, three)
	}
}

func TestAdjustTakesOutOnlyWhatMovesWithTheCovariate(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, slope := range []float64{0, 0.5, 1} {
		group := func(level float64, busy int) []Group {
			g := Group{}
			for i := range 16 {
				x := 0.02 * random.NormFloat64()
				if i < busy {
					x += 0.6
				}
				g.Values, g.Covariate = append(g.Values, level+slope*x+0.005*random.NormFloat64()), append(g.Covariate, x)
			}
			return []Group{g}
		}
		old, new := group(0, 4), group(0.1, 12)
		inflation, ok := Adjust(old, new)
		if change := Shift(Pool(old), Pool(new)); math.Abs(change-0.1) > 0.01 || !ok || inflation <= 0 {
			t.Errorf("with a slope of %v: got a change of %v, and an inflation of %v", slope, change, inflation)
		}
	}
}
