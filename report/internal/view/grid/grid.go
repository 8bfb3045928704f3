// Package grid draws the rows of another tool's table in the shape that its users know: a curve by size, and a matrix by pair.
package grid

import (
	"cmp"
	"math"
	"slices"

	"github.com/accelbench/accelbench/report/internal/chart"
	"github.com/accelbench/accelbench/report/internal/page"
	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/internal/view"
	"github.com/accelbench/accelbench/report/record"
)

// The caps bound the time that drawing takes, and keep the lines of a panel apart.
const maxPictures, panelsPerPicture, maxLines = 12, 6, 7

// A Row is one benchmark in one unit.
type Row struct {
	Name, Unit     string
	HigherIsBetter bool
	// Values has one for each line, or NaN.
	Values []float64
	// Confirmed is set if a change from the first line to the last is beyond chance.
	Confirmed bool
}

// Add draws the rows that have a size or a pair, each in its first unit. lines names what their
// values stand for, such as two sides. A matrix sets the last against the first.
func Add(doc *page.Document, rows []Row, lines []string) {
	// accelbench's own cases have pictures of their own, and only they end in a backend with no printed name after it. Its pairs are drawn by rate.
	rows = view.Filter(rows, func(r Row) bool {
		if len(record.DevicesOf(r.Name)) == 2 {
			return r.HigherIsBetter
		}
		return record.Key(r.Name, "backend") == "" || record.Key(r.Name, "bench")+record.Key(r.Name, "metric") != ""
	})
	rows = view.Map(pool.GroupBy(rows, func(r Row) string { return r.Name }), func(units []Row) Row { return units[0] })
	// A cap leaves out the pictures in which nothing is confirmed.
	changedFirst := func(groups [][]Row) [][]Row {
		changed := func(rows []Row) bool { return slices.ContainsFunc(rows, func(r Row) bool { return r.Confirmed }) }
		return slices.Concat(view.Filter(groups, changed), view.Filter(groups, func(rows []Row) bool { return !changed(rows) }))
	}

	sized := pool.GroupBy(view.Filter(rows, func(r Row) bool { return r.size() > 0 }), Row.curve)
	var curves, matrices []page.Block
	for panels := range slices.Chunk(changedFirst(view.Filter(sized, func(rows []Row) bool { return len(rows) > 1 })), panelsPerPicture) {
		curves = append(curves, page.Picture{Name: "by size", Draw: func() chart.Chart { return curveChart(panels, lines) }})
	}
	pairs := view.Filter(rows, func(r Row) bool { return record.Key(r.Name, "from") != "" && record.Key(r.Name, "to") != "" })
	for _, cells := range changedFirst(pool.GroupBy(pairs, Row.matrix)) {
		if len(cells) > 1 {
			matrices = append(matrices, page.Picture{Name: "by pair " + cells[0].matrix(), Draw: func() chart.Chart { return matrixChart(cells, lines) }})
		}
	}
	doc.AddDetail("By size", view.FirstPictures(curves, maxPictures)...)
	doc.AddDetail("By pair", view.FirstPictures(matrices, maxPictures)...)
}

func (r Row) curve() string  { return view.WithoutKey(r.Name, "size") }
func (r Row) matrix() string { return view.WithoutKey(view.WithoutKey(r.Name, "from"), "to") }

// size is NaN for a row that has none in bytes.
func (r Row) size() float64 {
	if size, bytes := view.ParseQuantity(record.Key(r.Name, "size")); bytes {
		return size
	}
	return math.NaN()
}

func curveChart(panels [][]Row, lines []string) chart.Chart {
	c := chart.Lines{Frame: chart.Frame{Title: "By size", Subtitle: "Lines join medians. The notes name the sizes at which the difference is beyond chance."}}
	drawn := []int{0}
	for line := max(1, len(lines)-maxLines+1); line < len(lines); line++ {
		drawn = append(drawn, line)
	}
	for i, line := range drawn {
		c.Legend = append(c.Legend, chart.Key{Label: lines[line], Style: chart.Style{Color: chart.Color(i), Marker: i, Line: true}})
	}
	for _, rows := range panels {
		slices.SortStableFunc(rows, func(a, b Row) int { return cmp.Compare(a.size(), b.size()) })
		panel := chart.Panel{Title: view.Join(" ", view.CaseName(rows[0].Name), view.ParameterText(rows[0].Name, "size")), X: view.ValueAxis("B"), Y: view.ValueAxis(rows[0].Unit)}
		panel.X.Label = "size"
		for i, line := range drawn {
			panel.Series = append(panel.Series, chart.Series{Style: c.Legend[i].Style, Points: view.Map(rows, func(r Row) chart.Point {
				return chart.Point{X: r.size(), Y: r.Values[line], Low: math.NaN(), High: math.NaN()}
			})})
		}
		changes := view.Map(view.Filter(rows, func(r Row) bool { return r.Confirmed }), func(r Row) string {
			return record.Key(r.Name, "size") + ": " + view.ChangeText(r.ratio())
		})
		panel.Notes = view.FirstLines(changes, 4)
		c.Panels = append(c.Panels, panel)
	}
	return c
}

func (r Row) ratio() float64 { return r.Values[len(r.Values)-1] / r.Values[0] }

func matrixChart(cells []Row, lines []string) chart.Chart {
	const full = 1.5
	ends := func(key string) []string {
		names := view.Distinct(view.Map(cells, func(r Row) string { return record.Key(r.Name, key) }))
		slices.SortFunc(names, pool.NaturalOrder)
		return view.Map(names, func(name string) string { return key + "=" + name })
	}
	at := map[[2]string]Row{}
	for _, r := range cells {
		at[[2]string{"from=" + record.Key(r.Name, "from"), "to=" + record.Key(r.Name, "to")}] = r
	}
	h := chart.HeatMap{Rows: ends("from"), Columns: ends("to"), Frame: chart.Frame{
		Title:    cells[0].matrix(),
		Subtitle: "Each pair, " + lines[len(lines)-1] + " against " + lines[0] + ". A star marks a difference beyond chance.",
		Legend:   chart.RatioLegend(full, func(worse float64) string { return view.FormatRatio(view.TowardsWorse(worse, cells[0].HigherIsBetter)) }),
	}}
	h.Cell = func(row, column int) chart.Cell {
		r, ok := at[[2]string{h.Rows[row], h.Columns[column]}]
		if !ok {
			return chart.Cell{}
		}
		if !chart.Finite(r.ratio()) {
			return chart.Cell{Color: chart.Faint, Text: view.Absent}
		}
		text := view.FormatValue(r.Values[len(r.Values)-1], r.Unit) + ", " + view.ChangeText(r.ratio())
		if r.Confirmed {
			text += " *"
		}
		return chart.RatioCell(view.TowardsWorse(r.ratio(), r.HigherIsBetter), full, text)
	}
	return h
}
