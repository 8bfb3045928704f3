package verdict

import (
	"fmt"
	"math"
	"slices"
)

// settle decides whether a verdict fails the gate.
func (c *comparer) settle(j *Judgement, name string) {
	if j.Verdict == Slower || j.Verdict == Broke || j.Verdict == Missing || j.Verdict == Changed {
		j.Waiver = c.Rules.waiver(name, c.Now)
		j.Fails = j.Waiver == "" && (j.Verdict != Changed || c.FailOnChanged)
	}
}

// A tally counts the rows, or the findings, that both sides were asked about.
type tally struct {
	compared, undecided int
	fails               bool
}

func (t *tally) add(j Judgement) {
	if j.Verdict != New {
		t.compared++
	}
	if j.Verdict == Undecided {
		t.undecided++
	}
	t.fails = t.fails || j.Fails
}

func (t tally) mostlyUndecided() bool { return 2*t.undecided > t.compared }

// decide gives the overall answer.
func (c *comparer) decide(result *Comparison) {
	var rows, findings tally
	for i := range result.Rows {
		rows.add(result.Rows[i].Judgement)
	}
	for i := range result.Findings {
		findings.add(result.Findings[i].Judgement)
	}
	if rows.mostlyUndecided() {
		result.Vouched = vouched(result.Rows)
	}
	result.Verdict = Inconclusive
	switch undecided := rows.undecided + findings.undecided; {
	case rows.fails || findings.fails:
		result.Verdict = Fail
	case c.new.partial():
		result.Reason = "the new side is partial"
	case c.old.partial():
		result.Reason = "the old side is partial"
	case rows.mostlyUndecided():
		result.Reason = fmt.Sprintf("only %d of %d rows could be decided", rows.compared-rows.undecided, rows.compared)
	case rows.compared+findings.compared == 0:
		result.Reason = "nothing was measured or checked on both sides"
	case rows.compared == 0 && findings.mostlyUndecided():
		result.Reason = fmt.Sprintf("only %d of %d findings could be decided", findings.compared-findings.undecided, findings.compared)
	case c.Strict && undecided > 0:
		result.Reason = fmt.Sprintf("a strict gate allows nothing undecided, and has %d", undecided)
	default:
		result.Verdict = Pass
	}
}

// vouched returns the smallest threshold that holds the intervals of half the rows, or 0.
func vouched(rows []Row) float64 {
	var reaches []float64
	for i := range rows {
		switch reach := rows[i].reach(); {
		case rows[i].Verdict == New:
		case !math.IsNaN(reach):
			reaches = append(reaches, reach)
		case rows[i].Verdict == Undecided:
			reaches = append(reaches, math.Inf(1))
		default:
			reaches = append(reaches, 0)
		}
	}
	slices.Sort(reaches)
	if reach := reaches[(len(reaches)-1)/2]; !math.IsInf(reach, 0) {
		return wholePercent(reach) / 100
	}
	return 0
}
