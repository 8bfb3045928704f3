package verdict

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/accelbench/accelbench/report/record"
)

func lockStep(old, new *record.Run) (*record.Run, *record.Run) {
	old.Pair, new.Pair = "pair", "pair"
	return old, new
}

// simulate samples as ab does, until a row is settled or has had 64 rounds.
// The machine drifts twofold. A round's ratio has a spread of 1 to 4%, or 12% in every tenth row.
func simulate(random *rand.Rand, rows int, ratio float64) (old, new *record.Run) {
	old, new = lockStep(runOf(), runOf())
	for i := range rows {
		old.Results, new.Results = append(old.Results, timed(rowName(i))), append(new.Results, timed(rowName(i)))
	}
	var open map[string]State
	for round := range 64 {
		if IsLook(round) {
			open = States(old, new, defaults)
		}
		machine := 1 + random.Float64()
		for i := range rows {
			if _, isOpen := open[rowName(i)]; open != nil && !isOpen {
				continue
			}
			spread := 0.01 * float64(1+i%4)
			if i%10 == 9 {
				spread = 0.12
			}
			old.Results[i].Samples = append(old.Results[i].Samples, machine*noisy(random, spread/math.Sqrt2))
			new.Results[i].Samples = append(new.Results[i].Samples, machine*ratio*noisy(random, spread/math.Sqrt2))
		}
	}
	return old, new
}

func TestSimulatedLockStep(t *testing.T) {
	for _, c := range []struct {
		name         string
		rows, trials int
		ratio        float64
		want         Verdict
		atLeast      float64
	}{
		{"unchanged", 20, 40, 1, Same, 0.9},
		{"10% slower", 20, 10, 1.1, Slower, 0.9},
		{"10% slower among many", 100, 3, 1.1, Slower, 0.9},
		{"10% faster", 20, 5, 1 / 1.1, Faster, 0.9},
	} {
		t.Run(c.name, func(t *testing.T) {
			random := rand.New(rand.NewPCG(3, 3))
			var right, undecided, covered, rounds float64
			for range c.trials {
				old, new := simulate(random, c.rows, c.ratio)
				result := mustCompare(t, old, new, defaults)
				right += float64(count(result, c.want))
				undecided += float64(count(result, Undecided))
				for _, row := range result.Rows {
					if row.NoWorse && c.want == Same {
						right, undecided = right+1, undecided-1
					}
					if row.Low <= c.ratio && c.ratio <= row.High {
						covered++
					}
					rounds += float64(len(row.Old.Samples))
				}
			}
			total := float64(c.rows * c.trials)
			t.Logf("%.1f%% %s, %.1f%% covered, %.1f rounds a row", 100*right/total, c.want, 100*covered/total, rounds/total)
			if right < c.atLeast*total || right+undecided != total || covered < 0.93*total {
				t.Errorf("of %v rows, %v are %s, %v undecided and %v covered", total, right, c.want, undecided, covered)
			}
		})
	}
}

func TestLooksShareTheErrorRate(t *testing.T) {
	spent := 0.0
	for rounds := range 1 << 12 {
		if IsLook(rounds) {
			if spent += 1 / lookDivisor(rounds); lookDivisor(rounds+1) <= lookDivisor(rounds) {
				t.Errorf("a round after the look at %d does not count as the next look", rounds)
			}
		}
	}
	if spent > 1 || spent < 0.85 {
		t.Errorf("the looks spend %v of the rate", spent)
	}
}

func TestRulingOutASlowdownIsEnoughForAPass(t *testing.T) {
	// The interval of these ratios reaches beyond the threshold below 1, and not above.
	ratios := slices.Repeat([]float64{0.88, 0.99, 0.93, 0.99}, 4)
	ones := timed("A", slices.Repeat([]float64{1}, len(ratios))...)
	strict := defaults
	strict.Strict = true
	for name, c := range map[string]struct {
		old, new record.Result
		rate     bool
		options  Options
		noWorse  bool
		want     Gate
	}{
		"a time that may be lower":  {ones, timed("A", ratios...), false, defaults, true, Pass},
		"a time that may be higher": {timed("A", ratios...), ones, false, defaults, false, Inconclusive},
		"a rate that may be lower":  {ones, timed("A", ratios...), true, defaults, false, Inconclusive},
		"a rate that may be higher": {timed("A", ratios...), ones, true, defaults, true, Pass},
		"a strict gate":             {ones, timed("A", ratios...), false, strict, true, Inconclusive},
	} {
		if c.rate {
			c.old.Unit, c.old.HigherIsBetter, c.new.Unit, c.new.HigherIsBetter = "B/s", true, "B/s", true
		}
		old, new := lockStep(runOf(c.old), runOf(c.new))
		got := mustCompare(t, old, new, c.options)
		if row := got.Rows[0]; row.Verdict != Undecided || row.NoWorse != c.noWorse || got.Verdict != c.want {
			t.Errorf("%s: the gate is %s, and the row %+v", name, got.Verdict, row)
		}
	}
}

func TestLockStepIsSymmetric(t *testing.T) {
	old, new := simulate(rand.New(rand.NewPCG(4, 4)), 20, 1.04)
	forward, backward := mustCompare(t, old, new, defaults), mustCompare(t, new, old, defaults)
	for i, a := range forward.Rows {
		b := backward.Rows[i]
		expectMirrored(t, a, b)
		if (a.Verdict == Same) != (b.Verdict == Same) || a.Verdict == Slower && b.Verdict != Faster {
			t.Errorf("%s is %s one way and %s the other", a.Name, a.Verdict, b.Verdict)
		}
	}
}

func expectMirrored(t *testing.T, a, b Row) {
	t.Helper()
	for _, product := range []float64{a.Ratio * b.Ratio, a.Low * b.High, a.High * b.Low} {
		if !(math.Abs(product-1) < 1e-9) {
			t.Errorf("%s: %v (%v to %v) one way, %v (%v to %v) the other", a.Name, a.Ratio, a.Low, a.High, b.Ratio, b.Low, b.High)
		}
	}
}

func TestStatesSkipWhatRoundsCannotSettle(t *testing.T) {
	side := func(crash record.Result) *record.Run {
		return runOf(timed("Few", 1), timed("Harness/control/work=memory", 1), steady("Quiet", 1), exact("Size", 1), crash)
	}
	old, new := lockStep(side(timed("Crash", 1)), side(ended("Crash", record.Crashed)))
	if got := States(old, new, defaults); !maps.Equal(got, map[string]State{"Few": Open}) {
		t.Errorf("got %v", got)
	}
}

func TestOnlyPartnersArePaired(t *testing.T) {
	old, new := lockStep(runOf(steady("A", 1)), runOf(timed("A", steady("A", 2).Samples[:17]...)))
	if c := mustCompare(t, old, new, defaults); c.Method != Paired || c.Rows[0].Verdict != Slower || math.Abs(c.Rows[0].Ratio-2) > 1e-9 {
		t.Errorf("partners of unequal length: %s, %+v", c.Method, c.Rows[0])
	}
	new.Pair = "another"
	if c := mustCompare(t, old, new, defaults); c.Method == Paired {
		t.Error("runs of different comparisons were paired")
	}
}
