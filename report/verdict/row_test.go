package verdict

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/accelbench/accelbench/report/record"
)

func exact(name string, values ...float64) record.Result {
	return record.Result{Name: name, Unit: "code-bytes", Exact: true, Outcome: record.OK, Samples: values}
}

func TestOneRow(t *testing.T) {
	ten := func(v float64) record.Result { return timed("A", slices.Repeat([]float64{v}, 10)...) }
	rate := func(level float64) record.Result {
		r := steady("A", level)
		r.Unit, r.HigherIsBetter = "B/s", true
		return r
	}
	for name, c := range map[string]struct {
		old, new record.Result
		gate     Gate
		verdict  string
	}{
		"throughput fell":          {rate(2), rate(1), Fail, "slower"},
		"throughput rose":          {rate(1), rate(2), Pass, "faster"},
		"one sample":               {timed("A", 1), timed("A", 1), Inconclusive, "undecided"},
		"three samples":            {timed("A", 1, 1, 1), timed("A", 9, 9, 9), Fail, "slower"},
		"two against many":         {steady("A", 1), timed("A", 1, 1), Inconclusive, "undecided"},
		"no samples":               {timed("A"), steady("A", 1), Inconclusive, "undecided"},
		"all ties":                 {ten(7), ten(7), Pass, "same"},
		"ties and unequal counts":  {timed("A", 10, 10, 10, 10, 10, 10, 11, 11, 11, 11), timed("A", 10, 11, 11, 11, 11, 11), Inconclusive, "undecided"},
		"zeros":                    {ten(0), ten(0), Pass, "same"},
		"up from zero":             {ten(0), ten(1), Fail, "slower"},
		"down to zero":             {ten(1), ten(0), Pass, "faster"},
		"some zeros":               {ten(0), timed("A", 0, 0, 0, 0, 0, 0, 1, 1, 1, 1), Inconclusive, "undecided"},
		"not a number":             {ten(1), ten(math.NaN()), Inconclusive, "undecided"},
		"negative":                 {ten(-1), ten(-2), Inconclusive, "undecided"},
		"exact, at the threshold":  {exact("A", 100), exact("A", 105), Pass, "same"},
		"exact, beyond it":         {exact("A", 100), exact("A", 106), Fail, "slower"},
		"exact, smaller":           {exact("A", 100), exact("A", 50), Pass, "faster"},
		"exact zeros":              {exact("A", 0), exact("A", 0), Pass, "same"},
		"exact, up from zero":      {exact("A", 0), exact("A", 1), Fail, "slower"},
		"exact, and yet it varies": {exact("A", 100), exact("A", 100, 100, 150), Inconclusive, "undecided"},
		"crashes now":              {exact("A", 1), ended("A", record.Crashed), Fail, "broke"},
		"crashes where it refused": {ended("A", record.Unsupported), ended("A", record.Crashed), Fail, "broke"},
		"refuses now":              {steady("A", 1), ended("A", record.Unsupported), Fail, "missing"},
		"works now":                {ended("A", record.Wrong), exact("A", 1), Pass, "fixed"},
		"only a new row":           {ended("A", record.Unsupported), steady("A", 1), Inconclusive, "new"},
		"bad on both sides":        {ended("A", record.Wrong), ended("A", record.Timeout), Inconclusive, "undecided"},
		"refused on both sides":    {ended("A", record.Unsupported), ended("A", record.Unsupported), Inconclusive, ""},
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, mustCompare(t, runOf(c.old), runOf(c.new), defaults), c.gate, c.verdict)
			old, new := lockStep(runOf(c.old), runOf(c.new))
			expect(t, mustCompare(t, old, new, defaults), c.gate, c.verdict)
		})
	}
}

