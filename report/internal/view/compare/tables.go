package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/accelbench/accelbench/report/internal/page"
	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/internal/view"
	"github.com/accelbench/accelbench/report/internal/view/group"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/verdict"
)

const (
	// maxMinorRows limits the new and the undecided rows that are printed. Every changed row is printed.
	maxMinorRows = 10
	// MaxPageRows limits the tables of the HTML page to what a browser can sort quickly.
	MaxPageRows = 5000
)

// AddTables adds the tables of rows and findings, the most serious first.
func (v *View) AddTables(doc *page.Document) {
	minor := func(row *verdict.Row) bool {
		return (row.Verdict == verdict.Undecided || row.Verdict == verdict.New) && !row.Old.Outcome.Bad() && !row.New.Outcome.Bad()
	}
	doc.Add("Benchmarks that changed or have a fault", v.rowTable(view.Filter(v.SortedRows, func(row *verdict.Row) bool { return !minor(row) && row.Verdict != verdict.Same })))
	doc.Add("Checks that changed or fail", findingTable(view.Filter(v.sortedFindings, func(f *verdict.Finding) bool {
		return f.Verdict != verdict.Same && f.Verdict != verdict.New || f.New.Bad()
	})))
	for _, rows := range pool.GroupBy(view.Filter(v.SortedRows, minor), func(row *verdict.Row) verdict.Verdict { return row.Verdict }) {
		doc.Add("Benchmarks that are "+string(rows[0].Verdict), v.firstRows(rows, maxMinorRows)...)
	}
}

// AddFamilies adds a section for each family, with its pictures and all its rows and findings.
func (v *View) AddFamilies(doc *page.Document) {
	rows := view.ByFamily(v.SortedRows, func(row *verdict.Row) string { return row.Name })
	findings := view.ByFamily(v.sortedFindings, func(f *verdict.Finding) string { return f.Name })
	changes := view.ByFamily(v.Changes(func(g group.Group) bool { return isChange(g) && !g.Minor }), func(i group.Item) string { return i.Name })
	for _, family := range pool.Keys(rows, findings) {
		doc.AddDetail(view.Join(": ", family, group.Count(changes[family])),
			slices.Concat(v.pictures(family, rows[family], findings[family]), v.firstRows(rows[family], MaxPageRows), []page.Block{findingTable(findings[family])})...)
	}
}

func (v *View) firstRows(rows []*verdict.Row, limit int) []page.Block {
	if len(rows) <= limit {
		return []page.Block{v.rowTable(rows)}
	}
	return []page.Block{v.rowTable(rows[:limit]), page.Paragraph(fmt.Sprintf("And %d more; --format csv lists every row.", len(rows)-limit))}
}

func (v *View) rowTable(rows []*verdict.Row) *page.Table {
	t := page.NewTable("package", "benchmark", "unit", "old", "new", "change", "95% interval", "verdict", "note")
	for _, row := range rows {
		var pkg page.Cell
		if v.ManyPackages {
			pkg = page.TextCell(row.Package)
		}
		t.Add(pkg, page.TextCell(view.SubjectText(row.Subject)), page.TextCell(row.Unit), view.ValueCell(row.Old.Median, row.Unit), view.ValueCell(row.New.Median, row.Unit),
			page.NumberCell(row.Ratio, view.ChangeText(row.Ratio)), IntervalOfRatio(row), view.VerdictCell(row.Judgement), page.TextCell(v.rowNote(row)))
	}
	return t.WithoutBlankColumns()
}

func IntervalOfRatio(row *verdict.Row) page.Cell {
	switch {
	case math.IsNaN(row.Low):
		return page.NumberCell(row.Low, view.Absent)
	case row.Exact && row.Low == row.High:
		return page.NumberCell(row.Low, "exact")
	}
	return page.NumberCell(row.Low, view.ChangeText(row.Low)+" to "+view.ChangeText(row.High))
}

func (v *View) rowNote(row *verdict.Row) string {
	if row.Threshold == v.Threshold {
		return judgementNote(row.Judgement)
	}
	return view.Join("; ", judgementNote(row.Judgement), "threshold "+view.ThresholdText(row.Threshold))
}

func judgementNote(j verdict.Judgement) string {
	if j.Waiver == "" {
		return j.Reason
	}
	return view.Join("; ", "waived: "+j.Waiver, j.Reason)
}

func findingTable(findings []*verdict.Finding) *page.Table {
	t := page.NewTable("finding", "verdict", "old", "new", "note")
	for _, f := range findings {
		note := judgementNote(f.Judgement)
		if f.Old.Status == record.Fail && f.New.Status == record.Fail {
			note = view.Join("; ", "fails on both sides", note)
		}
		t.Add(page.TextCell(view.SubjectText(f.Subject)), view.VerdictCell(f.Judgement), page.TextCell(view.AnswerText(f.Old)), page.TextCell(view.AnswerText(f.New)), page.TextCell(note))
	}
	return t
}

func differenceTable(differences []verdict.Difference) *page.Table {
	t := page.NewTable("what", "old", "new")
	for _, d := range differences {
		t.Add(page.TextCell(d.What), page.TextCell(cmp.Or(d.Old, view.Absent)), page.TextCell(cmp.Or(d.New, view.Absent)))
	}
	return t
}
