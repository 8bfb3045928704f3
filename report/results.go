package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/accelbench/accelbench/report/internal/summary"
	"github.com/accelbench/accelbench/report/record"
)

// Results reports what runs measured and found. Runs of one driver and device pool their samples.
func Results(runs []*record.Run) *Report {
	v := resultsView{Summary: summary.Of(runs), runs: runs}
	v.manyPackages = len(groupBy(v.Rows, func(r *summary.Row) string { return r.Package })) > 1
	r := &Report{json: v.encode, csv: v.flatTable}
	r.title, r.tone = v.headline()
	r.summary = v.introduction()
	faults, logs := v.faults()
	r.add("Faults", faults)
	r.addDetail("Logs of the faults", logs...)
	v.addFindings(r)
	r.addDetail("Pictures", v.pictures()...)
	r.addDetail("Findings side by side", v.checkPictures()...)
	for _, source := range v.Sources {
		r.add(joinWords(": ", "Results", v.sourceTitle(source)), v.resultTable(source))
	}
	r.add("When specializing pays", v.breakEvenBlocks()...)
	r.add("The price of determinism", v.determinismBlocks()...)
	v.addEnvironment(r)
	return r
}

type resultsView struct {
	*summary.Summary
	runs         []*record.Run
	manyPackages bool
}

// benchmarks returns one row for each benchmark, however many units it has.
func benchmarks(rows []*summary.Row) []*summary.Row {
	type key struct {
		source    *summary.Source
		pkg, name string
	}
	var first []*summary.Row
	for _, units := range groupBy(rows, func(r *summary.Row) key { return key{r.Source, r.Package, r.Name} }) {
		first = append(first, units[max(0, slices.IndexFunc(units, isFault))])
	}
	return first
}

func isFault(r *summary.Row) bool { return r.Outcome.Bad() }

func tallyOutcomes(rows []*summary.Row) string {
	var words []string
	for _, row := range benchmarks(rows) {
		words = append(words, string(row.Outcome))
	}
	return tally(words)
}

func (v resultsView) headline() (string, tone) {
	var parts []string
	if len(v.Rows) > 0 {
		parts = append(parts, plural(len(benchmarks(v.Rows)), "benchmark")+": "+tallyOutcomes(v.Rows))
	}
	if len(v.Findings) > 0 {
		parts = append(parts, plural(len(v.Findings), "finding")+": "+tallyStatuses(v.Findings))
	}
	title, mood := strings.Join(parts, "; "), tone("")
	if title == "" {
		title, mood = "Nothing was measured", toneWarn
	}
	if len(v.partialRuns()) > 0 {
		title, mood = "Partial results. "+title, toneWarn
	}
	if slices.ContainsFunc(v.Rows, isFault) || slices.ContainsFunc(v.Findings, isFailed) {
		mood = toneBad
	}
	return title, mood
}

func (v resultsView) partialRuns() []*record.Run {
	return keep(v.runs, func(r *record.Run) bool { return r.Partial })
}

// mostIntroduced bounds each kind of line under the title. Later sections have them all.
const mostIntroduced = 12

func (v resultsView) introduction() []string {
	var partial []string
	for _, run := range v.partialRuns() {
		partial = append(partial, run.Source+" is partial: it was interrupted or cut short, and benchmarks or samples may be missing.")
	}
	sources := keep(v.Sources, func(s *summary.Source) bool { return s == v.Sources[0] || !s.ControlsOnly })
	return append(firstLines(partial, mostIntroduced), firstLines(v.captions(sources), mostIntroduced)...)
}

func (v resultsView) faults() (*table, []block) {
	t := newTable("benchmark", "driver", "outcome", "reason")
	var logs []block
	for _, row := range keep(benchmarks(v.Rows), isFault) {
		name := v.qualified(row, row.Name)
		t.add(textCell(name), textCell(v.sourceTitle(row.Source)), outcomeCell(row.Outcome), textCell(row.Reason))
		if row.Log != "" {
			logs = append(logs, paragraph(joinWords(" on ", name, v.sourceTitle(row.Source))), code(row.Log))
		}
	}
	return t.withoutBlankColumns(), logs
}

func outcomeCell(o record.Outcome) cell {
	if o.Bad() {
		return textCell(string(o)).toned(toneBad)
	}
	return textCell(string(o)).toned(toneMuted)
}

func (v resultsView) resultTable(source *summary.Source) *table {
	t := newTable("benchmark", "unit", "median", "95% interval", "spread", "samples", "note")
	for _, row := range v.Rows {
		if row.Source != source {
			continue
		}
		name, note := textCell(v.qualified(row, row.Name)), textCell(joinWords("; ", rowCaveat(row), row.Reason))
		if !row.Measured() {
			blank := numberCell(row.Median, "")
			outcome := numberCell(row.Median, string(row.Outcome)).toned(outcomeCell(row.Outcome).tone)
			t.add(name, textCell(""), outcome, blank, blank, blank, note)
			continue
		}
		spread := absent
		if finite(row.Spread) {
			spread = fmt.Sprintf("%.1f%%", 100*row.Spread)
		}
		t.add(name, textCell(row.Unit), numberCell(row.Median, medianText(row)), numberCell(row.Low, intervalText(row)),
			numberCell(row.Spread, spread), countCell(len(row.Samples)), note)
	}
	return t.withoutBlankColumns()
}

// medianText rounds no exact size, since two that differ by a few bytes do differ.
func medianText(row *summary.Row) string {
	if row.Exact && isBytes(row.Unit) {
		return strconv.FormatFloat(row.Median, 'f', -1, 64) + " B"
	}
	return formatValue(row.Median, row.Unit)
}

func intervalText(row *summary.Row) string {
	switch {
	case row.Exact && !(row.Spread > 0):
		return "exact"
	case !finite(row.Low):
		return "too few samples"
	}
	return formatValue(row.Low, row.Unit) + " – " + formatValue(row.High, row.Unit)
}
