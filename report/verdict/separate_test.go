package verdict

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/accelbench/accelbench/report/record"
)

func TestControlsDiscountDrift(t *testing.T) {
	for _, c := range []struct {
		name         string
		machine, row float64
		gate         Gate
		verdict      string
	}{
		{"nothing moved", 1, 1.02, Pass, "same"},
		{"the driver moved", 1, 1.1, Fail, "slower"},
		{"the machine moved", 1.2, 1.2, Inconclusive, "undecided"},
		{"the row moved little further than the control", 1.2, 1.24, Inconclusive, "undecided"},
		{"a faster machine may hide a slower driver", 0.8, 1, Inconclusive, "undecided"},
		{"far beyond drift", 1.3, 2, Fail, "slower"},
		{"far faster", 1.3, 0.5, Pass, "faster"},
	} {
		t.Run(c.name, func(t *testing.T) {
			old := runOf(control("arithmetic", 1), control("memory", 1), steady("A", 1))
			new := runOf(control("arithmetic", 1), control("memory", c.machine), steady("A", c.row))
			expect(t, mustCompare(t, old, new, defaults), c.gate, c.verdict)
		})
	}
}

// calmRun has the controls and so many rows, each with 16 samples and 0.5% of noise. Those from the first on are slower by a factor.
func calmRun(random *rand.Rand, rows, slowed int, factor float64) *record.Run {
	run := runOf()
	add := func(name string, level float64) {
		r := timed(name)
		for range 16 {
			r.Samples = append(r.Samples, level*math.Exp(0.005*random.NormFloat64()))
		}
		run.Results = append(run.Results, r)
	}
	for i := range rows {
		if i == slowed {
			factor = 1
		}
		add(rowName(i), factor)
	}
	add("Harness/control/backend=host/work=memory", 1)
	return run
}

func TestACalmMachineIsJudgedSharply(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 7))
	for _, c := range []struct {
		slowed            int
		factor, threshold float64
		want              Gate
	}{{0, 1, 0.05, Pass}, {0, 1, 0.02, Pass}, {1, 1.08, 0.05, Fail}, {1, 1.03, 0.02, Fail}, {30, 1.03, 0.02, Fail}, {100, 1.08, 0.05, Fail}} {
		for range 20 {
			got := mustCompare(t, calmRun(random, 100, 0, 1), calmRun(random, 100, c.slowed, c.factor), Options{Threshold: c.threshold})
			if got.Verdict != c.want || count(got, Slower) > c.slowed || c.want == Pass && got.Resolved != 100 {
				t.Fatalf("%+v: got %s, with %d slower and %d resolved", c, got.Verdict, count(got, Slower), got.Resolved)
			}
		}
	}
}

func TestAnEarlierMethodOnlyExcuses(t *testing.T) {
	random := rand.New(rand.NewPCG(8, 8))
	for factor, want := range map[float64]Gate{1: Pass, 1.18: Inconclusive, 2: Fail} {
		old, new := calmRun(random, 20, 0, 1), calmRun(random, 20, 1, factor)
		old.Method = ""
		if got := mustCompare(t, old, new, defaults); got.Verdict != want || got.Rows[0].Suspect != (want == Inconclusive) {
			t.Errorf("×%v: got %s and %+v", factor, got.Verdict, got.Rows[0].Judgement)
		}
	}
}

func TestRowsThatAllMoveWidenEachOther(t *testing.T) {
	// Each row has a level of its own in each run, which its samples do not show.
	random := rand.New(rand.NewPCG(9, 9))
	side := func() *record.Run {
		run := runOf()
		for i := range 40 {
			run.Results = append(run.Results, steady(rowName(i), math.Exp(0.05*random.NormFloat64())))
		}
		return run
	}
	alarms := 0
	for range 100 {
		if mustCompare(t, side(), side(), defaults).Verdict == Fail {
			alarms++
		}
	}
	if alarms > 3 {
		t.Errorf("%d of 100 pairs fail", alarms)
	}
}

