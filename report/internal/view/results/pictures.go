package results

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/accelbench/accelbench/report/internal/chart"
	"github.com/accelbench/accelbench/report/internal/page"
	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/internal/view"
	"github.com/accelbench/accelbench/report/record"
)

const (
	// A file from another tool can hold thousands of names, so pictures are limited. Tables show every row.
	maxCasePictures = 80
	maxPages        = 12
	dotsPerPicture  = 110
	overviewCases   = 60
	// A case from another tool shares a picture with others if it has fewer benchmarks than this.
	minForOwnPicture = 4
)

// addPictures adds the overviews, and then a section for each family.
func (v resultsView) addPictures(doc *page.Document) {
	// A secondary unit would draw each panel a second time.
	drawn := view.Filter(v.benchmarkRows, func(r *pool.Row) bool { return !pool.IsDetail(r.Unit, r.Advisory) })
	if len(drawn) == 0 {
		drawn = v.benchmarkRows
	}
	cases := pool.GroupBy(slices.Concat(pool.GroupBy(drawn, func(r *pool.Row) string { return view.FamilyName(r.Name) })...), v.caseTitle)
	overview := page.Picture{Name: "Overview", Promised: len(cases) > 0, Draw: func() chart.Chart { return v.overviewChart(cases) }}
	doc.AddDetail("Everything at a glance", append([]page.Block{overview}, v.overviewOfFindings()...)...)

	rows, checks := view.ByFamily(drawn, func(r *pool.Row) string { return r.Name }), view.ByFamily(v.Findings, func(f *pool.Finding) string { return f.Name })
	for _, family := range pool.Keys(rows, checks) {
		pictures := v.familyPictures(rows[family], len(cases) > 1)
		for _, same := range pool.GroupBy(checks[family], func(f *pool.Finding) string { return view.FamilyName(f.Name) }) {
			pictures = append(pictures, v.checkPictures(same)...)
		}
		doc.AddDetail(family+": "+view.Plural(len(benchmarks(rows[family])), "benchmark")+", "+view.Plural(len(checks[family]), "check"), pictures...)
	}
	doc.AddDetail("Trade-offs", slices.Concat(v.bandwidthPictures(), v.tradeOffPictures())...)
}

// familyPictures draws each case of a family. Small cases from other tools may share a picture.
func (v resultsView) familyPictures(family []*pool.Row, share bool) (pictures []page.Block) {
	var small []*pool.Row
	for _, rows := range pool.GroupBy(family, v.caseTitle) {
		if record.DevicesOf(rows[0].Name) != nil {
			continue // The node has its own section.
		}
		if share && rows[0].Source.Device.Backend == "" && len(benchmarks(rows)) < minForOwnPicture {
			small = append(small, rows...)
		} else {
			pictures = append(pictures, view.FirstPictures(v.casePictures(rows), maxPages)...)
		}
	}
	shared := v.dotPictures("Benchmarks", small, func(r *pool.Row) string { return v.qualified(r, r.Name) })
	return slices.Concat(view.FirstPictures(pictures, maxCasePictures), view.FirstPictures(shared, maxPages))
}

// core returns one benchmark of each core case, the first that most drivers have, with each driver's fastest kind of memory.
func (v resultsView) core() [][]*pool.Row {
	bySource := func(rows []*pool.Row) [][]*pool.Row {
		return pool.GroupBy(rows, func(r *pool.Row) *pool.Source { return r.Source })
	}
	core := view.Filter(v.Rows, func(r *pool.Row) bool {
		return r.Measured() && r.Unit == record.Seconds && r.Source.Runs[0].Case(r.Name).Core
	})
	slices.SortStableFunc(core, func(a, b *pool.Row) int { return cmp.Compare(v.caseTitle(a), v.caseTitle(b)) })
	return view.Map(pool.GroupBy(core, v.caseTitle), func(rows []*pool.Row) []*pool.Row {
		rows = slices.MaxFunc(pool.GroupBy(rows, parameters), func(a, b []*pool.Row) int { return len(bySource(a)) - len(bySource(b)) })
		return view.Map(view.First(bySource(rows), maxChoices), func(kinds []*pool.Row) *pool.Row {
			return slices.MinFunc(kinds, func(a, b *pool.Row) int { return cmp.Compare(a.Median, b.Median) })
		})
	})
}

