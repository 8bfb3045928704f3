package compare

import (
	"cmp"
	"encoding/json"

	"github.com/accelbench/accelbench/report/internal/page"
	"github.com/accelbench/accelbench/report/internal/view"
	"github.com/accelbench/accelbench/report/internal/view/group"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/verdict"
)

// JSON is the form in which scripts read a comparison.
type JSON struct {
	Verdict verdict.Gate `json:"verdict"`
	Reason  string       `json:"reason,omitempty"`
	Advice  string       `json:"advice,omitempty"`
	// These two are in percent, as --threshold is.
	Threshold     float64          `json:"threshold"`
	Drift         view.Nullable    `json:"drift"`
	Method        verdict.Method   `json:"method"`
	SameLibraries bool             `json:"same_libraries"`
	Unresolved    []string         `json:"unresolved"`
	Groups        []groupJSON      `json:"groups"`
	Unconfirmed   []groupJSON      `json:"unconfirmed_groups"`
	Results       []RowJSON        `json:"results"`
	Findings      []findingJSON    `json:"findings"`
	Controls      []controlJSON    `json:"controls"`
	Differences   []DifferenceJSON `json:"differences"`
	Limits        []DifferenceJSON `json:"limits,omitempty"`
	Warnings      []string         `json:"warnings,omitempty"`
}

type groupJSON struct {
	Title   string          `json:"title"`
	Verdict verdict.Verdict `json:"verdict"`
	Fails   bool            `json:"fails"`
	Names   []string        `json:"names"`
}

func (v *View) groupsJSON(wanted func(group.Group) bool) []groupJSON {
	return view.Map(view.Filter(v.Groups, wanted), func(g group.Group) groupJSON { return groupJSON{g.Title, g.Verdict, g.Fails, g.Names()} })
}

type judgementJSON struct {
	Verdict verdict.Verdict `json:"verdict"`
	Reason  string          `json:"reason,omitempty"`
	Fails   bool            `json:"fails"`
	Waiver  string          `json:"waiver,omitempty"`
}

type RowJSON struct {
	view.SubjectJSON
	Unit string `json:"unit"`
	judgementJSON
	Ratio      view.Nullable `json:"ratio"`
	Low        view.Nullable `json:"low"`
	High       view.Nullable `json:"high"`
	Old        view.Nullable `json:"old"`
	New        view.Nullable `json:"new"`
	OldSamples int           `json:"old_samples"`
	NewSamples int           `json:"new_samples"`
	Suspect    bool          `json:"suspect,omitempty"`
	NoWorse    bool          `json:"no_worse,omitempty"`
}

type findingJSON struct {
	view.SubjectJSON
	judgementJSON
	Old       string        `json:"old"`
	New       string        `json:"new"`
	OldStatus record.Status `json:"old_status,omitempty"`
	NewStatus record.Status `json:"new_status,omitempty"`
	ULPs      []int         `json:"ulp_histogram,omitempty"`
}

type controlJSON struct {
	Name  string        `json:"name"`
	Unit  string        `json:"unit"`
	Ratio view.Nullable `json:"ratio"`
}

type DifferenceJSON struct {
	What string `json:"what"`
	Old  string `json:"old"`
	New  string `json:"new"`
}

func (v *View) encode(encoder *json.Encoder) error { return encoder.Encode(v.Data()) }

