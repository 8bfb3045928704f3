package verdict

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/harness"
)

func inUnit(unit string, r record.Result) record.Result {
	r.Unit = unit
	return r
}

// manyRows returns quiet rows of n samples each, of which the first is at level and the rest are at 1.
func manyRows(rows, n int, level float64) *record.Run {
	run := runOf()
	for i := range rows {
		run.Results = append(run.Results, timed(rowName(i), steady("", level).Samples[:n]...))
		level = 1
	}
	return run
}

func TestRowThatLooksMuchWorseBarsAPass(t *testing.T) {
	// Five samples a side cannot be significant among twelve rows.
	old := manyRows(12, 5, 1)
	for level, gate := range map[float64]Gate{1: Pass, 0.1: Pass, 1.2: Inconclusive, 10: Inconclusive} {
		if c := mustCompare(t, old, manyRows(12, 5, level), defaults); c.Verdict != gate || c.Rows[0].Suspect != (gate != Pass) {
			t.Errorf("×%v: got %s and %+v", level, c.Verdict, c.Rows[0])
		}
	}
	c := mustCompare(t, old, manyRows(12, 5, 10), defaults)
	expectReason(t, c.Reason, rowName(0)+" looks 10.0 times worse")
	expectReason(t, c.Advice, "6 samples a side")
	for ceiling, gate := range map[string]Gate{"": Pass, "up to 50%": Inconclusive} {
		if c := mustCompare(t, old, manyRows(12, 5, 10), withRules(t, "waive Alloc "+ceiling+" until 2999-01-01 known")); c.Verdict != gate {
			t.Errorf("waived %s: got %s", ceiling, c.Verdict)
		}
	}
}

func TestOnlyALargeChangeThatDriftCouldExplainBarsAPass(t *testing.T) {
	side := func(machine, row float64) *record.Run {
		return runOf(control("memory", machine), steady("A", row), steady("B", math.Pow(machine, -4)))
	}
	expect(t, mustCompare(t, side(1, 1), side(1.1, 1.2), defaults), Pass, "undecided faster")
	expect(t, mustCompare(t, side(1, 1), side(1.3, 1.6), defaults), Inconclusive, "undecided faster")
}

func TestCountsDoNotStandInForTimes(t *testing.T) {
	side := func() *record.Run {
		constant := timed("A", 2, 2, 2, 2, 2)
		return runOf(timed("A", 1, 2, 3, 4, 5), inUnit("B/op", constant), inUnit("allocs/op", constant))
	}
	c := mustCompare(t, side(), side(), defaults)
	expect(t, c, Inconclusive, "undecided same same")
	expectReason(t, c.Reason, "only 0 of 1 timed rows")
}

func TestTruncatedCounts(t *testing.T) {
	side := func(usual, once float64) *record.Run {
		return runOf(steady("A", 1), inUnit("allocs/op", timed("A", append(slices.Repeat([]float64{usual}, 9), once)...)))
	}
	c := mustCompare(t, side(11, 11), side(12, 11), defaults)
	if expect(t, c, Pass, "same undecided"); c.Rows[1].Low > 1 {
		t.Errorf("the interval starts at %v", c.Rows[1].Low)
	}
	expect(t, mustCompare(t, side(11, 11), side(12, 12), defaults), Fail, "same slower")
	expect(t, mustCompare(t, side(11, 11), side(15, 11), defaults), Fail, "same slower")
	once := runOf(inUnit("allocs/op", timed("A", 11)))
	expectReason(t, mustCompare(t, once, once, defaults).Rows[0].Reason, "too few samples")
}

func TestLargeChangeNeedsFewRounds(t *testing.T) {
	for rounds, want := range map[int]Verdict{5: Undecided, 8: Slower} {
		old, new := lockStep(manyRows(300, rounds, 1), manyRows(300, rounds, 1.6))
		if row := mustCompare(t, old, new, defaults).Rows[0]; row.Verdict != want || want == Slower && !(row.Low > 1) {
			t.Errorf("after %d rounds: %s, from %v", rounds, row.Verdict, row.Low)
		}
	}
}

// Each process is three times slower or not, at random, which is the worst case for the test of large changes.
func TestTwoLevelsAreNoLargeChange(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 6))
	const trials, rows = 40, 20
	alarms := 0
	for range trials {
		old, new := lockStep(manyRows(rows, 0, 1), manyRows(rows, 0, 1))
		for range 16 {
			for _, run := range []*record.Run{old, new} {
				for i := range run.Results {
					run.Results[i].Samples = append(slices.Clip(run.Results[i].Samples), float64(1+2*random.IntN(2))*noisy(random, 0.05))
				}
			}
			if len(Pending(old, new, defaults)) < rows && mustCompare(t, old, new, defaults).Verdict == Fail {
				alarms++
				break
			}
		}
	}
	if alarms > 1 {
		t.Errorf("%d of %d trials raised an alarm at some round", alarms, trials)
	}
}

func TestAdviceIsABudget(t *testing.T) {
	old, new := lockStep(manyRows(3, 4, 1), manyRows(3, 4, 3))
	expectReason(t, mustCompare(t, old, new, defaults).Advice, "--rounds 14")
	new.Budget = 120
	expectReason(t, mustCompare(t, old, new, defaults).Advice, "--budget 7m")
}

