package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/accelbench/accelbench/report/internal/chart"
	"github.com/accelbench/accelbench/report/internal/page"
	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/internal/view"
	"github.com/accelbench/accelbench/report/internal/view/grid"
	"github.com/accelbench/accelbench/report/internal/view/group"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/verdict"
)

// The caps bound the time that drawing takes; the largest changes are kept.
const maxRatios, maxCases, maxHistograms = 100, 24, 12

var verdictStyles = map[verdict.Verdict]chart.Style{
	verdict.Slower:    {Color: chart.Worse, Marker: 2},
	verdict.Faster:    {Color: chart.Better, Marker: 1},
	verdict.Undecided: {Color: chart.Undecided, Marker: 3},
	verdict.Same:      {Color: chart.Muted},
}

// drawable reports whether a row has a ratio that is judged.
func drawable(row *verdict.Row) bool {
	_, judged := verdictStyles[row.Verdict]
	return judged && !math.IsNaN(row.Ratio)
}

// pictures draws one family's sorted rows and findings.
func (v *View) pictures(family string, rows []*verdict.Row, findings []*verdict.Finding) (blocks []page.Block) {
	rows = view.Filter(rows, drawable)
	if len(rows) > maxRatios {
		blocks, rows = []page.Block{page.Paragraph(fmt.Sprintf("The picture shows %d of %d rows, changes first.", maxRatios, len(rows)))}, rows[:maxRatios]
	}
	slices.SortStableFunc(rows, func(a, b *verdict.Row) int { return cmp.Compare(worsening(b), worsening(a)) })
	blocks = append(blocks, page.Picture{Name: "ratios " + family, Draw: func() chart.Chart { return v.ratioChart(family, rows) }})
	histograms := view.Map(view.Filter(findings, func(f *verdict.Finding) bool { return len(f.ULPs) > 0 }), func(f *verdict.Finding) page.Block {
		return page.Picture{Name: "ulp " + f.Name, Draw: func() chart.Chart { return v.ulpChart(f) }}
	})
	return append(blocks, view.FirstPictures(histograms, maxHistograms)...)
}

// AddGrids draws both sides by size and by pair.
func (v *View) AddGrids(doc *page.Document) {
	grid.Add(doc, view.Map(v.Rows, func(r verdict.Row) grid.Row {
		return grid.Row{Name: r.Name, Unit: r.Unit, HigherIsBetter: r.HigherIsBetter, Values: []float64{r.Old.Median, r.New.Median}, Confirmed: moved(&r)}
	}), []string{"old", "new"})
}

func (v *View) frame(title, subtitle string, legend ...chart.Key) chart.Frame {
	return chart.Frame{Title: title, Subtitle: subtitle, Legend: legend, Caption: view.FirstLines(v.Devices(), 6)}
}

var verdictLegend = []chart.Key{
	{Label: "slower", Style: verdictStyles[verdict.Slower]}, {Label: "faster", Style: verdictStyles[verdict.Faster]},
	{Label: "could not tell", Style: verdictStyles[verdict.Undecided]}, {Label: "no slower", Style: verdictStyles[verdict.Same]},
}

// changesChart carries the message: what broke, and then a line for each case, whose dot is the benchmark that matters most.
func (v *View) changesChart() chart.Chart {
	sides := v.sides()
	line := func(name string, dot chart.Dot) chart.DotRow {
		topic := view.Topic(name, sides.Runs)
		if dot.Label = view.CaseName(name); dot.Label == topic {
			dot.Label = ""
		}
		if v.ManyBackends {
			dot.Label = view.Join(", ", dot.Label, record.Key(name, "backend"))
		}
		return chart.DotRow{Label: topic, Dots: []chart.Dot{dot}}
	}
	caseOf := func(s verdict.Subject) [4]string {
		return [4]string{view.Topic(s.Name, sides.Runs), view.CaseName(s.Name), record.Key(s.Name, "backend"), s.Package}
	}
	faults := chart.DotGroup{Title: "What went wrong, where " + sides.Old + " did not"}
	broken := v.Changes(func(g group.Group) bool { return g.Verdict == verdict.Broke || g.Verdict == verdict.Missing })
	for _, alike := range pool.GroupBy(broken, func(i group.Item) string { return i.Symptom }) {
		for _, same := range pool.GroupBy(alike, func(i group.Item) [4]string { return caseOf(i.Subject) }) {
			text := cmp.Or(same[0].Symptom, same[0].What) + " in " + v.Share(same)
			faults.Rows = append(faults.Rows, line(same[0].Name, chart.Dot{Value: math.NaN(), Text: text, Alarm: true}))
		}
	}
	// Each benchmark counts once, by the row that ranks first.
	order := []verdict.Verdict{verdict.Slower, verdict.Faster, verdict.Undecided, verdict.Same}
	rows := view.Filter(v.SortedRows, func(row *verdict.Row) bool { return drawable(row) && !row.Advisory })
	slices.SortStableFunc(rows, func(a, b *verdict.Row) int {
		if drawnAs(a) == verdict.Faster && drawnAs(b) == verdict.Faster {
			return cmp.Compare(worsening(a), worsening(b))
		}
		return cmp.Or(slices.Index(order, drawnAs(a))-slices.Index(order, drawnAs(b)), cmp.Compare(worsening(b), worsening(a)))
	})
	rows = view.Map(pool.GroupBy(rows, func(row *verdict.Row) verdict.Subject { return row.Subject }), func(units []*verdict.Row) *verdict.Row { return units[0] })
	cases := pool.GroupBy(rows, func(row *verdict.Row) [4]string { return caseOf(row.Subject) })
	times := ratioGroup(v.Threshold)
	times.Title, times.X.Label = "What is slower, and what is faster", "better to the left of the dashed line, worse to the right"
	for _, same := range view.First(cases, maxCases) {
		first, dot := same[0], ratioDot(same[0])
		if first.HigherIsBetter {
			dot.Value, dot.Low, dot.High = 1/dot.Value, 1/dot.High, 1/dot.Low
		}
		dot.Samples = view.Filter(view.Map(same, worsening), func(ratio float64) bool { return ratio > 0 && chart.Finite(ratio) })
		word := verdictLegend[slices.Index(order, drawnAs(first))].Label
		alike := view.Filter(same, func(row *verdict.Row) bool { return drawnAs(row) == drawnAs(first) })
		dot.Text = fmt.Sprintf("%s, %s: %s", view.Join(" ", dot.Text, group.OfRow(first).PlainUnit()), word, v.Share(view.Map(alike, group.OfRow)))
		times.Rows = append(times.Rows, line(first.Name, dot))
	}
	title, _ := v.headline()
	if sides.New != unnamed {
		title = sides.Old + " → " + sides.New + ".  " + title
	}
	frame := v.frame(title, "Each dot is the benchmark that matters most in its line, with its 95% interval; ticks are the others. "+
		"A change inside the grey band is too small to count. "+view.NoGPUText(sides.Runs), verdictLegend...)
	if rest := max(0, len(faults.Rows)-maxCases) + max(0, len(cases)-maxCases); rest > 0 {
		frame.Caption = slices.Insert(frame.Caption, 0, fmt.Sprintf("%d more lines, which matter less, are left out.", rest))
	}
	faults.Rows = view.First(faults.Rows, maxCases)
	return chart.Dots{Frame: frame, Groups: view.Filter([]chart.DotGroup{faults, times}, func(g chart.DotGroup) bool { return len(g.Rows) > 0 })}
}