func TestSpreadBetweenRunsIsDrift(t *testing.T) {
	runs := func(levels ...float64) (s side) {
		for _, level := range levels {
			s = append(s, runOf(steady("A", level)))
		}
		return s
	}
	expect(t, mustCompareSides(t, runs(1, 1.01, 1), runs(1.3, 1.3), defaults), Fail, "slower")
	expect(t, mustCompareSides(t, runs(1, 1.28, 1), runs(1.3, 1.3), defaults), Inconclusive, "undecided")
}

func TestDriftFromAllRows(t *testing.T) {
	side := func(rows int, first, rest float64) *record.Run {
		run := runOf(steady(rowName(0), first))
		for i := 1; i < rows; i++ {
			run.Results = append(run.Results, steady(rowName(i), rest))
		}
		return run
	}
	expect(t, mustCompare(t, side(10, 1, 1), side(10, 1.2, 1), defaults), Fail, "slower"+strings.Repeat(" same", 9))
	expect(t, mustCompare(t, side(10, 1, 1), side(10, 1.2, 1.2), defaults), Inconclusive, "undecided"+strings.Repeat(" undecided", 9))
	few := mustCompare(t, side(9, 1, 1), side(9, 1.2, 1.2), defaults)
	expect(t, few, Fail, "slower"+strings.Repeat(" slower", 8))
	expectReason(t, strings.Join(few.Warnings, "\n"), "drift is unknown")
}

// separateRun is 20 rounds on a machine whose speed is its own, and changes once on the way.
func separateRun(random *rand.Rand, slowdown float64) *record.Run {
	before, after, turn := 0.3*random.Float64(), 0.3*random.Float64(), random.IntN(20)
	row := func(name string, level, sensitivity float64) record.Result {
		r := timed(name)
		for round := range 20 {
			load := before
			if round >= turn {
				load = after
			}
			r.Samples = append(r.Samples, level*(1+sensitivity*load)*noisy(random, 0.03))
		}
		return r
	}
	run := runOf(row("Harness/control/work=arithmetic", 1, 0.3), row("Harness/control/work=memory", 1, 1))
	for i := range 20 {
		run.Results = append(run.Results, row(rowName(i), 1+(slowdown-1)*float64(i%2), float64(i)/15))
	}
	return run
}

func TestSimulatedSeparateRuns(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	const trials = 100
	alarms, found := 0, 0
	for range trials {
		old, new := separateRun(random, 1), separateRun(random, 1)
		forward, backward := mustCompare(t, old, new, defaults), mustCompare(t, new, old, defaults)
		if forward.Verdict == Fail {
			alarms++
		}
		if mustCompare(t, old, separateRun(random, 2), defaults).Verdict == Fail {
			found++
		}
		for i := range forward.Rows {
			expectMirrored(t, forward.Rows[i], backward.Rows[i])
		}
		if count(forward, Same) != count(backward, Same) || count(forward, Slower) != count(backward, Faster) {
			t.Error("the verdicts depend on which side is old")
		}
	}
	if alarms > trials/20 || found < trials*19/20 {
		t.Errorf("of %d trials, %d raised a false alarm and %d found a twofold slowdown", trials, alarms, found)
	}
}

func TestSignificanceIsCorrectedForTheNumberOfRows(t *testing.T) {
	old, new := runOf(timed("A", 10, 11, 12, 13)), runOf(timed("A", 14, 15, 16, 17))
	expect(t, mustCompare(t, old, new, defaults), Fail, "slower")
	for i := range 8 {
		old.Results, new.Results = append(old.Results, steady(rowName(i), 1)), append(new.Results, steady(rowName(i), 1))
	}
	expect(t, mustCompare(t, old, new, defaults), Inconclusive, "undecided"+strings.Repeat(" same", 8))
}

func TestCompareLeavesSamplesAlone(t *testing.T) {
	shared := []float64{3, 1, 2, 9, 8, 7}
	runs := side{runOf(timed("A", shared[:3]...)), runOf(timed("A", 5, 4))}
	mustCompareSides(t, runs, runs, defaults)
	if !slices.Equal(shared, []float64{3, 1, 2, 9, 8, 7}) {
		t.Errorf("the samples became %v", shared)
	}
}
