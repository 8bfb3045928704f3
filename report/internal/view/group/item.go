package group

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/accelbench/accelbench/report/internal/page"
	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/internal/view"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/harness"
	"github.com/accelbench/accelbench/report/verdict"
)

// An Item is what became of one row or finding, as every report shows it. The unchanged ones show what sets a group apart.
type Item struct {
	verdict.Subject
	// Check is set for a finding. Unit is set for a row.
	Check bool
	Unit  string
	Change
	// Old and New are the values or the answers. Ratio is new over old, if the value Moved.
	Old, New page.Cell
	Ratio    float64
	// Reason is the analysis's own. Detail is the evidence that a sentence quotes, such as "2 µs → 5 µs" or a driver's error.
	Reason, Detail string
	// OldRun and NewRun hold the item, if that is known.
	OldRun, NewRun *record.Run
	// culprit is the device or pair of a node that explains the change, or "". Find sets it.
	culprit string
}

// A Change is what the items of a group have in common.
type Change struct {
	Verdict verdict.Verdict
	// What says what happened, as in "slower" or "now crashes". An item without it joins no group.
	What string
	// Symptom says what the driver does on a Bad side, as in "gives wrong answers".
	Symptom string
	// Fails is set if the change fails the gate. WasBad and Bad are set for a fault on the old and the new side.
	Fails, WasBad, Bad bool
	// Moved is set if a value changed. It may be Unconfirmed, or Gradual over several versions.
	Moved, Unconfirmed, Gradual bool
	// Waived is set if a rule keeps the change from failing the gate.
	Waived bool
	// Minor is set for a change that is only evidence, such as a count's. It comes after all others.
	Minor bool
	// Remark qualifies the change, as in "unconfirmed".
	Remark string
}

// ChangeOf returns the change that a judgement stands for, without its What.
func ChangeOf(j verdict.Judgement) Change {
	c := Change{Verdict: j.Verdict, Fails: j.Fails, Waived: j.Waiver != ""}
	if c.Waived {
		c.Remark = "waived: " + j.Waiver
	}
	return c
}

// Moved returns the item for a value that went from before to after.
func Moved(s verdict.Subject, unit string, c Change, ratio, before, after float64) Item {
	words := [2]string{"lower", "higher"}
	switch {
	case pool.IsTime(unit):
		words = [2]string{"faster", "slower"}
	case pool.IsBytes(unit):
		words = [2]string{"smaller", "larger"}
	}
	if c.What, c.Moved = words[0], true; ratio > 1 {
		c.What = words[1]
	} else if math.IsNaN(ratio) {
		c.What = "different"
	}
	if c.Unconfirmed {
		c.Remark = view.Join("; ", "unconfirmed", c.Remark)
	}
	old, new := view.ValueCell(before, unit), view.ValueCell(after, unit)
	return Item{Subject: s, Unit: unit, Change: c, Old: old, New: new, Ratio: ratio, Detail: old.Text + " → " + new.Text}
}

// inUnit names the unit in which a value moved, unless that is the usual time. A program's metric is named after its unit.
func (i Item) inUnit() string {
	if !i.Moved || i.Unit == record.Seconds || record.Key(i.Name, "metric") != "" {
		return ""
	}
	return "in " + i.Unit
}

// PlainUnit is like inUnit, but has ordinary words for accelbench's own units.
func (i Item) PlainUnit() string {
	return cmp.Or(map[string]string{
		harness.Mean: "on average", "text-bytes": "in size", "binary-bytes": "in size", "resident-bytes": "in memory", "peak-bytes": "in memory",
	}[i.Unit], i.inUnit())
}

// OfRow returns the item for a row whose value moved, or looks as if it had.
func OfRow(row *verdict.Row) Item {
	c := ChangeOf(row.Judgement)
	c.Unconfirmed, c.Minor = row.Verdict == verdict.Undecided, row.Advisory
	item := Moved(row.Subject, row.Unit, c, row.Ratio, row.Old.Median, row.New.Median)
	item.OldRun, item.NewRun = row.Old.Run, row.New.Run
	return item
}

// OfOutcome returns the item for a row whose value did not move. It is in no group unless it broke, was fixed, came or went, or has a fault.
func OfOutcome(row *verdict.Row) Item {
	outcome := func(m verdict.Measurement) page.Cell { return page.TextCell(cmp.Or(string(m.Outcome), "absent")) }
	item := Item{
		Subject: row.Subject, Unit: row.Unit, Change: ChangeOf(row.Judgement), Old: outcome(row.Old), New: outcome(row.New),
		Reason: cmp.Or(row.New.Reason, row.Old.Reason), Detail: row.New.Reason, OldRun: row.Old.Run, NewRun: row.New.Run,
	}
	item.WasBad, item.Bad = row.Old.Outcome.Bad(), row.New.Outcome.Bad()
	item.What, item.Symptom = item.happening(row.New.Outcome), symptom(row.New.Outcome, record.Finding{})
	return item
}