func (v *View) Data() JSON {
	// Rounding to single precision makes 100 × 0.07 print as 7.
	inPercent := func(fraction float64) float64 { return float64(float32(100 * fraction)) }
	return JSON{
		Verdict: v.Verdict, Reason: v.Reason, Advice: v.Advice, Method: v.Method, SameLibraries: v.SameLibraries, Warnings: v.Warnings,
		Threshold: inPercent(v.Threshold), Drift: view.Nullable(100 * v.Drift),
		Unresolved: append([]string{}, view.Distinct(view.Map(v.Unresolved, func(row verdict.Row) string { return row.Name }))...),
		Groups:     v.groupsJSON(isChange), Unconfirmed: v.groupsJSON(isUnconfirmed),
		Results: view.Map(v.Rows, func(row verdict.Row) RowJSON {
			return RowJSON{
				view.SubjectJSON(row.Subject), row.Unit, judgementJSON(row.Judgement),
				view.Nullable(row.Ratio), view.Nullable(row.Low), view.Nullable(row.High),
				view.Nullable(row.Old.Median), view.Nullable(row.New.Median), len(row.Old.Samples), len(row.New.Samples), row.Suspect, row.NoWorse,
			}
		}),
		Findings: view.Map(v.Findings, func(f verdict.Finding) findingJSON {
			return findingJSON{view.SubjectJSON(f.Subject), judgementJSON(f.Judgement), f.Old.Value, f.New.Value, f.Old.Status, f.New.Status, f.ULPs}
		}),
		Controls:    view.Map(v.Controls, func(row verdict.Row) controlJSON { return controlJSON{row.Name, row.Unit, view.Nullable(row.Ratio)} }),
		Differences: view.Map(v.Differences, func(d verdict.Difference) DifferenceJSON { return DifferenceJSON(d) }),
		Limits:      view.Map(v.limitChanges(), func(d verdict.Difference) DifferenceJSON { return DifferenceJSON(d) }),
	}
}

// CSVTable holds the rows, and then the findings, which have no unit.
func (v *View) CSVTable() *page.Table {
	t := page.NewTable("name", "unit", "verdict", "ratio", "low", "high", "old", "new", "package", "driver", "device", "reason", "waiver")
	number := func(value float64) page.Cell { return page.NumberCell(value, "") }
	add := func(s verdict.Subject, unit string, j verdict.Judgement, ratio, low, high, old, new page.Cell) {
		t.Add(page.TextCell(s.Name), page.TextCell(unit), page.TextCell(string(j.Verdict)), ratio, low, high, old, new,
			page.TextCell(s.Package), page.TextCell(s.Driver), page.TextCell(s.Device), page.TextCell(j.Reason), page.TextCell(j.Waiver))
	}
	for _, row := range v.Rows {
		add(row.Subject, row.Unit, row.Judgement, number(row.Ratio), number(row.Low), number(row.High), number(row.Old.Median), number(row.New.Median))
	}
	for _, f := range v.Findings {
		add(f.Subject, "", f.Judgement, page.Cell{}, page.Cell{}, page.Cell{}, page.TextCell(view.AnswerText(f.Old)), page.TextCell(view.AnswerText(f.New)))
	}
	return t
}

// TestCases returns the JUnit cases. The gate itself is one of them, so that an undecided gate does not look like a pass.
func (v *View) TestCases() []page.TestCase {
	gate := page.TestCase{Class: "gate", Name: "enough was decided"}
	if v.Verdict == verdict.Inconclusive {
		gate.Failure = "undecided: " + v.Reason
	}
	var cases []page.TestCase
	if v.Verdict != verdict.Fail {
		cases = append(cases, gate)
	}
	add := func(class, name string, j verdict.Judgement, passes bool, describe func() string) {
		c := page.TestCase{Class: class, Name: name}
		switch {
		case j.Fails:
			c.Failure = string(j.Verdict) + ": " + describe()
		case j.Waiver != "":
			c.Skipped = string(j.Verdict) + ", " + judgementNote(j)
		case !passes || j.Verdict == verdict.Undecided || j.Verdict == verdict.Changed:
			c.Skipped = string(j.Verdict) + ": " + describe()
		}
		cases = append(cases, c)
	}
	for i := range v.Rows {
		row := &v.Rows[i]
		add(cmp.Or(row.Package, "results"), view.SubjectText(row.Subject)+" "+row.Unit, row.Judgement,
			row.New.Outcome == record.OK, func() string { return describeRow(row) })
	}
	for i := range v.Findings {
		f := &v.Findings[i]
		add("findings", view.SubjectText(f.Subject), f.Judgement, !f.New.Bad(), func() string { return describeFinding(f) })
	}
	return cases
}
