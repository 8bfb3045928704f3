package fleet

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/accelbench/accelbench/internal/testing/simulated"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/verdict"
)

func mustCompare(t *testing.T, old, new []*record.Run, options verdict.Options) *Rollout {
	t.Helper()
	r, err := Compare(old, new, options)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// expect checks the gate and then each row, as in "fail: slower same".
func expect(t *testing.T, r *Rollout, want string) {
	t.Helper()
	got := string(r.Verdict) + ":"
	for _, row := range r.Rows {
		got += " " + string(row.Verdict)
	}
	if got != want {
		t.Errorf("got %q (%s), want %q", got, r.Reason, want)
	}
}

func TestIntervalsCoverAndFalseAlarmsAreRare(t *testing.T) {
	const trials, rows = 200, 5
	for _, size := range []struct{ nodes, upgraded int }{{3, 3}, {12, 12}, {12, 1}, {12, 10}, {30, 15}} {
		alarms, covered := 0, 0
		for seed := range uint64(trials) {
			f := simulated.Typical(seed, size.nodes, rows, 3)
			f.RunNoise = 0.05
			r := mustCompare(t, day(f, 0, 0, healthy), day(f, 1, size.upgraded, healthy), verdict.Options{})
			if r.Verdict == verdict.Fail {
				alarms++
			}
			for _, row := range r.Rows {
				if row.Low <= 1 && 1 <= row.High {
					covered++
				}
			}
		}
		if alarms > trials/20 || covered < trials*rows*93/100 {
			t.Errorf("%+v: %d of %d false alarms at a threshold of 0, and %d of %d intervals cover", size, alarms, trials, covered, trials*rows)
		}
	}
}

func TestControlNodesTellTheDriverFromTheDay(t *testing.T) {
	f := simulated.Typical(1, 40, 3, 10)
	// The whole room is 20% slower. The driver costs row 1 10% and saves as much on row 2.
	r := mustCompare(t, day(f, 0, 0, healthy), day(f, 1, 20, func(node, row int) float64 {
		if node < 20 {
			return 1.2 * []float64{1, 1.1, 0.9}[row]
		}
		return 1.2
	}), options)
	expect(t, r, "fail: same slower faster")
	if math.Abs(r.Rows[1].Ratio-1.1) > 0.02 || len(r.Kept) != 20 || len(r.Outliers) > 0 {
		t.Errorf("ratio %g, %d controls, outliers %v; want 1.1, 20 and none", r.Rows[1].Ratio, len(r.Kept), r.Outliers)
	}
}

func TestACanaryIsTheDriversFault(t *testing.T) {
	f := simulated.Typical(1, 30, 2, 10)
	r := mustCompare(t, day(f, 0, 0, healthy), day(f, 1, 2, times(1.5, func(node, row int) bool { return node < 2 && row == 0 })), options)
	expect(t, r, "fail: slower same")
	if len(r.Outliers) > 0 {
		t.Errorf("the canaries are blamed: %v", r.Outliers)
	}
}

func TestControlRowsStandInForControlNodes(t *testing.T) {
	f := simulated.Typical(1, 20, 3, 10)
	old, new := day(f, 0, 0, healthy), day(f, 1, 20, func(node, row int) float64 { return []float64{1.2, 1.2, 2}[row] })
	if r := mustCompare(t, old, new, options); len(r.Warnings) != 1 || !strings.Contains(r.Warnings[0], "drift is unknown") {
		t.Errorf("without controls the warnings are %q", r.Warnings)
	}
	for _, run := range append(old, new...) {
		run.Results[0].Name = "Harness/control/backend=host/work=arithmetic"
	}
	expect(t, mustCompare(t, old, new, options), "fail: undecided slower")
}

func TestSickNodesAreNamedAndDoNotFailTheGate(t *testing.T) {
	f := simulated.Typical(1, 40, 1, 10)
	r := mustCompare(t,
		day(f, 0, 0, times(2, func(node, row int) bool { return node == 1 || node == 2 })),
		day(f, 1, 40, times(2, func(node, row int) bool { return node == 1 || node == 3 })), options)
	expect(t, r, "pass: same")
	var got []string
	for _, s := range r.Outliers {
		got = append(got, fmt.Sprintf("%s %s %.0f", s.Node, s.When, s.Ratio))
	}
	if want := "sim0001 all along 2, sim0002 before 2, sim0003 after 2"; strings.Join(got, ", ") != want {
		t.Errorf("the outliers are %q, want %q", got, want)
	}
}

func TestAChangeStandsOutAmongUnlikeNodes(t *testing.T) {
	f := simulated.Typical(1, 40, 1, 10)
	f.NodeNoise = 0.2
	r := mustCompare(t, day(f, 0, 0, healthy), day(f, 1, 40, times(1.25, func(node, row int) bool { return node == 7 })), options)
	if len(r.Outliers) != 1 || r.Outliers[0].Node.Name != "sim0007" || r.Outliers[0].When != InChange {
		t.Errorf("the outliers are %v, want sim0007 in its change", r.Outliers)
	}
}

func TestWhatIsNotATime(t *testing.T) {
	waiver, err := verdict.ParseRules("rules", "waive Simulated/case0 until 2999-01-01 known")
	if err != nil {
		t.Fatal(err)
	}
	ceiling, err := verdict.ParseRules("rules", "waive Simulated/case0 up to 20% until 2999-01-01 known")
	if err != nil {
		t.Fatal(err)
	}
	crash := func(run *record.Run) {
		run.Results[0] = record.Result{Name: simulated.Row(0), Unit: record.Seconds, Outcome: record.Crashed}
	}
	each := func(runs []*record.Run, change func(*record.Run)) {
		for _, run := range runs {
			change(run)
		}
	}
	exact := func(value float64) func(*record.Run) {
		return func(run *record.Run) { run.Results[0].Samples, run.Results[0].Exact = []float64{value}, true }
	}
	for name, test := range map[string]struct {
		alter func(old, new []*record.Run)
		rules verdict.Rules
		want  string
	}{
		"nothing":             {alter: func(old, new []*record.Run) {}, want: "pass: same same"},
		"a crash on one":      {alter: func(old, new []*record.Run) { crash(new[3]) }, want: "fail: broke same"},
		"a waived crash":      {alter: func(old, new []*record.Run) { crash(new[3]) }, rules: waiver, want: "pass: broke same"},
		"beyond a ceiling":    {alter: func(old, new []*record.Run) { crash(new[3]) }, rules: ceiling, want: "fail: broke same"},
		"a crash all along":   {alter: func(old, new []*record.Run) { crash(old[3]); crash(new[3]) }, want: "pass: same same"},
		"one hides no other":  {alter: func(old, new []*record.Run) { crash(old[3]); each(new, crash) }, want: "fail: broke same"},
		"fixed on all":        {alter: func(old, new []*record.Run) { each(old, crash) }, want: "pass: same fixed"},
		"a row gone":          {alter: func(old, new []*record.Run) { new[3].Results = new[3].Results[1:] }, want: "fail: missing same"},
		"every row gone":      {alter: func(old, new []*record.Run) { new[3].Results = nil }, want: "fail: missing missing"},
		"an unfinished node":  {alter: func(old, new []*record.Run) { new[3].Results, new[3].Partial = new[3].Results[1:], true }, want: "undecided: same same"},
		"a missing node":      {alter: func(old, new []*record.Run) { new[3].Node = "other" }, want: "undecided: same same"},
		"zero on both sides":  {alter: func(old, new []*record.Run) { each(old, exact(0)); each(new, exact(0)) }, want: "pass: same same"},
		"a count leaves zero": {alter: func(old, new []*record.Run) { each(old, exact(0)); each(new, exact(3)) }, want: "fail: slower same"},
		"a check broke": {alter: func(old, new []*record.Run) {
			each(append(old, new...), func(run *record.Run) { run.Findings = []record.Finding{{Name: "IPC/check", Status: record.Pass}} })
			new[3].Findings[0].Status = record.Fail
		}, want: "fail: same same"},
		"throughput rose": {alter: func(old, new []*record.Run) {
			each(old, exact(1))
			each(new, exact(2))
			each(append(old, new...), func(run *record.Run) { run.Results[0].HigherIsBetter = true })
		}, want: "pass: faster same"},
	} {
		t.Run(name, func(t *testing.T) {
			f := simulated.Typical(1, 10, 2, 10)
			old, new := day(f, 0, 0, healthy), day(f, 1, 10, healthy)
			test.alter(old, new)
			expect(t, mustCompare(t, old, new, verdict.Options{Threshold: 0.05, Rules: test.rules}), test.want)
		})
	}
}

func TestOneNodeIsOneSample(t *testing.T) {
	f := simulated.Typical(1, 1, 1, 50)
	expect(t, mustCompare(t, day(f, 0, 0, healthy), day(f, 1, 1, healthy), options), "undecided: undecided")

	// Eight devices of one node share its day, and so are no eight samples.
	f.Nodes = 8
	old, new := day(f, 0, 0, healthy), day(f, 1, 8, times(1.3, func(node, row int) bool { return true }))
	for i, run := range append(old, new...) {
		run.Node, run.Devices[0].Details = "n", map[string]string{"bus": fmt.Sprint(i % 8)}
	}
	expect(t, mustCompare(t, old, new, options), "undecided: undecided")
}

func TestSidesWithNoNodeInCommon(t *testing.T) {
	runs := day(simulated.Typical(1, 6, 1, 4), 0, 0, healthy)
	if _, err := Compare(runs[:3], runs[3:], options); err == nil {
		t.Error("no error")
	}
}

func TestANewRowThatCrashesOnSomeNodes(t *testing.T) {
	f := simulated.Typical(1, 6, 2, 10)
	old, new := day(f, 0, 0, healthy), day(f, 1, 6, healthy)
	for _, run := range old {
		run.Results = run.Results[:1]
	}
	new[5].Results[1] = record.Result{Name: simulated.Row(1), Unit: record.Seconds, Outcome: record.Crashed}
	r := mustCompare(t, old, new, options)
	if got := r.Rows[1].Reason; got != "on 1 of 6 nodes (sim0005): crashed" || !strings.Contains(strings.Join(r.Warnings, "\n"), got) {
		t.Errorf("the reason is %q, and the warnings are %q", got, r.Warnings)
	}
}
