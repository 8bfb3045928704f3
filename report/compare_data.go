package report

import (
	"cmp"
	"encoding/json"

	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/verdict"
)

type comparisonJSON struct {
	Verdict verdict.Gate `json:"verdict"`
	Reason  string       `json:"reason,omitempty"`
	// These three are in percent, as --threshold is.
	Threshold     float64               `json:"threshold"`
	Vouched       float64               `json:"vouched_threshold,omitempty"`
	Drift         nullable              `json:"drift"`
	Method        verdict.Method        `json:"method"`
	SameLibraries bool                  `json:"same_libraries"`
	Results       []comparedRowJSON     `json:"results"`
	Findings      []comparedFindingJSON `json:"findings"`
	Controls      []controlJSON         `json:"controls"`
	Differences   []differenceJSON      `json:"differences"`
	Warnings      []string              `json:"warnings,omitempty"`
}

type subjectJSON struct {
	Name    string `json:"name"`
	Package string `json:"package,omitempty"`
	Driver  string `json:"driver,omitempty"`
	Device  string `json:"device,omitempty"`
}

type judgementJSON struct {
	Verdict verdict.Verdict `json:"verdict"`
	Reason  string          `json:"reason,omitempty"`
	Fails   bool            `json:"fails"`
	Waiver  string          `json:"waiver,omitempty"`
}

type comparedRowJSON struct {
	subjectJSON
	Unit string `json:"unit"`
	judgementJSON
	Ratio      nullable `json:"ratio"`
	Low        nullable `json:"low"`
	High       nullable `json:"high"`
	Old        nullable `json:"old"`
	New        nullable `json:"new"`
	OldSamples int      `json:"old_samples"`
	NewSamples int      `json:"new_samples"`
}

type comparedFindingJSON struct {
	subjectJSON
	judgementJSON
	Old       string        `json:"old"`
	New       string        `json:"new"`
	OldStatus record.Status `json:"old_status,omitempty"`
	NewStatus record.Status `json:"new_status,omitempty"`
	ULPs      []int         `json:"ulp_histogram,omitempty"`
}

type controlJSON struct {
	Name  string   `json:"name"`
	Unit  string   `json:"unit"`
	Ratio nullable `json:"ratio"`
}

type differenceJSON struct {
	What string `json:"what"`
	Old  string `json:"old"`
	New  string `json:"new"`
}

func (v *comparisonView) encode(encoder *json.Encoder) error { return encoder.Encode(v.data()) }

func (v *comparisonView) data() comparisonJSON {
	// Rounding to single precision makes 100 × 0.07 print as 7.
	inPercent := func(fraction float64) float64 { return float64(float32(100 * fraction)) }
	out := comparisonJSON{
		Verdict: v.Verdict, Reason: v.Reason, Method: v.Method, SameLibraries: v.SameLibraries, Warnings: v.Warnings,
		Threshold: inPercent(v.Threshold), Vouched: inPercent(v.Vouched), Drift: nullable(100 * v.Drift),
		Results: make([]comparedRowJSON, 0, len(v.Rows)), Findings: []comparedFindingJSON{},
		Controls: []controlJSON{}, Differences: []differenceJSON{},
	}
	for _, row := range v.Rows {
		out.Results = append(out.Results, comparedRowJSON{
			subjectJSON(row.Subject), row.Unit, judgementJSON(row.Judgement),
			nullable(row.Ratio), nullable(row.Low), nullable(row.High),
			nullable(row.Old.Median), nullable(row.New.Median), len(row.Old.Samples), len(row.New.Samples),
		})
	}
	for _, f := range v.Findings {
		out.Findings = append(out.Findings, comparedFindingJSON{
			subjectJSON(f.Subject), judgementJSON(f.Judgement), f.Old.Value, f.New.Value, f.Old.Status, f.New.Status, f.ULPs,
		})
	}
	for _, row := range v.Controls {
		out.Controls = append(out.Controls, controlJSON{row.Name, row.Unit, nullable(row.Ratio)})
	}
	for _, d := range v.Differences {
		out.Differences = append(out.Differences, differenceJSON(d))
	}
	return out
}

// csvTable holds the rows, and then the findings, which have no unit.
func (v *comparisonView) csvTable() *table {
	t := newTable("name", "unit", "verdict", "ratio", "low", "high", "old", "new", "package", "driver", "device", "reason", "waiver")
	number := func(value float64) cell { return numberCell(value, "") }
	add := func(s verdict.Subject, unit string, j verdict.Judgement, ratio, low, high, old, new cell) {
		t.add(textCell(s.Name), textCell(unit), textCell(string(j.Verdict)), ratio, low, high, old, new,
			textCell(s.Package), textCell(s.Driver), textCell(s.Device), textCell(j.Reason), textCell(j.Waiver))
	}
	for _, row := range v.Rows {
		add(row.Subject, row.Unit, row.Judgement, number(row.Ratio), number(row.Low), number(row.High), number(row.Old.Median), number(row.New.Median))
	}
	for _, f := range v.Findings {
		add(f.Subject, "", f.Judgement, cell{}, cell{}, cell{}, textCell(answerText(f.Old)), textCell(answerText(f.New)))
	}
	return t
}

// testCases starts with the gate itself, so that an undecided gate never shows as all green.
func (v *comparisonView) testCases() []testCase {
	gate := testCase{class: "gate", name: "enough was decided"}
	if v.Verdict == verdict.Inconclusive {
		gate.failure = "undecided: " + v.Reason
	}
	var cases []testCase
	if v.Verdict != verdict.Fail {
		cases = append(cases, gate)
	}
	add := func(class, name string, j verdict.Judgement, passes bool, describe func() string) {
		c := testCase{class: class, name: name}
		switch {
		case j.Fails:
			c.failure = string(j.Verdict) + ": " + describe()
		case j.Waiver != "":
			c.skipped = string(j.Verdict) + ", " + judgementNote(j)
		case !passes || j.Verdict == verdict.Undecided || j.Verdict == verdict.Changed:
			c.skipped = string(j.Verdict) + ": " + describe()
		}
		cases = append(cases, c)
	}
	for i := range v.Rows {
		row := &v.Rows[i]
		add(cmp.Or(row.Package, "results"), subjectText(row.Subject)+" "+row.Unit, row.Judgement,
			row.New.Outcome == record.OK, func() string { return describeRow(row) })
	}
	for i := range v.Findings {
		f := &v.Findings[i]
		add("findings", subjectText(f.Subject), f.Judgement, !f.New.Bad(), func() string { return describeFinding(f) })
	}
	return cases
}
