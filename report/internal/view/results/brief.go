package results

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/accelbench/accelbench/report/internal/page"
	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/internal/view"
	"github.com/accelbench/accelbench/report/internal/view/group"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/harness"
	"github.com/accelbench/accelbench/report/verdict"
)

// fewRows is the number of rows up to which the brief lists each one. Beyond it, it sums them up.
const fewRows = 16

// brief says what ran, what is wrong with it, and how the drivers or the figures stand.
func (v resultsView) brief() []page.Part {
	parts := []page.Part{
		{Lines: page.Lines(v.whatRan()...), Plain: true, Weight: 4, ScreenOnly: true},
		{Title: "What is wrong", Lines: append(v.driverLines(), v.faultLines()...), Weight: 5},
	}
	if len(parts[1].Lines) == 0 && len(v.Rows)+len(v.Findings) > 0 {
		parts[0].Lines = append(parts[0].Lines, page.Line{Text: "No benchmark had a fault, and no check failed."})
	}
	parts = append(parts, page.Part{Title: "Against the device's peak", Lines: page.Lines(v.peakLines()...)})
	choices := v.choices()
	for _, c := range choices {
		parts = append(parts, c.part())
	}
	parts = append(parts, page.Part{Title: "When a cache pays", Lines: page.Lines(view.Map(v.hitRates(), v.hitRateText)...)})
	if len(choices) == 0 {
		parts = append(parts, v.figures(), v.answers())
	}
	return parts
}

// whatRan names the drivers, with one line for each backend.
func (v resultsView) whatRan() []string {
	sources := view.Filter(v.Sources, func(s *pool.Source) bool { return len(v.Sources) == 1 || !s.ControlsOnly })
	if len(sources) <= 4 {
		return v.captions(sources)
	}
	type kind struct{ backend, caveat string }
	kinds := pool.GroupBy(sources, func(s *pool.Source) kind { return kind{s.Device.Backend, view.DeviceCaveat(s.Device)} })
	return []string{"Drivers: " + view.Join("; ", view.Map(kinds, func(same []*pool.Source) string {
		return view.Join(" ", view.Join(" for ", fmt.Sprint(len(same)), same[0].Device.Backend), view.Parenthesised(view.DeviceCaveat(same[0].Device)))
	})...)}
}

// driverLines names the drivers that did not load or that printed something, and the
// software devices that stand in for a GPU whose driver is broken.
func (v resultsView) driverLines() []page.Line {
	texts := harness.Warnings(v.runs)
	for _, s := range v.Sources {
		if fault := s.Device.Details["fault"]; fault != "" {
			texts = append(texts, v.sourceName(s)+": "+fault)
		}
	}
	return page.Lines(texts...)
}

// faultLines groups each source's faults and failed findings. Sources with the very same fault share its line.
func (v resultsView) faultLines() []page.Line {
	items := map[*pool.Source][]group.Item{}
	for _, row := range benchmarks(v.Rows) {
		item := group.Item{Subject: verdict.Subject{Name: row.Name}}
		if v.manyPackages {
			item.Package = row.Package
		}
		if isFault(row) && !harness.IsLoad(row.Name) {
			item.Verdict, item.What, item.Detail = verdict.Broke, group.Fault(row.Outcome), row.Reason
		}
		items[row.Source] = append(items[row.Source], item)
	}
	for _, f := range v.Findings {
		item := group.Item{Subject: verdict.Subject{Name: f.Name}, Check: true}
		if isFailed(f) {
			item.Verdict, item.What, item.Detail = verdict.Broke, group.Fault(f.Fault), cmp.Or(f.Value, f.Detail)
		}
		items[f.Source] = append(items[f.Source], item)
	}
	type fault struct {
		page.Line
		source *pool.Source
	}
	var faults []fault
	for _, s := range v.Sources {
		for _, line := range group.Lines(group.Find(items[s]), nil) {
			faults = append(faults, fault{line, s})
		}
	}
	return view.Map(pool.GroupBy(faults, func(f fault) string { return f.Text }), func(same []fault) page.Line {
		line := page.Line{Text: same[0].Text, Results: len(same) * same[0].Results}
		if v.sourceName(same[0].source) != same[0].source.Device.Backend {
			line.Text = view.Join(": ", view.Join(", ", view.FirstLines(view.Map(same, func(f fault) string { return f.source.Label }), 5)...), line.Text)
		}
		return line
	})
}

// figures lists the medians, or for many rows the range of each family's times.
func (v resultsView) figures() page.Part {
	rows := view.Filter(v.Rows, func(r *pool.Row) bool { return !harness.IsControl(r.Name) && !pool.IsDetail(r.Unit, r.Advisory) })
	if len(rows) == 0 {
		rows = v.Rows
	}
	if len(rows) <= fewRows || rows[0].Source.Device.Backend == "" {
		t := page.NewTable("benchmark", "unit", "median", "95% interval")
		for _, row := range rows {
			unit, median, interval := "", string(row.Outcome), ""
			if row.Measured() {
				unit, median, interval = row.Unit, medianText(row), intervalText(row)
			}
			t.Add(page.TextCell(v.qualified(row, row.Name)), page.TextCell(unit), page.NumberCell(row.Median, median), page.NumberCell(row.Low, interval))
		}
		return page.Part{Title: "Results", Table: t, Weight: 2, ScreenOnly: true}
	}
	timed := view.Filter(rows, func(r *pool.Row) bool { return r.Measured() && r.Unit == record.Seconds && !harness.Owns(r.Name) })
	sources := view.Distinct(view.Map(timed, func(r *pool.Row) *pool.Source { return r.Source }))
	if len(sources) > maxChoices {
		return page.Part{}
	}
	topic := view.CaseName
	if len(pool.GroupBy(timed, v.caseTitle)) > fewRows {
		topic = view.FamilyName
	}
	t := page.NewTable(append([]string{"benchmarks"}, view.Map(sources, v.sourceName)...)...)
	for _, same := range pool.GroupBy(timed, func(r *pool.Row) string { return topic(r.Name) }) {
		t.Add(append([]page.Cell{page.TextCell(topic(same[0].Name))}, view.Map(sources, func(s *pool.Source) page.Cell {
			medians := view.Map(view.Filter(same, func(r *pool.Row) bool { return r.Source == s }), func(r *pool.Row) float64 { return r.Median })
			if len(medians) == 0 {
				return page.TextCell(view.Absent)
			}
			ends := []string{view.FormatValue(slices.Min(medians), record.Seconds), view.FormatValue(slices.Max(medians), record.Seconds)}
			return page.TextCell(view.Join(" to ", slices.Compact(ends)...))
		})...)...)
	}
	return page.Part{Title: "Time per operation, from the fastest benchmark to the slowest; --bench narrows it", Table: t, Weight: 2, ScreenOnly: true}
}

// answers lists the findings that did not fail, if there are only a few.
func (v resultsView) answers() page.Part {
	p := page.Part{Title: "Findings", ScreenOnly: true}
	if len(v.Findings) <= fewRows {
		for _, f := range view.Filter(v.Findings, func(f *pool.Finding) bool { return !isFailed(f) }) {
			p.Lines = append(p.Lines, page.Line{Text: view.Join(": ", f.Name, findingWord(f.Finding), cmp.Or(f.Value, f.Detail)), Results: 1})
		}
	}
	return p
}
