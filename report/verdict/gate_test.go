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

func TestRowThatLooksWorseBarsAPass(t *testing.T) {
	side := func(level float64) *record.Run {
		return runOf(timed("A", 0.6*level, level, 1.5*level, 0.7*level, 1.4*level), steady("B", 1))
	}
	for level, gate := range map[float64]Gate{1: Pass, 0.5: Pass, 1.2: Pass, 1.25: Inconclusive, 1.6: Inconclusive} {
		if c := mustCompare(t, side(1), side(level), defaults); c.Verdict != gate || c.Rows[0].Suspect != (gate != Pass) {
			t.Errorf("×%v: got %s and %+v", level, c.Verdict, c.Rows[0])
		}
	}
	c := mustCompare(t, side(1), side(1.2), defaults)
	if c.Benchmarks != 2 || c.Resolved != 1 || len(c.Unresolved) != 1 || c.Unresolved[0].Name != "A" {
		t.Errorf("%d of %d are resolved, and these are not: %+v", c.Resolved, c.Benchmarks, c.Unresolved)
	}
	expectReason(t, mustCompare(t, side(1), side(1.6), defaults).Reason, "A looks 60% worse")
	for ceiling, gate := range map[string]Gate{"": Pass, "up to 50%": Inconclusive} {
		if c := mustCompare(t, side(1), side(1.6), withRules(t, "waive A "+ceiling+" until 2999-01-01 known")); c.Verdict != gate {
			t.Errorf("waived %s: got %s", ceiling, c.Verdict)
		}
	}
}

func TestAChangeThatOnlyDriftExcusesBarsAPass(t *testing.T) {
	side := func(machine, row float64) *record.Run {
		return runOf(control("memory", machine), steady("A", row), steady("B", math.Pow(machine, -4)))
	}
	expect(t, mustCompare(t, side(1, 1), side(1.1, 1.12), defaults), Inconclusive, "undecided faster")
}

func TestTooFewSamplesGiveNoFigure(t *testing.T) {
	c := mustCompare(t, runOf(timed("A", 1), steady("B", 1)), runOf(timed("A", 261), steady("B", 1)), defaults)
	expect(t, c, Inconclusive, "undecided same")
	if expectReason(t, c.Reason, "not measured enough"); strings.Contains(c.Reason, "261") {
		t.Error(c.Reason)
	}
}

func programRun(results ...record.Result) *record.Run {
	run := runOf(results...)
	run.Format, run.Command, run.Pair = 1, []string{"job"}, "pair"
	return run
}

const job = "Command/job/backend=host"

func TestAProgramsWallTimeIsNeverOutvoted(t *testing.T) {
	side := func(wall ...float64) *record.Run {
		return programRun(timed(job, wall...), inUnit("cpu-sec/op", steady(job, 1)), steady(job+"/bench=Printed", 1))
	}
	c := mustCompare(t, side(1, 1, 1, 1, 1, 1), side(1.3, 0.9, 1.4, 1, 1.2, 1.1), defaults)
	expect(t, c, Inconclusive, "undecided same same")
	expectReason(t, c.Reason, job)
}

func TestAProgramThatStallsIsSlower(t *testing.T) {
	old, new := programRun(timed(job, slices.Repeat([]float64{1, 1.01, 0.99, 1}, 16)...)), programRun(timed(job, slices.Repeat([]float64{1, 1, 1, 16}, 16)...))
	expect(t, mustCompare(t, old, new, defaults), Fail, "slower")
}

