package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/accelbench/accelbench/report/internal/chart"
	"github.com/accelbench/accelbench/report/internal/page"
	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/internal/stats"
	"github.com/accelbench/accelbench/report/internal/view"
	"github.com/accelbench/accelbench/report/verdict"
)

// The caps bound the time that drawing takes; the largest changes are kept.
const (
	ratiosPerPicture        = 50
	maxRatios               = 4 * ratiosPerPicture
	distributionsPerPicture = 10
	maxDistributions        = 10 * distributionsPerPicture
	maxDrawnSamples         = 200
	maxHistograms           = 24
)

var (
	verdictStyles = map[verdict.Verdict]chart.Style{
		verdict.Slower:    {Color: chart.Worse, Marker: 2},
		verdict.Faster:    {Color: chart.Better, Marker: 1},
		verdict.Undecided: {Color: chart.Undecided, Marker: 3},
		verdict.Same:      {Color: chart.Muted},
	}
	oldSideStyle = chart.Style{Color: chart.Muted}
)

func (v *View) addPictures(doc *page.Document) {
	drawable := func(rows []*verdict.Row) []*verdict.Row {
		return slices.DeleteFunc(rows, func(row *verdict.Row) bool { return math.IsNaN(row.Ratio) })
	}
	changed := drawable(v.rowsWith(verdict.Slower, verdict.Faster))
	all := slices.Concat(changed, drawable(v.rowsWith(verdict.Undecided, verdict.Same)))
	ratios := view.First(all, maxRatios)
	slices.SortStableFunc(ratios, func(a, b *verdict.Row) int { return cmp.Compare(worsening(b), worsening(a)) })
	doc.AddDetail("Ratios", rowPictures("ratios", ratios, len(all), ratiosPerPicture, v.ratioChart)...)
	v.AddGrids(doc)
	doc.AddDetail("Distributions of the changed rows", rowPictures("distributions",
		view.First(changed, maxDistributions), len(changed), distributionsPerPicture, v.distributionChart)...)

	var histograms []page.Block
	for _, f := range v.sortedFindings {
		if len(f.ULPs) > 0 && len(histograms) < maxHistograms {
			histograms = append(histograms, page.Picture{Name: "ulp " + f.Name, Draw: func() chart.Chart { return v.ulpChart(f) }})
		}
	}
	doc.AddDetail("Changed bits", histograms...)
}

// worsening returns the row's ratio, turned so that a larger one is worse.
func worsening(row *verdict.Row) float64 { return view.TowardsWorse(row.Ratio, row.HigherIsBetter) }

func rowPictures(name string, rows []*verdict.Row, total, each int, draw func([]*verdict.Row) chart.Chart) []page.Block {
	var blocks []page.Block
	for chunk := range slices.Chunk(rows, each) {
		blocks = append(blocks, page.Picture{Name: name, Draw: func() chart.Chart { return draw(chunk) }})
	}
	if len(rows) < total {
		blocks = append(blocks, page.Paragraph(fmt.Sprintf("The pictures show %d of %d rows, changes first.", len(rows), total)))
	}
	return blocks
}

func (v *View) ratioChart(rows []*verdict.Row) chart.Chart {
	d := chart.Dots{Frame: chart.Frame{
		Title:    "What changed, worst first",
		Subtitle: "New against old, with its 95% interval. The grey band is the threshold: a row is the same when its whole interval lies inside.",
		Caption:  v.caption(),
	}}
	for _, kind := range view.VerdictOrder {
		if style, ok := verdictStyles[kind]; ok {
			d.Legend = append(d.Legend, chart.Key{Label: string(kind), Style: style})
		}
	}
	// Large changes get an axis of their own, or they would squeeze the band to a line.
	type scale struct {
		large     bool
		threshold float64
	}
	for _, same := range pool.GroupBy(rows, func(row *verdict.Row) scale { return scale{effect(row) > math.Ln2, row.Threshold} }) {
		threshold := same[0].Threshold
		band := [2]float64{1 / (1 + threshold), 1 + threshold}
		x := chart.Axis{Label: "change (threshold " + view.ThresholdText(threshold) + ")", Log: true, Format: view.FormatRatio, Include: band[:]}
		d.Groups = append(d.Groups, chart.DotGroup{X: x, References: []float64{1}, Band: band, Rows: view.Map(same, ratioRow)})
	}
	return d
}

func ratioRow(row *verdict.Row) chart.DotRow {
	dot := chart.Dot{Style: verdictStyles[row.Verdict], Value: row.Ratio, Low: row.Low, High: row.High, Text: view.ChangeText(row.Ratio)}
	if math.IsInf(effect(row), 0) {
		dot.Value, dot.Text = math.NaN(), string(row.Verdict)+": "+describeRow(row)
	}
	if !chart.Finite(row.Low) || row.Low == 0 || !chart.Finite(dot.Value) {
		dot.Low, dot.High = math.NaN(), math.NaN()
	}
	return chart.DotRow{Label: view.MetricLabel(view.SubjectText(row.Subject), row.Unit, row.HigherIsBetter), Dots: []chart.Dot{dot}}
}

func (v *View) distributionChart(rows []*verdict.Row) chart.Chart {
	d := chart.Dots{Frame: chart.Frame{
		Title:    "Old and new samples of the rows that changed",
		Subtitle: "A tick is one sample, as the verdict used it, and the marker is their level. Each row has its own axis.",
		Legend: []chart.Key{
			{Label: "old", Style: oldSideStyle},
			{Label: "new, slower", Style: verdictStyles[verdict.Slower]},
			{Label: "new, faster", Style: verdictStyles[verdict.Faster]},
		},
		Caption: v.caption(),
	}}
	for _, row := range rows {
		strip := func(label string, m verdict.Measurement, style chart.Style) chart.DotRow {
			return chart.DotRow{Label: label, Dots: []chart.Dot{{
				Style: style, Value: m.Median, Low: math.NaN(), High: math.NaN(), Samples: stats.Quantiles(m.Samples, maxDrawnSamples),
				Text: view.FormatValue(m.Median, row.Unit) + ", " + view.Plural(len(m.Samples), "sample"),
			}}}
		}
		d.Groups = append(d.Groups, chart.DotGroup{
			Title: view.SubjectText(row.Subject) + ": " + view.ChangeText(row.Ratio),
			X:     chart.Axis{Label: row.Unit, Log: true, Format: func(value float64) string { return view.FormatValue(value, row.Unit) }},
			Rows:  []chart.DotRow{strip("old", row.Old, oldSideStyle), strip("new", row.New, verdictStyles[row.Verdict])},
		})
	}
	return d
}

func (v *View) ulpChart(f *verdict.Finding) chart.Chart {
	names := make([]string, len(f.ULPs))
	for digits := range names {
		switch {
		case digits < 2:
			names[digits] = strconv.Itoa(digits)
		case digits <= 10:
			names[digits] = fmt.Sprintf("%d–%d", 1<<(digits-1), 1<<digits-1)
		default:
			names[digits] = fmt.Sprintf("< 2^%d", digits)
		}
	}
	return chart.Histogram{
		Frame:  chart.Frame{Title: f.Name, Subtitle: "How far the bits moved: " + f.Reason, Caption: v.caption()},
		X:      chart.Axis{Label: "distance from old to new, in units in the last place (ULP)", Names: names},
		Y:      chart.Axis{Label: "elements that differ"},
		Counts: f.ULPs,
	}
}
