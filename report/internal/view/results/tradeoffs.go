package results

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/accelbench/accelbench/report/internal/chart"
	"github.com/accelbench/accelbench/report/internal/page"
	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/internal/view"
	"github.com/accelbench/accelbench/report/record"
)

func formatMultiple(ratio float64) string { return "×" + view.FormatNumber(ratio) }

func (v resultsView) determinismBlocks() []page.Block {
	t := page.NewTable("benchmark", "driver", "fixed order", "atomic", "fixed over atomic", "range")
	for _, p := range v.pairs(record.DeterminismTradeoff) {
		ratio, low, high := p.ratio()
		interval := view.Absent
		if chart.Finite(low) && chart.Finite(high) {
			interval = formatMultiple(low) + " – " + formatMultiple(high)
		}
		t.Add(page.TextCell(p.row.Name), page.TextCell(v.sourceTitle(p.row.Source)), view.ValueCell(p.row.Median, p.row.Unit),
			view.ValueCell(p.baseline.Median, p.row.Unit), page.NumberCell(ratio, formatMultiple(ratio)), page.NumberCell(low, interval))
	}
	return []page.Block{t.WithoutBlankColumns()}
}

// launchesText gives the number of launches that repay cost, with a warning if the saving may be noise.
func launchesText(b breakEven, cost float64) string {
	launches := b.launches(cost)
	switch {
	case math.IsNaN(cost):
		return view.Absent
	case !chart.Finite(launches) && b.significant():
		return "never"
	case !chart.Finite(launches):
		return "no saving seen"
	case !b.significant():
		return view.FormatValue(launches, "") + " (the saving may be noise)"
	}
	return view.FormatValue(launches, "")
}

func (v resultsView) breakEvenBlocks() []page.Block {
	t := page.NewTable("benchmark", "driver", "cold build", "saved per launch", "launches to repay it", "to repay the extra")
	all := v.breakEvens()
	for _, b := range all {
		extra := b.build - b.genericBuild
		t.Add(page.TextCell(b.row.Name), page.TextCell(v.sourceTitle(b.row.Source)), view.ValueCell(b.build, record.Seconds), view.ValueCell(b.saving(), record.Seconds),
			page.NumberCell(b.launches(b.build), launchesText(b, b.build)), page.NumberCell(b.launches(extra), launchesText(b, extra)))
	}
	if t.Len() == 0 {
		return nil
	}
	return []page.Block{t.WithoutBlankColumns(), page.Paragraph(
		"Savings are against " + baselines(all) + ". Repay the whole build if that kernel is built anyway, and only the extra build time if this one replaces it.")}
}

func (v resultsView) tradeOffPictures() []page.Block {
	var pictures []page.Block
	if pairs := v.pairs(record.SizeTradeoff); len(pairs) > 0 {
		pictures = append(pictures, page.Picture{Name: view.FamilyName(pairs[0].row.Name) + " shrinkage", Draw: func() chart.Chart { return v.shrinkageChart(pairs) }})
	}
	if all := v.breakEvens(); len(all) > 0 {
		pictures = append(pictures, page.Picture{Name: view.FamilyName(all[0].row.Name) + " break-even", Draw: func() chart.Chart { return v.breakEvenChart(all) }})
	}
	if pairs := v.pairs(record.DeterminismTradeoff); len(pairs) > 0 {
		pictures = append(pictures, page.Picture{Name: view.FamilyName(pairs[0].row.Name) + " price of determinism", Draw: func() chart.Chart { return v.determinismChart(pairs) }})
	}
	return pictures
}

// ratioChart draws each pair's ratio against a line at 1. Pairs with one rowLabel stand together.
func (v resultsView) ratioChart(title, subtitle string, x chart.Axis, pairs []pair, rowLabel, dotLabel func(*pool.Row) string) chart.Chart {
	g := chart.DotGroup{X: x, References: []float64{1}}
	var rows []*pool.Row
	for _, same := range pool.GroupBy(pairs, func(p pair) string { return rowLabel(p.row) }) {
		line := chart.DotRow{Label: rowLabel(same[0].row)}
		for _, p := range same {
			dot := chart.Dot{Label: dotLabel(p.row), Style: v.sourceStyle(p.row.Source)}
			dot.Value, dot.Low, dot.High = p.ratio()
			dot.Text = fmt.Sprintf("%s / %s = %s", medianText(p.row), medianText(p.baseline), x.Format(dot.Value))
			line.Dots, rows = append(line.Dots, dot), append(rows, p.row)
		}
		g.Rows = append(g.Rows, line)
	}
	return chart.Dots{Frame: v.frame(title, subtitle, rows), Groups: []chart.DotGroup{g}}
}