// parameters leaves out the kind of memory, which names the series.
func parameters(r *pool.Row) string { return view.ParameterText(r.Name, "memory") }

const coreTitle = "What the basic operations cost"

func (v resultsView) coreChart() chart.Chart {
	core := v.core()
	rows := slices.Concat(core...)
	if len(rows) == 0 {
		return chart.Dots{}
	}
	frame := v.frame(coreTitle, "Further left is faster. Each dot is a driver's median on its fastest kind of memory, and each bar a 95% interval.", rows)
	return chart.Dots{Frame: frame, Groups: view.Map(core, func(same []*pool.Row) chart.DotGroup {
		group := v.dotGroup(same, parameters)
		group.Title = view.Topic(same[0].Name, v.runs)
		return group
	})}
}

func (v resultsView) caseTitle(row *pool.Row) string {
	return v.qualified(row, view.CaseName(row.Name))
}

// casePictures shows every row of a case: in a sweep if it fits one, else as a dot.
func (v resultsView) casePictures(rows []*pool.Row) []page.Block {
	title := v.caseTitle(rows[0])
	label := func(r *pool.Row) string {
		return cmp.Or(parameters(r), view.CaseName(r.Name))
	}
	sweeps, rest := v.findSweeps(rows)
	if len(sweeps) == 0 {
		return v.dotPictures(title, rows, label)
	}
	var notes []string
	if !slices.ContainsFunc(rest, (*pool.Row).Measured) {
		notes, rest = v.outcomeNotes(rest, parameters), nil
	}
	var pictures []page.Block
	for chunk := range slices.Chunk(sweeps, view.EvenChunk(len(sweeps), panelsPerPicture)) {
		pictures = append(pictures, page.Picture{Name: title, Draw: func() chart.Chart { return v.sweepChart(title, chunk, rows, notes) }})
	}
	// Rows that are in a sweep are drawn again at these points, so that the other rows can be compared with them.
	points := map[string]bool{}
	for _, row := range rest {
		points[label(row)] = true
	}
	beside := view.Filter(rows, func(r *pool.Row) bool { return points[label(r)] })
	return append(pictures, v.dotPictures(title+", single points", beside, label)...)
}

// dotPictures puts the rows that share a label side by side, over one axis for each unit.
func (v resultsView) dotPictures(title string, rows []*pool.Row, label func(*pool.Row) string) []page.Block {
	var ordered []*pool.Row
	for _, unit := range byUnit(rows) {
		ordered = append(ordered, slices.Concat(pool.GroupBy(unit, label)...)...)
	}
	var pictures []page.Block
	for chunk := range slices.Chunk(ordered, view.EvenChunk(len(ordered), dotsPerPicture)) {
		pictures = append(pictures, page.Picture{Name: title, Draw: func() chart.Chart {
			d := chart.Dots{Frame: v.frame(title, "Dots are medians, and bars their 95% intervals.", chunk)}
			for _, unit := range byUnit(chunk) {
				g := v.dotGroup(unit, label)
				// All times share one range, so that a median can be compared with its 99th percentile.
				for _, row := range chunk {
					if pool.IsTime(row.Unit) && pool.IsTime(unit[0].Unit) {
						g.X.Include = append(g.X.Include, row.Median, row.Low, row.High)
					}
				}
				d.Groups = append(d.Groups, g)
			}
			return d
		}})
	}
	return pictures
}

// byUnit groups rows by unit. A row without samples has no real unit, so it joins the first measured row.
func byUnit(rows []*pool.Row) [][]*pool.Row {
	first := slices.IndexFunc(rows, (*pool.Row).Measured)
	return pool.GroupBy(rows, func(r *pool.Row) string {
		if !r.Measured() && first >= 0 {
			return rows[first].Unit
		}
		return r.Unit
	})
}