// drawnAs is the verdict that a picture gives a row. One that is shown to be no worse is in no doubt.
func drawnAs(row *verdict.Row) verdict.Verdict {
	if row.NoWorse {
		return verdict.Same
	}
	return row.Verdict
}

// worsening returns the row's ratio, turned so that a larger one is worse.
func worsening(row *verdict.Row) float64 { return view.TowardsWorse(row.Ratio, row.HigherIsBetter) }

func (v *View) ratioChart(family string, rows []*verdict.Row) chart.Chart {
	d := chart.Dots{Frame: v.frame(family+": each benchmark's change, worst first", "New against old, with its 95% interval. A change inside the grey band is too small to count.", verdictLegend...)}
	// Large changes get an axis of their own, or they would squeeze the band to a line.
	type scale struct {
		large     bool
		threshold float64
	}
	for _, same := range pool.GroupBy(rows, func(row *verdict.Row) scale { return scale{effect(row) > math.Ln2, row.Threshold} }) {
		g := ratioGroup(same[0].Threshold)
		for _, row := range same {
			name := view.SubjectText(row.Subject)
			if !v.ManyBackends {
				name = view.WithoutKey(name, "backend")
			}
			g.Rows = append(g.Rows, chart.DotRow{Label: view.MetricLabel(name, row.Unit, row.HigherIsBetter), Dots: []chart.Dot{ratioDot(row)}})
		}
		d.Groups = append(d.Groups, g)
	}
	return d
}

func ratioGroup(threshold float64) chart.DotGroup {
	band := [2]float64{1 / (1 + threshold), 1 + threshold}
	x := chart.Axis{Label: "change (threshold " + view.ThresholdText(threshold) + ")", Log: true, Include: band[:]}
	x.Format = func(ratio float64) string { return strings.Replace(view.FormatRatio(ratio), "+0.0%", "0", 1) }
	return chart.DotGroup{X: x, References: []float64{1}, Band: band}
}

func ratioDot(row *verdict.Row) chart.Dot {
	dot := chart.Dot{Style: verdictStyles[drawnAs(row)], Value: row.Ratio, Low: row.Low, High: row.High, Text: view.ChangeText(row.Ratio)}
	if math.IsInf(effect(row), 0) {
		dot.Value, dot.Text = math.NaN(), string(row.Verdict)+": "+describeRow(row)
	}
	if !chart.Finite(row.Low) || row.Low == 0 || !chart.Finite(dot.Value) {
		dot.Low, dot.High = math.NaN(), math.NaN()
	}
	return dot
}

func (v *View) ulpChart(f *verdict.Finding) chart.Chart {
	g := chart.DotGroup{Title: "Distance from old to new, in units in the last place (ULP)", X: chart.Axis{Label: "elements that differ"}}
	for digits, count := range f.ULPs {
		distance := strconv.Itoa(digits)
		if digits > 10 {
			distance = fmt.Sprintf("< 2^%d", digits)
		} else if digits > 1 {
			distance = fmt.Sprintf("%d–%d", 1<<(digits-1), 1<<digits-1)
		}
		g.Rows = append(g.Rows, chart.DotRow{Label: distance, Dots: []chart.Dot{chart.Bar(chart.Style{Color: chart.Color(0)}, float64(count), strconv.Itoa(count))}})
	}
	return chart.Dots{Frame: v.frame(f.Name, "How far the bits moved: "+f.Reason), Groups: []chart.DotGroup{g}}
}
