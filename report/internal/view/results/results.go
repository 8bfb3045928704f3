// Package results builds the report of "accelbench report" and "accelbench run":
// what was measured and found, with no verdict. It chooses pictures from the keys
// in the rows' names and from the trade-offs that the cases declare.
package results

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/accelbench/accelbench/report/internal/chart"
	"github.com/accelbench/accelbench/report/internal/page"
	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/internal/view"
	"github.com/accelbench/accelbench/report/internal/view/node"
	"github.com/accelbench/accelbench/report/record"
)

// New reports what runs measured and found. Runs of one driver and device pool their samples.
func New(runs []*record.Run) *page.Document {
	v := resultsView{Summary: pool.Summarize(runs), runs: runs}
	v.benchmarkRows = view.Filter(v.Rows, func(r *pool.Row) bool { return !r.OfCheck })
	v.manyPackages = len(pool.GroupBy(v.Rows, func(r *pool.Row) string { return r.Package })) > 1
	doc := &page.Document{JSON: v.encode, CSV: v.csvTable}
	doc.Title, doc.Tone = v.headline()
	v.addSummary(doc)
	for _, n := range v.nodes() {
		doc.Add(view.Join(": ", "The node", v.sourceTitle(n.Source)), n.Blocks()...)
	}
	v.addPictures(doc)
	doc.AddDetail("Logs of the faults", v.logs()...)
	v.addFindings(doc)
	for _, c := range v.choices() {
		doc.Add(c.title(), c.rowTable())
	}
	for _, source := range v.Sources {
		doc.Add(view.Join(": ", "Results", v.sourceTitle(source)), v.resultTable(source))
	}
	doc.Add("Bandwidth of copies", v.bandwidthTable())
	doc.Add("When specializing pays", v.breakEvenBlocks()...)
	doc.Add("The price of determinism", v.determinismBlocks()...)
	v.addEnvironment(doc)
	return doc
}

type resultsView struct {
	*pool.Summary
	// benchmarkRows are those that are counted and drawn.
	benchmarkRows []*pool.Row
	runs          pool.Runs
	manyPackages  bool
}

// nodes returns a view of each source that spans several devices.
func (v resultsView) nodes() []*node.View {
	return view.Filter(view.Map(v.Sources, node.New), func(n *node.View) bool { return n != nil })
}

// benchmarks returns one row for each benchmark, however many units it has.
func benchmarks(rows []*pool.Row) []*pool.Row {
	type key struct {
		source    *pool.Source
		pkg, name string
	}
	return view.Map(pool.GroupBy(rows, func(r *pool.Row) key { return key{r.Source, r.Package, r.Name} }),
		func(units []*pool.Row) *pool.Row { return units[max(0, slices.IndexFunc(units, isFault))] })
}

func isFault(r *pool.Row) bool { return r.Outcome.Bad() }

func tallyOutcomes(rows []*pool.Row) string {
	return view.Tally(benchmarks(rows), func(r *pool.Row) string { return string(r.Outcome) })
}

func (v resultsView) headline() (string, page.Tone) {
	var parts []string
	if rows := v.benchmarkRows; len(rows) > 0 {
		parts = append(parts, view.Plural(len(benchmarks(rows)), "benchmark")+": "+tallyOutcomes(rows))
	}
	if len(v.Findings) > 0 {
		parts = append(parts, view.Plural(len(v.Findings), "check")+": "+view.Tally(v.Findings, func(f *pool.Finding) string {
			if f.Status == record.Info {
				return "with no right answer"
			}
			return findingWord(f.Finding)
		}))
	}
	title, tone := strings.Join(parts, "; "), page.Tone("")
	if title == "" {
		title, tone = "Nothing was measured", page.Warn
	}
	if v.runs.Partial() {
		title, tone = "Partial results. "+title, page.Warn
	}
	if slices.ContainsFunc(v.Rows, isFault) || slices.ContainsFunc(v.Findings, isFailed) {
		tone = page.Bad
	}
	return title, tone
}

func (v resultsView) logs() (logs []page.Block) {
	for _, row := range view.Filter(benchmarks(v.Rows), func(r *pool.Row) bool { return isFault(r) && r.Log != "" }) {
		logs = append(logs, page.Paragraph(view.Join(" on ", v.qualified(row, row.Name), v.sourceTitle(row.Source))), page.Code(row.Log))
	}
	return logs
}

func outcomeCell(o record.Outcome) page.Cell {
	if o.Bad() {
		return page.TextCell(string(o)).WithTone(page.Bad)
	}
	return page.TextCell(string(o)).WithTone(page.Muted)
}

func (v resultsView) resultTable(source *pool.Source) *page.Table {
	t := page.NewTable("benchmark", "unit", "median", "95% interval", "spread", "samples", "note")
	for _, row := range source.Rows {
		name, note := page.TextCell(v.qualified(row, row.Name)), page.TextCell(view.Join("; ", rowCaveat(row), row.Reason))
		if !row.Measured() {
			blank := page.NumberCell(row.Median, "")
			outcome := page.NumberCell(row.Median, string(row.Outcome)).WithTone(outcomeCell(row.Outcome).Tone)
			t.Add(name, page.TextCell(""), outcome, blank, blank, blank, note)
			continue
		}
		spread := view.Absent
		if chart.Finite(row.Spread) {
			spread = fmt.Sprintf("%.1f%%", 100*row.Spread)
		}
		t.Add(name, page.TextCell(row.Unit), page.NumberCell(row.Median, medianText(row)), page.NumberCell(row.Low, intervalText(row)),
			page.NumberCell(row.Spread, spread), page.CountCell(len(row.Samples)), note)
	}
	return t.WithoutBlankColumns()
}

// medianText formats the median. It does not round an exact size, since a difference of a few bytes is real.
func medianText(row *pool.Row) string {
	if row.Exact && pool.IsBytes(row.Unit) {
		return strconv.FormatFloat(row.Median, 'f', -1, 64) + " B"
	}
	return view.FormatValue(row.Median, row.Unit)
}

func intervalText(row *pool.Row) string {
	switch {
	case pool.IsCount(row.Unit, row.Advisory) && slices.Min(row.Samples) < slices.Max(row.Samples):
		return "varies: " + view.FormatValue(slices.Min(row.Samples), row.Unit) + " – " + view.FormatValue(slices.Max(row.Samples), row.Unit)
	case row.Exact && !(row.Spread > 0):
		return "exact"
	case !chart.Finite(row.Low):
		return "too few samples"
	}
	return view.FormatValue(row.Low, row.Unit) + " – " + view.FormatValue(row.High, row.Unit)
}