func (v resultsView) dotGroup(rows []*pool.Row, label func(*pool.Row) string) chart.DotGroup {
	typical := rows[max(0, slices.IndexFunc(rows, (*pool.Row).Measured))]
	g := chart.DotGroup{X: metricAxis(typical)}
	for _, same := range pool.GroupBy(rows, label) {
		line := chart.DotRow{Label: label(same[0])}
		for _, row := range same {
			dot := chart.Dot{Label: v.seriesName(row), Style: v.sourceStyle(row.Source), Value: row.Median, Low: row.Low, High: row.High, Text: medianText(row)}
			if !row.Measured() {
				dot.Text = view.Join(": ", string(row.Outcome), row.Reason)
				dot.Alarm = row.Outcome.Bad()
			}
			line.Dots = append(line.Dots, dot)
		}
		g.Rows = append(g.Rows, line)
	}
	return g
}

// seriesName names a row's source and kind of memory. Each backend has its own kinds, so they cannot share a label.
func (v resultsView) seriesName(row *pool.Row) string {
	return view.Join(" ", v.shortName(row), record.Key(row.Name, "memory"))
}

// outcomeNotes lists the rows that have no value, with one line for each series and outcome, faults first.
func (v resultsView) outcomeNotes(rows []*pool.Row, where func(*pool.Row) string) []string {
	var notes []string
	rows = benchmarks(rows)
	rows = append(view.Filter(rows, isFault), slices.DeleteFunc(slices.Clone(rows), isFault)...)
	for _, same := range pool.GroupBy(rows, func(r *pool.Row) string { return v.seriesName(r) + string(r.Outcome) }) {
		what := view.Join(" at ", string(same[0].Outcome), view.Join(", ", view.FirstLines(view.Map(same, where), 6)...))
		if len(same) == 1 {
			what = view.Join(" ", what, view.Parenthesised(same[0].Reason))
		}
		notes = append(notes, view.Join(": ", v.seriesName(same[0]), what))
	}
	return notes
}

// overviewChart shows where each case's medians lie. It averages nothing, since backends run different rows.
func (v resultsView) overviewChart(cases [][]*pool.Row) chart.Chart {
	unit := record.Seconds
	measured := view.Filter(v.Rows, (*pool.Row).Measured)
	if len(measured) > 0 && !slices.ContainsFunc(measured, func(r *pool.Row) bool { return r.Unit == unit }) {
		unit = measured[0].Unit
	}
	lines := view.Map(cases, func(rows []*pool.Row) chart.DotRow {
		sources := pool.GroupBy(rows, func(r *pool.Row) *pool.Source { return r.Source })
		return chart.DotRow{Label: v.caseTitle(rows[0]), Dots: view.Map(sources, func(same []*pool.Row) chart.Dot { return v.overviewDot(same, unit) })}
	})
	subtitle := "Each tick is one benchmark's median, and the dot is the middle one of its case. Backends differ in the benchmarks that they can run: compare them in the case's own picture."
	if len(lines) > overviewCases {
		subtitle = fmt.Sprintf("The %d largest of %d cases. %s", overviewCases, len(lines), subtitle)
		slices.SortStableFunc(lines, func(a, b chart.DotRow) int { return cmp.Compare(b.Dots[0].Value, a.Dots[0].Value) })
		lines = lines[:overviewCases]
	}
	return chart.Dots{Frame: v.frame("Overview", subtitle, v.Rows), Groups: []chart.DotGroup{{X: view.ValueAxis(unit), Rows: lines}}}
}

func (v resultsView) overviewDot(rows []*pool.Row, unit string) chart.Dot {
	nan := math.NaN()
	dot := chart.Dot{Label: v.shortName(rows[0]), Style: v.sourceStyle(rows[0].Source), Value: nan, Low: nan, High: nan, Alarm: slices.ContainsFunc(rows, isFault)}
	for _, row := range rows {
		if row.Measured() && row.Unit == unit {
			dot.Samples = append(dot.Samples, row.Median)
		}
	}
	dot.Text = tallyOutcomes(rows)
	if len(dot.Samples) > 0 {
		slices.Sort(dot.Samples)
		dot.Value = dot.Samples[(len(dot.Samples)-1)/2]
	} else if at := slices.IndexFunc(rows, (*pool.Row).Measured); at >= 0 {
		dot.Text += ", in " + rows[at].Unit
	}
	return dot
}
