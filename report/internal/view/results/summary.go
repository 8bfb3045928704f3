package results

import (
	"cmp"
	"slices"

	"github.com/accelbench/accelbench/report/internal/page"
	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/internal/view"
	"github.com/accelbench/accelbench/report/internal/view/group"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/harness"
	"github.com/accelbench/accelbench/report/verdict"
)

// fewRows is the number of rows up to which the summary lists each one. Beyond it, it sums them up.
const fewRows = 16

// addSummary says what is wrong, what ran, and how the drivers or the figures stand.
func (v resultsView) addSummary(doc *page.Document) {
	answer, named := v.wrongs()
	notLoaded := harness.LoadFaults(v.runs)
	if len(named)+len(notLoaded) == 0 && len(v.Rows)+len(v.Findings) > 0 {
		answer = []string{"No benchmark had a fault, and no check failed."}
	}
	answer, named = append(notLoaded, answer...), append(v.driverLines()[len(notLoaded):], named...)
	var outliers []string
	for _, n := range v.nodes() {
		answer = append(answer, v.sourceName(n.Source)+": "+n.Summary())
		outliers = append(outliers, view.Map(n.Outliers(), func(line string) string { return v.sourceName(n.Source) + ": " + line })...)
	}
	if len(outliers) > 0 {
		answer = append(answer, "Not all devices or links of the node are alike.")
	}
	for _, run := range view.Filter(v.runs, func(r *record.Run) bool { return r.Partial }) {
		answer = append(answer, run.Source+" is partial: it was interrupted or cut short, and benchmarks or samples may be missing.")
	}
	doc.AddSummary("", page.AnswerWeight/2, page.Sentences(page.Texts(append(view.FirstLines(answer, 12), view.NoGPUText(v.runs))...)))
	doc.AddSummary("", 1, page.Picture{Name: "Core", Draw: v.coreChart})
	doc.AddSummary("What ran", 1, page.List(v.captions(view.Filter(v.Sources, func(s *pool.Source) bool { return len(v.Sources) == 1 || !s.ControlsOnly }))))
	doc.AddSummary("What is wrong, by name", 1, page.List(named))
	doc.AddSummary("What stands out in the node", 3, page.List(outliers))
	doc.AddSummary("Against the device's peak", 1, page.List(v.peakLines()))
	choices := v.choices()
	for _, c := range choices {
		c.addSummary(doc)
	}
	if len(choices) == 0 {
		v.addFigures(doc)
		doc.AddDigest("Checks", 1, v.answers())
	}
	doc.AddSummary("When a cache pays", 1, page.List(view.Map(v.hitRates(), v.hitRateText)))
}

// driverLines names the drivers that did not load or that printed something, and the
// software devices that stand in for a GPU whose driver is broken.
func (v resultsView) driverLines() []string {
	texts := harness.Warnings(v.runs)
	for _, s := range v.Sources {
		if fault := s.Device.Details["fault"]; fault != "" {
			texts = append(texts, v.sourceName(s)+": "+fault)
		}
	}
	return texts
}

// wrongs tells of each source's faults and failed findings, in plain words and by name. Sources with the very same fault share its line.
func (v resultsView) wrongs() (answer, named []string) {
	items := map[*pool.Source][]group.Item{}
	for _, row := range benchmarks(v.benchmarkRows) {
		item := group.Item{Subject: verdict.Subject{Name: row.Name}}
		if isFault(row) && !harness.IsLoad(row.Name) {
			item = group.OfFault(row.Name, row.Outcome, row.Reason)
		}
		item.Package = row.Package
		items[row.Source] = append(items[row.Source], item)
	}
	for _, f := range v.Findings {
		item := group.Item{Subject: verdict.Subject{Name: f.Name}, Check: true}
		if isFailed(f) {
			item = group.OfFailed(f.Finding, f.Fault)
		}
		items[f.Source] = append(items[f.Source], item)
	}
	type fault struct {
		text   string
		source *pool.Source
	}
	var faults []fault
	for _, s := range v.Sources {
		set := group.Find(items[s])
		answer = append(answer, set.Answer(group.Sides{New: cmp.Or(pool.DriverName(s.Device.Driver, s.Device.Version), v.sourceName(s), "The run"), Runs: s.Runs})...)
		for _, text := range set.Titles(group.Any) {
			faults = append(faults, fault{text, s})
		}
	}
	return view.Distinct(answer), view.Map(pool.GroupBy(faults, func(f fault) string { return f.text }), func(same []fault) string {
		if v.sourceName(same[0].source) == same[0].source.Device.Backend {
			return same[0].text
		}
		return view.Join(": ", view.Join(", ", view.FirstLines(view.Map(same, func(f fault) string { return f.source.Label }), 5)...), same[0].text)
	})
}

// addFigures lists the medians, or of many only those of the core cases.
func (v resultsView) addFigures(doc *page.Document) {
	rows := view.Filter(v.Rows, func(r *pool.Row) bool { return !harness.IsControl(r.Name) && !pool.IsDetail(r.Unit, r.Advisory) })
	if len(rows) == 0 {
		rows = v.Rows
	}
	if nodes := v.nodes(); len(nodes) > 0 && !slices.ContainsFunc(rows, func(r *pool.Row) bool { return r.Measured() && record.DevicesOf(r.Name) == nil }) {
		for _, n := range nodes {
			doc.AddDigest("From the slowest device or pair to the fastest, on "+v.sourceName(n.Source), 2, page.List(n.Ranges()))
		}
		return
	}
	if core := v.core(); len(rows) > fewRows && len(core) > 0 {
		doc.AddDigest(coreTitle+"; --bench shows others", 5, page.List(view.Map(core, func(same []*pool.Row) string {
			return view.Topic(same[0].Name, v.runs) + ": " + view.Join(", ", view.Map(same, func(r *pool.Row) string { return medianText(r) + " on " + v.sourceName(r.Source) })...)
		})))
		return
	}
	t := page.NewTable("benchmark", "unit", "median", "95% interval")
	for _, row := range rows {
		unit, median, interval := "", string(row.Outcome), ""
		if row.Measured() {
			unit, median, interval = row.Unit, medianText(row), intervalText(row)
		}
		t.Add(page.TextCell(v.qualified(row, row.Name)), page.TextCell(unit), page.NumberCell(row.Median, median), page.NumberCell(row.Low, interval))
	}
	doc.AddDigest("Results", 5, t)
}

// answers lists the findings that did not fail, if there are only a few.
func (v resultsView) answers() page.List {
	if len(v.Findings) > fewRows {
		return nil
	}
	return view.Map(view.Filter(v.Findings, func(f *pool.Finding) bool { return !isFailed(f) }), func(f *pool.Finding) string {
		return view.Join(": ", f.Name, findingWord(f.Finding), cmp.Or(f.Value, f.Detail))
	})
}