func TestAbsentRowsAndPartialSides(t *testing.T) {
	whole, short := runOf(steady("A", 1), steady("B", 1)), runOf(steady("A", 1))
	expect(t, mustCompare(t, whole, short, defaults), Fail, "same missing")
	expect(t, mustCompare(t, short, whole, defaults), Pass, "same new")
	short.Partial = true
	expect(t, mustCompare(t, whole, short, defaults), Inconclusive, "same undecided")
	expect(t, mustCompare(t, short, short, defaults), Inconclusive, "same")
	expect(t, mustCompare(t, runOf(steady("A", 0.5)), short, defaults), Fail, "slower")
}

func TestStrictGate(t *testing.T) {
	run := runOf(steady("A", 1), ended("B", record.Wrong))
	expect(t, mustCompare(t, run, run, defaults), Pass, "same undecided")
	expect(t, mustCompare(t, run, run, Options{Threshold: DefaultThreshold, Strict: true}), Inconclusive, "same undecided")
}

func TestHarnessRowsNeverCount(t *testing.T) {
	old, new := runOf(steady("Harness/empty", 1), steady("A", 1)), runOf(ended("Harness/empty", record.Crashed), steady("A", 1))
	expect(t, mustCompare(t, old, new, defaults), Pass, "same")
	_, err := Compare(side{old}, side{runOf(steady("Harness/empty", 1), steady("B", 1))}, defaults)
	if !errors.Is(err, ErrNothingInCommon) {
		t.Errorf("sides that share only a Harness row gave the error %v", err)
	}
}

func TestChangedCaseIsUndecided(t *testing.T) {
	old, new := runOf(steady(rowName(1), 1), steady(rowName(2), 1)), runOf(steady(rowName(1), 2))
	old.Cases, new.Cases = []record.Case{{Name: "Alloc/aligned", Version: 1}}, []record.Case{{Name: "Alloc/aligned", Version: 2}}
	c := mustCompare(t, old, new, defaults)
	expect(t, c, Inconclusive, "undecided undecided")
	expectReason(t, c.Rows[0].Reason, "from version 1 to 2")
}

func TestLikeIsComparedWithLike(t *testing.T) {
	for name, mark := range map[string]func(run *record.Run, kind string){
		"packages": func(run *record.Run, kind string) { run.Results[0].Package = kind },
		"drivers":  func(run *record.Run, kind string) { run.Label = kind },
		"devices":  func(run *record.Run, kind string) { run.Devices = []record.Device{{Backend: "cuda", ID: kind}} },
	} {
		t.Run(name, func(t *testing.T) {
			run := func(kind string, level float64) *record.Run {
				r := runOf(steady("A/b/backend=cuda", level))
				mark(r, kind)
				return r
			}
			expect(t, mustCompareSides(t, side{run("x", 1), run("y", 2)}, side{run("y", 1), run("x", 1)}, defaults), Pass, "same faster")
		})
	}
}

func TestOtherDifferencesAreListed(t *testing.T) {
	run := func(governor, clocks, path string, env map[string]string) *record.Run {
		r := runOf(steady("A", 1))
		r.Machine, r.Env = map[string]string{"governor": governor, "cpu": "one"}, env
		r.Devices = []record.Device{{Backend: "cuda", Details: map[string]string{"clocks": clocks}, Libraries: []record.Library{{Path: path, Build: "b"}}}}
		return r
	}
	old, new := run("performance", "2 GHz", "/a", nil), run("powersave", "1 GHz", "/b", map[string]string{"K": "v"})
	c := mustCompare(t, old, new, defaults)
	want := []Difference{{"$K", "", "v"}, {"cuda clocks", "2 GHz", "1 GHz"}, {"governor", "performance", "powersave"}}
	if !slices.Equal(c.Differences, want) || !c.SameLibraries {
		t.Errorf("got %v, and the same libraries: %v", c.Differences, c.SameLibraries)
	}
	new.Devices[0].Libraries[0].Build = "another"
	if mustCompare(t, old, new, defaults).SameLibraries {
		t.Error("two builds count as the same library")
	}
}