func TestAProgramsFaultsAreCounted(t *testing.T) {
	side := func(faults, runs int) *record.Run {
		if faults == 0 {
			return programRun(timed(job, slices.Repeat([]float64{1}, runs)...))
		}
		r := ended(job, record.Failed)
		r.Tally = record.Tally{Faults: faults, Runs: runs}
		return programRun(r)
	}
	for _, c := range []struct {
		old, new        *record.Run
		gate            Gate
		verdict, reason string
	}{
		{side(0, 10), side(1, 11), Inconclusive, "undecided", "in 1 of 11 runs, against 0 of 10"},
		{side(0, 64), side(16, 64), Fail, "broke", "in 16 of 64 runs"},
		{side(0, 3), side(1, 1), Fail, "broke", "in 1 of 1 runs"},
		{side(2, 64), side(40, 64), Fail, "broke", "against 2 of 64"},
		{side(2, 20), side(3, 20), Inconclusive, "undecided", "fails under both drivers"},
		{side(1, 11), side(0, 10), Inconclusive, "undecided", "chance could explain"},
		{side(3, 3), side(0, 10), Pass, "fixed", ""},
	} {
		got := mustCompare(t, c.old, c.new, defaults)
		expect(t, got, c.gate, c.verdict)
		expectReason(t, got.Rows[0].Reason, c.reason)
	}
}

func TestALeakThatGrowsBroke(t *testing.T) {
	side := func(amount float64) *record.Run {
		run := runOf(steady("A", 1))
		run.Findings = []record.Finding{{Name: "A/soak=memory", Status: record.Fail, Value: "memory keeps growing", Amount: amount}}
		return run
	}
	expect(t, mustCompare(t, side(8), side(160), defaults), Fail, "same broke")
	expect(t, mustCompare(t, side(8), side(11), defaults), Pass, "same same")
	expect(t, mustCompare(t, side(0), side(160), defaults), Pass, "same same")
}

func TestSizesAndRatesOnlyExplain(t *testing.T) {
	side := func(time, size float64, names ...string) *record.Run {
		rate := inUnit("FLOP/s", steady("K", 1/time))
		rate.HigherIsBetter = true
		run := runOf(steady("K", time), rate, inUnit("device-sec/op", steady("K", time)), inUnit("registers", exact(names[0], size)))
		if run.Format = 1; len(names) > 1 {
			run.Results = run.Results[3:]
		}
		return run
	}
	const code, offline = "K/count=code", "K/target=sm_90/count=code"
	expect(t, mustCompare(t, side(1, 72, code), side(1, 80, code), defaults), Pass, "same same same slower")
	expect(t, mustCompare(t, side(1, 72, code), side(1, 80, code), withRules(t, "threshold K/count=code 0")), Fail, "same same same slower")
	expect(t, mustCompare(t, side(1, 72, offline), side(1, 80, offline), defaults), Fail, "same same same slower")
	expect(t, mustCompare(t, side(1, 72, code, "alone"), side(1, 80, code, "alone"), defaults), Fail, "slower")

	c := mustCompare(t, side(1, 72, code), side(2, 72, code), defaults)
	if failing := slices.DeleteFunc(c.Rows, func(r Row) bool { return !r.Fails }); len(failing) != 1 || c.Benchmarks != 1 {
		t.Errorf("%d rows of %d benchmarks fail", len(failing), c.Benchmarks)
	}
}

func TestCountsDoNotStandInForTimes(t *testing.T) {
	side := func() *record.Run {
		constant := timed("A", 2, 2, 2, 2, 2)
		return runOf(timed("A", 1, 2, 3, 4, 5), inUnit("B/op", constant), inUnit("allocs/op", constant))
	}
	c := mustCompare(t, side(), side(), defaults)
	expect(t, c, Inconclusive, "undecided same same")
	expectReason(t, c.Reason, "no benchmark's time")
}

func TestTruncatedCounts(t *testing.T) {
	side := func(usual, once float64) *record.Run {
		return runOf(steady("A", 1), inUnit("allocs/op", timed("A", append(slices.Repeat([]float64{usual}, 9), once)...)))
	}
	c := mustCompare(t, side(11, 11), side(12, 11), defaults)
	expect(t, c, Inconclusive, "same undecided")
	expect(t, mustCompare(t, side(11, 11), side(12, 12), defaults), Fail, "same slower")
	expect(t, mustCompare(t, side(11, 11), side(15, 11), defaults), Fail, "same slower")
	once := runOf(inUnit("allocs/op", timed("A", 11)))
	expectReason(t, mustCompare(t, once, once, defaults).Rows[0].Reason, "not measured enough")
}

