package results

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/accelbench/accelbench/report/internal/page"
	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/internal/view"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/harness"
)

// maxChoices is the most drivers that can be read side by side. More are a history or a fleet.
const maxChoices = 12

// A choice is several drivers of one backend, and the rows that more than one of them has.
type choice struct {
	v       resultsView
	sources []*pool.Source
	// lines have a row for each source, or nil where the source lacks it.
	lines [][]*pool.Row
}

func (v resultsView) choices() []choice {
	type key struct{ pkg, name, unit string }
	var choices []choice
	rows := view.Filter(v.Rows, func(r *pool.Row) bool { return !harness.Owns(r.Name) && !pool.IsDetail(r.Unit, r.Advisory) })
	for _, backend := range pool.GroupBy(rows, func(r *pool.Row) string { return r.Source.Device.Backend }) {
		shared := slices.DeleteFunc(pool.GroupBy(backend, func(r *pool.Row) key { return key{r.Package, r.Name, r.Unit} }), func(same []*pool.Row) bool {
			return len(same) < 2 || !slices.ContainsFunc(same, (*pool.Row).Measured)
		})
		c := choice{v: v, sources: view.Distinct(view.Map(slices.Concat(shared...), func(r *pool.Row) *pool.Source { return r.Source }))}
		if len(c.sources) > maxChoices {
			continue
		}
		slices.SortFunc(c.sources, func(a, b *pool.Source) int { return a.Sibling - b.Sibling })
		for _, same := range shared {
			line := make([]*pool.Row, len(c.sources))
			for _, row := range same {
				line[slices.Index(c.sources, row.Source)] = row
			}
			c.lines = append(c.lines, line)
		}
		if len(c.lines) > 0 {
			choices = append(choices, c)
		}
	}
	slices.SortStableFunc(choices, func(a, b choice) int { return cmp.Compare(len(b.lines), len(a.lines)) })
	return choices
}

func (c choice) title() string {
	caveats := view.Distinct(view.Map(c.sources, func(s *pool.Source) string { return view.DeviceCaveat(s.Device) }))
	if len(caveats) > 1 {
		caveats = nil // The columns say it.
	}
	return view.Join(" ", view.Join(" on ", "Side by side", c.sources[0].Device.Backend), view.Parenthesised(view.Join("", caveats...)))
}

func (c choice) newTable(first ...string) *page.Table {
	mixed := len(pool.GroupBy(c.sources, func(s *pool.Source) string { return view.DeviceCaveat(s.Device) })) > 1
	return page.NewTable(append(first, view.Map(c.sources, func(s *pool.Source) string {
		if label := cmp.Or(s.Label, s.Runs[0].Source); !mixed {
			return label
		}
		return view.Join(" ", s.Label, view.Parenthesised(view.DeviceCaveat(s.Device)))
	})...)...)
}

func measured(row *pool.Row) bool { return row != nil && row.Measured() }

func firstMeasured(line []*pool.Row) *pool.Row { return line[slices.IndexFunc(line, measured)] }

// cost is the row's median, inverted if more is better. It is NaN unless the median is positive.
func cost(row *pool.Row) float64 {
	if !measured(row) || row.Median <= 0 {
		return math.NaN()
	}
	return view.TowardsWorse(row.Median, row.HigherIsBetter)
}

// ratioCells sets each cost against the smallest.
func ratioCells(costs []float64) []page.Cell {
	best := slices.Min(append(view.Filter(costs, func(c float64) bool { return !math.IsNaN(c) }), math.Inf(1)))
	return view.Map(costs, func(c float64) page.Cell {
		switch {
		case math.IsNaN(c):
			return page.NumberCell(c, view.Absent)
		case c == best:
			return page.NumberCell(1, "best").WithTone(page.Good)
		case c < 10*best:
			return page.NumberCell(c/best, fmt.Sprintf("×%.2f", c/best))
		}
		return page.NumberCell(c/best, formatMultiple(c/best))
	})
}

// rowTable gives each driver's median and its ratio to the best, for every row.
// The keys that all the rows share stand in the heading, to leave room for the figures.
func (c choice) rowTable() *page.Table {
	shared := slices.DeleteFunc(view.Parameters(firstMeasured(c.lines[0]).Name), func(p view.Parameter) bool {
		return len(c.lines) == 1 || slices.ContainsFunc(c.lines, func(line []*pool.Row) bool { return record.Key(firstMeasured(line).Name, p.Key) != p.Value })
	})
	t := c.newTable(view.Join(" with ", "benchmark", view.Join(" ", view.Map(shared, func(p view.Parameter) string { return p.Text })...)))
	for _, line := range c.lines {
		cells := ratioCells(view.Map(line, cost))
		for i, row := range line {
			if measured(row) {
				cells[i].Text = medianText(row) + " " + cells[i].Text
			} else if row != nil {
				cells[i].Text, cells[i].Tone = string(row.Outcome), outcomeCell(row.Outcome).Tone
			}
		}
		row := firstMeasured(line)
		name := view.WithoutKey(row.Name, "backend")
		for _, p := range shared {
			name = view.WithoutKey(name, p.Key)
		}
		t.Add(append([]page.Cell{page.TextCell(view.MetricLabel(c.v.qualified(row, name), row.Unit, row.HigherIsBetter))}, cells...)...)
	}
	return t
}

// caseTable sums up each case by the geometric mean of the rows that all its drivers measured.
// The case on which the drivers differ most comes first.
func (c choice) caseTable() *page.Table {
	label := func(line []*pool.Row) string {
		row := firstMeasured(line)
		return view.MetricLabel(c.v.caseTitle(row), row.Unit, row.HigherIsBetter)
	}
	// The other units of a timed row would say much the same again.
	lines := slices.DeleteFunc(slices.Clone(c.lines), func(line []*pool.Row) bool {
		row := firstMeasured(line)
		return row.Unit != record.Seconds && row.Source.Device.Backend != "" && !pool.IsBytes(row.Unit)
	})
	t, spans := c.newTable("case", "rows"), map[string]float64{}
	for _, same := range pool.GroupBy(lines, label) {
		name, present := label(same[0]), make([]bool, len(c.sources))
		for i := range present {
			present[i] = slices.ContainsFunc(same, func(line []*pool.Row) bool { return cost(line[i]) > 0 })
		}
		for i := range present {
			same = slices.DeleteFunc(same, func(line []*pool.Row) bool { return present[i] && math.IsNaN(cost(line[i])) })
		}
		means := make([]float64, len(c.sources))
		for i := range means {
			for _, line := range same {
				means[i] += math.Log(cost(line[i])) / float64(len(same))
			}
		}
		if known := view.Filter(means, func(m float64) bool { return !math.IsNaN(m) }); len(same) > 0 && len(known) > 1 {
			spans[name] = slices.Max(known) - slices.Min(known)
			t.Add(append([]page.Cell{page.TextCell(name), page.CountCell(len(same))}, ratioCells(view.Map(means, math.Exp))...)...)
		}
	}
	slices.SortStableFunc(t.Rows, func(a, b []page.Cell) int { return cmp.Compare(spans[b[0].Text], spans[a[0].Text]) })
	return t
}

func (c choice) addSummary(doc *page.Document) {
	if len(c.lines) <= fewRows {
		doc.AddDigest(c.title()+", as multiples of the best median", 3, c.rowTable())
	} else {
		doc.AddSummary(c.title()+", as the mean multiple of the best driver's cost", 3, c.caseTable())
	}
}
