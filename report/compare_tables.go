package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/verdict"
)

const (
	// mostQuietRows is how many new or undecided rows are printed. Changes are never cut.
	mostQuietRows = 10
	// mostPageRows keeps the page's full table within what a browser sorts at once.
	mostPageRows = 5000
)

func (v *comparisonView) addTables(r *Report) {
	r.add("Regressions", v.rowTable(v.rowsThat(verdict.Broke, verdict.Missing, verdict.Slower)))
	r.add("Behaviour", findingTable(slices.DeleteFunc(slices.Clone(v.findings), func(f *verdict.Finding) bool {
		quiet := f.Verdict == verdict.Same || f.Verdict == verdict.New
		return quiet && !f.New.Bad()
	})))
	r.add("Improvements", v.rowTable(v.rowsThat(verdict.Fixed, verdict.Faster)))

	var faults, undecided, added []*verdict.Row
	for _, row := range v.rowsThat(verdict.Undecided, verdict.New) {
		switch {
		case row.New.Outcome.Bad(), row.Old.Outcome.Bad():
			faults = append(faults, row)
		case row.Verdict == verdict.New:
			added = append(added, row)
		default:
			undecided = append(undecided, row)
		}
	}
	r.add("Faults that do not fail the gate", v.rowTable(faults))
	r.add("Undecided", v.firstRows(undecided, mostQuietRows)...)
	r.add("New", v.firstRows(added, mostQuietRows)...)
	r.addDetail("All rows", v.firstRows(v.rows, mostPageRows)...)
	r.addDetail("All findings", findingTable(v.findings))
}

func (v *comparisonView) firstRows(rows []*verdict.Row, most int) []block {
	if len(rows) <= most {
		return []block{v.rowTable(rows)}
	}
	return []block{v.rowTable(rows[:most]), paragraph(fmt.Sprintf("And %d more; --format csv lists every row.", len(rows)-most))}
}

func (v *comparisonView) rowTable(rows []*verdict.Row) *table {
	packages := slices.ContainsFunc(v.rows, func(row *verdict.Row) bool { return row.Package != v.rows[0].Package })
	notes := slices.ContainsFunc(rows, func(row *verdict.Row) bool { return v.rowNote(row) != "" })
	t := newTable("benchmark", "unit", "old", "new", "change", "95% interval", "verdict")
	if packages {
		t.columns = slices.Insert(t.columns, 0, "package")
	}
	if notes {
		t.columns = append(t.columns, "note")
	}
	for _, row := range rows {
		cells := append(changeCells(row), intervalOfRatio(row), verdictCell(row.Judgement))
		if packages {
			cells = slices.Insert(cells, 0, textCell(row.Package))
		}
		if notes {
			cells = append(cells, textCell(v.rowNote(row)))
		}
		t.add(cells...)
	}
	return t
}

func changeCells(row *verdict.Row) []cell {
	return []cell{
		textCell(subjectText(row.Subject)), textCell(row.Unit),
		valueCell(row.Old.Median, row.Unit), valueCell(row.New.Median, row.Unit),
		numberCell(row.Ratio, changeText(row.Ratio)),
	}
}

func intervalOfRatio(row *verdict.Row) cell {
	switch {
	case math.IsNaN(row.Low):
		return numberCell(row.Low, absent)
	case row.Exact && row.Low == row.High:
		return numberCell(row.Low, "exact")
	}
	return numberCell(row.Low, changeText(row.Low)+" to "+changeText(row.High))
}

func (v *comparisonView) rowNote(row *verdict.Row) string {
	if row.Threshold == v.Threshold {
		return judgementNote(row.Judgement)
	}
	return strings.TrimPrefix(judgementNote(row.Judgement)+"; threshold "+thresholdText(row.Threshold), "; ")
}

func judgementNote(j verdict.Judgement) string {
	if j.Waiver == "" {
		return j.Reason
	}
	return strings.TrimSuffix("waived: "+j.Waiver+"; "+j.Reason, "; ")
}

func verdictCell(j verdict.Judgement) cell {
	c := textCell(string(j.Verdict))
	switch {
	case j.Fails:
		return c.toned(toneBad)
	case j.Verdict == verdict.Faster || j.Verdict == verdict.Fixed:
		return c.toned(toneGood)
	case j.Verdict == verdict.Same || j.Verdict == verdict.New:
		return c.toned(toneMuted)
	}
	return c.toned(toneWarn)
}

func findingTable(findings []*verdict.Finding) *table {
	t := newTable("finding", "verdict", "old", "new", "note")
	for _, f := range findings {
		note := judgementNote(f.Judgement)
		if f.Old.Status == record.Fail && f.New.Status == record.Fail {
			note = strings.TrimSuffix("fails on both sides; "+note, "; ")
		}
		t.add(textCell(subjectText(f.Subject)), verdictCell(f.Judgement), textCell(answerText(f.Old)), textCell(answerText(f.New)), textCell(note))
	}
	return t
}

func (v *comparisonView) differenceTable() *table {
	t := newTable("what", "old", "new")
	for _, d := range v.Differences {
		t.add(textCell(d.What), textCell(cmp.Or(d.Old, absent)), textCell(cmp.Or(d.New, absent)))
	}
	return t
}

func (v *comparisonView) controlTable() *table {
	t := newTable("control", "unit", "old", "new", "change")
	for i := range v.Controls {
		t.add(changeCells(&v.Controls[i])...)
	}
	return t
}