func TestPairedValuesShowTheRatio(t *testing.T) {
	// Most rounds are 20% faster, though the new side's own median is the higher.
	old, new := lockStep(runOf(timed("A", 50, 60, 100, 200, 300)), runOf(timed("A", 40, 48, 107, 160, 240)))
	row := mustCompare(t, old, new, defaults).Rows[0]
	if math.Abs(row.Ratio-0.8) > 1e-9 || math.Abs(row.New.Median/row.Old.Median-0.8) > 1e-9 || math.Abs(row.New.Median*row.Old.Median-100*107) > 1e-6 {
		t.Errorf("got %v to %v, and the ratio %v", row.Old.Median, row.New.Median, row.Ratio)
	}
}

func TestMeanTime(t *testing.T) {
	side := func(controlMean float64, means ...float64) *record.Run {
		return runOf(control("memory", 1), inUnit(harness.Mean, control("memory", controlMean)), steady("A", 1), inUnit(harness.Mean, timed("A", means...)))
	}
	level := func(v float64) []float64 { return steady("", v).Samples }
	bursts := slices.Repeat([]float64{1, 4, 1, 0.5, 9}, 4)
	mostlyBusy := append(level(3)[:19], 1)
	strict := Options{Threshold: DefaultThreshold, Strict: true}
	for name, c := range map[string]struct {
		new     *record.Run
		paired  bool
		gate    Gate
		verdict string
	}{
		"stalls":                     {side(1, level(3.2)...), false, Fail, "slower"},
		"stalls, paired":             {side(1, level(3.2)[:8]...), true, Fail, "slower"},
		"within its own threshold":   {side(1, level(1.2)...), true, Pass, "same"},
		"bursts":                     {side(1, bursts...), true, Pass, "undecided"},
		"a neighbour in most rounds": {side(1, mostlyBusy...), false, Pass, "undecided"},
		"a neighbour in all rounds":  {side(2.5, level(3)...), false, Pass, "undecided"},
	} {
		t.Run(name, func(t *testing.T) {
			old := side(1, level(1)...)
			if c.paired {
				lockStep(old, c.new)
				if pending := Pending(old, c.new, defaults); len(pending) > 0 {
					t.Errorf("%v is still sampled", pending)
				}
			}
			expect(t, mustCompare(t, old, c.new, strict), c.gate, "same "+c.verdict)
		})
	}

	// Four samples a side are enough for one row alone.
	old, new := runOf(timed("A", 10, 11, 12, 13), inUnit(harness.Mean, steady("A", 1))), runOf(timed("A", 20, 21, 22, 23), inUnit(harness.Mean, steady("A", 1)))
	expect(t, mustCompare(t, old, new, defaults), Fail, "slower same")
}

func TestRunOfAnEarlierRelease(t *testing.T) {
	earlier, later := runOf(steady("A", 1)), runOf(steady("A", 1), inUnit(harness.Mean, steady("A", 1)))
	later.Findings = []record.Finding{{Name: "A/soak=memory", Status: record.Pass}}
	expect(t, mustCompare(t, earlier, later, defaults), Pass, "same")
	expect(t, mustCompare(t, later, earlier, defaults), Pass, "same")
	later.Findings[0].Status = record.Fail
	c := mustCompare(t, earlier, later, defaults)
	expect(t, c, Pass, "same new")
	expectReason(t, strings.Join(c.Warnings, "\n"), "A/soak=memory is new, and does not pass")
}

func TestNewRowThatCrashes(t *testing.T) {
	old, new := runOf(steady("A", 1)), runOf(steady("A", 1), ended("B", record.Crashed))
	c := mustCompare(t, old, new, defaults)
	expect(t, c, Pass, "same new")
	expectReason(t, strings.Join(c.Warnings, "\n"), "B is new, and does not work: crashed")
	expect(t, mustCompare(t, old, new, Options{Threshold: DefaultThreshold, Strict: true}), Inconclusive, "same new")
	lockStep(old, new)
	expect(t, mustCompare(t, old, new, defaults), Fail, "same broke")

	noLoad := runOf(steady("A", 1), ended(harness.LoadRow("cuda"), record.Crashed))
	expect(t, mustCompare(t, old, noLoad, defaults), Fail, "same broke")
	expect(t, mustCompare(t, noLoad, old, defaults), Pass, "same fixed")
}

func TestRefusalOfTheMoment(t *testing.T) {
	refused := ended("B", record.Unsupported)
	refused.Reason = harness.NotNow("too little memory is free")
	whole, short := runOf(steady("A", 1), steady("B", 1)), runOf(steady("A", 1), refused)
	expect(t, mustCompare(t, whole, short, defaults), Pass, "same undecided")
	expect(t, mustCompare(t, short, whole, defaults), Pass, "same undecided")
}

func TestRowsThatOtherToolsQualify(t *testing.T) {
	side := func(level float64) *record.Run {
		cpu, score := inUnit("cpu-sec/op", steady("A", level)), inUnit("score", steady("A", 1/level))
		cpu.Advisory, score.GuessedDirection = true, true
		return runOf(steady("A", 1), cpu, score)
	}
	c := mustCompare(t, side(1), side(3), defaults)
	expect(t, c, Pass, "same slower faster")
	expectReason(t, strings.Join(c.Warnings, "\n"), "Unit score better=higher")
}