// shrinkageChart shows each size as a share of its baseline, since sizes from different compilers cannot be compared.
func (v resultsView) shrinkageChart(pairs []pair) chart.Chart {
	x := chart.Axis{Label: "size, as a share of " + baselines(pairs) + "'s", Include: []float64{0}, Format: func(share float64) string { return view.FormatNumber(math.Round(100*share)) + "%" }}
	compiler := func(r *pool.Row) string {
		whole := ""
		if r.Unit != "text-bytes" {
			whole = "whole binary"
		}
		d := r.Source.Device
		caveat := cmp.Or(rowCaveat(r), view.DeviceCaveat(d))
		return view.Join(", ", v.sourceName(r.Source), view.Join(" ", d.Driver, d.Version, record.Key(r.Name, "target"), view.Parenthesised(caveat)), whole)
	}
	return v.ratioChart(view.CaseName(pairs[0].row.Name)+": how far specializing shrinks the code",
		"Each size is set against the same compiler's kernel that takes the type as an argument. Sizes are of .text, unless marked as the whole binary.",
		x, pairs, compiler, func(r *pool.Row) string { return view.ParameterText(r.Name, "target") })
}

func (v resultsView) determinismChart(pairs []pair) chart.Chart {
	workload := func(r *pool.Row) string {
		return view.Join(" ", view.CaseName(r.Name), view.ParameterText(r.Name, pairs[0].key()))
	}
	return v.ratioChart("The price of determinism",
		"Right of the dashed line, the reproducible fixed order is slower than atomics. A bar spans what the two 95% intervals allow.",
		chart.Axis{Label: "time in fixed order over time with atomics", Log: true, Format: formatMultiple}, pairs, workload, v.shortName)
}

func (v resultsView) breakEvenChart(all []breakEven) chart.Chart {
	// Each curve starts where the total time has fallen to maxRatio times the baseline, which leaves room to see it cross 1.
	const maxRatio, steps = 4, 80
	first, last := math.Inf(1), 10.0
	for _, b := range all {
		even := b.build / b.baseline.Median
		first, last = min(first, max(1, even/maxRatio)), max(last, 200*even)
		if launches := b.launches(b.build); b.significant() && chart.Finite(launches) {
			last = max(last, 10*launches)
		}
	}
	nan := math.NaN()
	x := view.ValueAxis("")
	x.Label = "launches"
	panel := chart.Panel{X: x, Y: chart.Axis{Label: "total time, specialized over generic", Log: true, Format: formatMultiple}}
	level := chart.Series{Style: chart.Style{Color: chart.Muted, Dash: 1}, Smooth: true}
	level.Points = []chart.Point{{X: first, Y: 1, Low: nan, High: nan}, {X: last, Y: 1, Low: nan, High: nan}}
	panel.Series = []chart.Series{level}
	var rows []*pool.Row
	var legend []chart.Key
	for i, b := range all {
		style := v.sourceStyle(b.row.Source)
		style.Marker = len(view.Filter(all[:i], func(o breakEven) bool { return o.row.Source.Device.Backend == b.row.Source.Device.Backend }))
		style.Dash, style.Line = style.Marker, true
		curve := chart.Series{Style: style, Smooth: true}
		for step := range steps + 1 {
			if n := first * math.Pow(last/first, float64(step)/steps); b.build <= maxRatio*n*b.baseline.Median {
				ratio, low, high := b.ratioWith(b.build / n)
				curve.Points = append(curve.Points, chart.Point{X: n, Y: ratio, Low: low, High: high})
			}
		}
		panel.Series = append(panel.Series, curve)
		if launches := b.launches(b.build); b.significant() && chart.Finite(launches) {
			panel.Series = append(panel.Series, chart.Series{Style: style, Points: []chart.Point{{X: launches, Y: 1, Low: nan, High: nan}}})
		}
		label := view.Join(" ", v.shortName(b.row), view.ParameterText(b.row.Name)) + ", launches to break even: " + launchesText(b, b.build)
		legend, rows = append(legend, chart.Key{Label: label, Style: style}), append(rows, b.row)
	}
	frame := v.frame(view.FamilyName(all[0].row.Name)+": when specializing pays for its build",
		"One cold build and all launches of the specialized kernel, over as many launches of the generic one. Below ×1 it has paid. Bands span the launch times' 95% intervals.", rows)
	frame.Legend = legend
	return chart.Lines{Frame: frame, Panels: []chart.Panel{panel}}
}

// baselines names what the pairs are set against, as in "variant=argument".
func baselines[P interface{ against() string }](pairs []P) string {
	return strings.Join(view.Distinct(view.Map(pairs, P.against)), " or ")
}