// OfFinding returns the item for a compared finding.
func OfFinding(f *verdict.Finding) Item {
	item := Item{
		Subject: f.Subject, Check: true, Change: ChangeOf(f.Judgement), Reason: f.Reason, OldRun: f.Old.Run, NewRun: f.New.Run,
		Old: page.TextCell(view.AnswerText(f.Old)), New: page.TextCell(view.AnswerText(f.New)),
	}
	item.WasBad, item.Bad = f.Old.Bad(), f.New.Bad()
	news := f.New.Finding
	if f.Verdict == verdict.Broke {
		news.Failed = view.Filter(news.Failed, func(now record.FailedItem) bool {
			return !slices.ContainsFunc(f.Old.Failed, func(before record.FailedItem) bool { return before.Name == now.Name })
		})
	}
	item.What, item.Symptom = item.happening(f.New.Fault), symptom(f.New.Fault, news)
	switch {
	case f.Verdict == verdict.Changed && f.New.Content != nil && f.Reason != "":
		item.What, item.Detail = "gives other output", f.Reason
	case f.Verdict == verdict.Broke && f.New.Content != nil:
		item.What, item.Symptom, item.Detail = item.happening(record.Wrong), wrongAnswers, f.Reason
	case f.Verdict == verdict.Changed && f.Reason != "" && len(f.New.Objects) > 0:
		item.What = "gives other bits"
	case f.Verdict == verdict.Changed:
		item.What, item.Detail = "gives another answer", item.Old.Text+" → "+item.New.Text
	case f.Verdict == verdict.Broke || f.Verdict == verdict.Missing:
		item.Detail = cmp.Or(f.Reason, f.New.Value)
	case f.New.Bad():
		item.Detail = cmp.Or(f.New.Value, f.New.Detail)
	}
	return item
}

// OfFault returns the item for a benchmark that has a fault, where nothing is compared.
func OfFault(name string, o record.Outcome, reason string) Item {
	return Item{Subject: verdict.Subject{Name: name}, Change: Change{Verdict: verdict.Broke, What: Fault(o), Symptom: symptom(o, record.Finding{})}, Detail: reason}
}

// OfFailed is like OfFault, for a check that failed or had this fault.
func OfFailed(f record.Finding, fault record.Outcome) Item {
	item := OfFault(f.Name, fault, cmp.Or(f.Value, f.Detail))
	item.Check, item.Symptom = true, symptom(fault, f)
	return item
}

// symptom says what a driver does that has this outcome, or else this failed finding. It is empty if there is neither.
func symptom(o record.Outcome, f record.Finding) string {
	wrong := slices.ContainsFunc(f.Failed, func(item record.FailedItem) bool { return strings.HasPrefix(item.Reason, wrongResult) })
	switch {
	case o == record.Wrong, wrong, f.Value == wrongResult:
		return wrongAnswers
	case o.Bad():
		return Fault(o)
	case f.Status != record.Fail:
		return ""
	case harness.IsLoad(f.Name), len(f.Failed) > 0:
		return "fails"
	}
	return "misbehaves"
}

// A check words an output that differs from its reference as wrongResult, and a report as wrongAnswers.
const wrongResult, wrongAnswers = "wrong result", "gives wrong answers"

// Fault says what a benchmark or check with this outcome does, as in "crashes".
func Fault(o record.Outcome) string {
	return cmp.Or(map[record.Outcome]string{record.Wrong: "gives a wrong result", record.Crashed: "crashes", record.Timeout: "times out"}[o], "fails")
}

func (c Change) happening(o record.Outcome) string {
	fault := Fault(o)
	switch v := c.Verdict; {
	case v == verdict.Broke && c.WasBad:
		return fault + " in a new way"
	case v == verdict.Broke:
		return "now " + fault
	case v == verdict.Missing:
		return "no longer runs"
	case v == verdict.Fixed && c.Bad:
		return "is partly mended"
	case v == verdict.Fixed:
		return "now works"
	case v == verdict.New && c.Bad:
		return "is new, and " + fault
	case v == verdict.New:
		return "is new"
	case c.Bad && c.WasBad:
		return "still " + fault
	case c.Bad:
		return fault
	}
	return ""
}

// WorstFirst orders items by their verdict, and then by the size of their change.
func WorstFirst(a, b Item) int { return cmp.Or(cmp.Compare(a.rank(), b.rank()), largestFirst(a, b)) }