// Each process is three times slower or not, at random, which is far from normal noise.
func TestTwoLevelsAreNoChange(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 6))
	const trials, rows = 40, 20
	alarms := 0
	for range trials {
		old, new := lockStep(manyRows(rows, 0, 1), manyRows(rows, 0, 1))
		for round := range 32 {
			for _, run := range []*record.Run{old, new} {
				for i := range run.Results {
					run.Results[i].Samples = append(slices.Clip(run.Results[i].Samples), float64(1+2*random.IntN(2))*noisy(random, 0.05))
				}
			}
			if IsLook(round+1) && mustCompare(t, old, new, defaults).Verdict == Fail {
				alarms++
				break
			}
		}
	}
	if alarms > 1 {
		t.Errorf("%d of %d trials raised an alarm at some round", alarms, trials)
	}
}

func TestPairedValuesShowTheRatio(t *testing.T) {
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
	strict := Options{Threshold: DefaultThreshold, Strict: true}
	for name, c := range map[string]struct {
		new     *record.Run
		paired  bool
		gate    Gate
		verdict string
	}{
		"stalls":                   {side(1, level(3.2)...), false, Fail, "slower"},
		"stalls, paired":           {side(1, level(3.2)[:8]...), true, Fail, "slower"},
		"within its own threshold": {side(1, level(1.2)...), true, Pass, "same"},
		"bursts":                   {side(1, bursts...), true, Pass, "undecided"},
	} {
		t.Run(name, func(t *testing.T) {
			old := side(1, level(1)...)
			if c.paired {
				lockStep(old, c.new)
				if pending := States(old, c.new, defaults); len(pending) > 0 {
					t.Errorf("these are still sampled: %v", pending)
				}
			}
			expect(t, mustCompare(t, old, c.new, strict), c.gate, "same "+c.verdict)
		})
	}
}

func TestRunOfAnEarlierRelease(t *testing.T) {
	earlier, later := runOf(steady("A", 1)), runOf(steady("A", 1), inUnit(harness.Mean, steady("A", 1)))
	earlier.Method, later.Findings = "", []record.Finding{{Name: "A/soak=memory", Status: record.Pass}}
	expect(t, mustCompare(t, earlier, later, defaults), Pass, "same")
	back := mustCompare(t, later, earlier, defaults)
	expect(t, back, Pass, "same undecided undecided")
	expectReason(t, strings.Join(back.Warnings, "\n"), "mean-sec/op is not compared, since the new side lacks it for A")
	later.Findings[0].Status = record.Fail
	c := mustCompare(t, earlier, later, defaults)
	expect(t, c, Pass, "same new")
	expectReason(t, strings.Join(c.Warnings, "\n"), "A/soak=memory is new, and does not pass")
}

func TestALostSoakIsMissing(t *testing.T) {
	old, new := runOf(steady("A", 1)), runOf(steady("A", 1))
	old.Findings = []record.Finding{{Name: "B/soak=memory", Status: record.Pass}}
	expect(t, mustCompare(t, old, new, defaults), Fail, "same missing")
}

func TestAUnitThatIsLostInLockStepIsMissing(t *testing.T) {
	old, new := runOf(steady("A", 1), inUnit("p99-sec/op", steady("A", 1))), runOf(steady("A", 1))
	old.Pair, new.Pair = "ab", "ab"
	expect(t, mustCompare(t, old, new, defaults), Fail, "same missing")
	expect(t, mustCompare(t, new, old, defaults), Pass, "same")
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
	expect(t, c, Inconclusive, "same slower undecided")
	expectReason(t, strings.Join(c.Warnings, "\n"), "Unit score better=higher")
}

func TestABenchmarksOtherUnitsAreNoEvidenceOfDrift(t *testing.T) {
	withRates := func(rate float64) *record.Run {
		run := runOf()
		for i := range 12 {
			queries := inUnit("qps", steady(rowName(i), rate))
			queries.HigherIsBetter = true
			run.Results = append(run.Results, queries, steady(rowName(i), 100))
		}
		return run
	}
	if c := mustCompare(t, withRates(1200), withRates(600), defaults); c.Verdict != Fail || count(c, Slower) != 12 {
		t.Errorf("halved rates beside steady times: %s, with %d slower", c.Verdict, count(c, Slower))
	}
}
