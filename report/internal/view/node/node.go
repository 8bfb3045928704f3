// Package node shows the rows that span a node: its devices side by side, its pairs as a matrix, and what stands out among them.
package node

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/accelbench/accelbench/report/internal/chart"
	"github.com/accelbench/accelbench/report/internal/fleet"
	"github.com/accelbench/accelbench/report/internal/page"
	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/internal/view"
	"github.com/accelbench/accelbench/report/record"
)

// A View is one driver's results on the devices of a node.
type View struct {
	Source *pool.Source
	device record.Device
	// cells has one for each benchmark: its rate, or how it ended without one.
	cells []fleet.Standing
}

// New returns nil for a source that has no such rows.
func New(source *pool.Source) *View {
	if source.Device.Node == nil {
		return nil
	}
	v := &View{source, source.Device, fleet.Within(source)}
	for _, r := range source.Rows {
		isCheck := slices.ContainsFunc(source.Findings, func(f *pool.Finding) bool { return f.Name == r.Name })
		if record.DevicesOf(r.Name) != nil && !r.Measured() && !isCheck && !slices.ContainsFunc(v.cells, func(c fleet.Standing) bool { return c.Row.Name == r.Name }) {
			v.cells = append(v.cells, fleet.Standing{Row: r, Ratio: math.NaN()})
		}
	}
	if v.cells == nil {
		return nil
	}
	return v
}

func nameOf(c fleet.Standing) string { return c.Row.Name }

// Summary says what the node has.
func (v *View) Summary() string {
	return fmt.Sprintf("%d devices of one kind, with these pairs: %s.", len(v.device.Node), pool.LinkTally(v.device.Node))
}

// Ranges gives the lowest and the highest rate of each benchmark, over its devices or pairs.
func (v *View) Ranges() []string {
	measured := view.Filter(v.cells, func(c fleet.Standing) bool { return c.Row.Measured() })
	return view.Map(pool.GroupBy(measured, rowTitle), func(same []fleet.Standing) string {
		rates := view.Map(same, func(c fleet.Standing) float64 { return c.Row.Median })
		return rowTitle(same[0]) + ": " + rate(slices.Min(rates), same[0]) + " to " + rate(slices.Max(rates), same[0])
	})
}

// Outliers names each device or pair that is slower than those of its kind, and each pair that alone lacks peer access.
func (v *View) Outliers() (lines []string) {
	slow := view.Filter(v.cells, func(c fleet.Standing) bool { return c.Slow })
	slices.SortStableFunc(slow, func(a, b fleet.Standing) int { return cmp.Compare(a.Ratio, b.Ratio) })
	culprits := pool.Culprits(view.Map(slow, nameOf), view.Map(v.cells, nameOf))
	keysOf := func(c fleet.Standing) string {
		return cmp.Or(culprits[c.Row.Name], record.DeviceKeys(record.DevicesOf(c.Row.Name)...))
	}
	for _, same := range pool.GroupBy(slow, keysOf) {
		worst, peers := same[0], "devices"
		if link := v.device.LinkOf(worst.Row.Name); link != "" {
			peers = "pairs " + pool.LinkPhrase(link)
		}
		line := fmt.Sprintf("%s is slow: %s reaches %s, against %s for the %s", v.title(keysOf(worst)), rowTitle(worst), rate(worst.Row.Median, worst), rate(worst.Row.Median/worst.Ratio, worst), peers)
		if len(same) > 1 {
			line += fmt.Sprintf(" (and %d more)", len(same)-1)
		}
		lines = append(lines, line)
	}
	// Peer access goes by groups of devices, so two that each reach a third should reach each other.
	var cut []string
	for _, from := range v.device.Node {
		for _, to := range v.device.Node {
			if from.Links[to.Index] == record.ThroughHost && v.reachesAllBut(from, to) && v.reachesAllBut(to, from) {
				cut = append(cut, v.title(record.DeviceKeys(from.Index, to.Index))+" has no peer access, though both devices reach all others")
			}
		}
	}
	if len(cut) < len(v.device.Node) {
		lines = append(lines, cut...)
	}
	return lines
}

func (v *View) reachesAllBut(d, except record.NodeDevice) bool {
	return !slices.ContainsFunc(v.device.Node, func(other record.NodeDevice) bool {
		return other.Index != except.Index && d.Links[other.Index] == record.ThroughHost
	})
}

// title adds the bus addresses to the keys of a device or pair.
func (v *View) title(keys string) string {
	buses := view.Map(strings.Split(keys, "/"), func(part string) string {
		_, index, _ := strings.Cut(part, "=")
		return v.device.NodeDevice(index).Bus
	})
	return view.Join(" ", keys, view.Parenthesised(view.Join(" to ", buses...)))
}

func rowTitle(c fleet.Standing) string {
	return view.Join(" ", view.CaseName(c.Row.Name), view.ParameterText(record.WithoutDevices(c.Row.Name)))
}

func rate(value float64, c fleet.Standing) string {
	if c.Row.Unit == "B/s" {
		return view.FormatValue(value, c.Row.Unit)
	}
	return view.FormatNumber(value/1e9) + " G" + c.Row.Unit
}

// A matrix has a column for each device.
type matrix struct {
	title, corner, columnKey string
	rows                     []string
	cells                    map[[2]string]fleet.Standing
}

// Blocks returns a table and a picture of the devices, and the same of the pairs.
func (v *View) Blocks() (blocks []page.Block) {
	devices := &matrix{title: "Each device", corner: "benchmark", columnKey: "device=", cells: map[[2]string]fleet.Standing{}}
	pairs := &matrix{title: "Each pair of devices", corner: "copy", columnKey: "to=", cells: map[[2]string]fleet.Standing{}}
	for _, c := range v.cells {
		ends := record.DevicesOf(c.Row.Name)
		m, row := devices, rowTitle(c)
		if len(ends) == 2 {
			m, row = pairs, "from="+ends[0]
		}
		m.rows, m.cells[[2]string{row, m.columnKey + ends[len(ends)-1]}] = append(m.rows, row), c
	}
	for _, m := range []*matrix{devices, pairs} {
		if m.rows = view.Distinct(m.rows); len(m.rows) > 0 {
			slices.SortFunc(m.rows, pool.NaturalOrder)
			columns := view.Map(v.device.Node, func(d record.NodeDevice) string { return m.columnKey + strconv.Itoa(d.Index) })
			blocks = append(blocks, v.table(m, columns), page.Picture{Name: m.title, Draw: func() chart.Chart { return v.chart(m, columns) }})
		}
	}
	return blocks
}

// text gives a cell's rate or outcome. It names the link only where the node has several kinds.
func (v *View) text(c fleet.Standing) string {
	text := string(c.Row.Outcome)
	if c.Row.Measured() {
		text = rate(c.Row.Median, c)
	}
	if c.Slow {
		text += " *"
	}
	link := v.device.LinkOf(c.Row.Name)
	if slices.ContainsFunc(v.cells, func(other fleet.Standing) bool { return cmp.Or(v.device.LinkOf(other.Row.Name), link) != link }) {
		return view.Join(", ", text, link)
	}
	return text
}

func (v *View) table(m *matrix, columns []string) *page.Table {
	t := page.NewTable(append([]string{m.corner}, columns...)...)
	for _, row := range m.rows {
		t.Add(append([]page.Cell{page.TextCell(row)}, view.Map(columns, func(column string) page.Cell {
			c, ok := m.cells[[2]string{row, column}]
			if !ok {
				return page.NumberCell(math.NaN(), "")
			} else if c.Slow || c.Row.Outcome.Bad() {
				return page.NumberCell(c.Row.Median, v.text(c)).WithTone(page.Bad)
			}
			return page.NumberCell(c.Row.Median, v.text(c))
		})...)...)
	}
	return t
}

func (v *View) chart(m *matrix, columns []string) chart.Chart {
	const full = 2
	return chart.HeatMap{
		Rows: m.rows, Columns: columns,
		Frame: chart.Frame{
			Title:    view.Join(" on ", m.title, view.Join(" ", v.device.Backend, view.Parenthesised(view.DeviceCaveat(v.device)))),
			Subtitle: v.Summary() + " Colours set each rate against the median of its kind, and a star marks an outlier.",
			Legend:   chart.RatioLegend(full, func(worse float64) string { return view.FormatRatio(1 / worse) }),
		},
		Cell: func(row, column int) chart.Cell {
			switch c, ok := m.cells[[2]string{m.rows[row], columns[column]}]; {
			case !ok:
				return chart.Cell{}
			case c.Row.Outcome.Bad():
				return chart.RatioCell(full, full, v.text(c))
			case math.IsNaN(c.Ratio):
				return chart.Cell{Color: chart.Faint, Text: v.text(c)}
			default:
				return chart.RatioCell(1/c.Ratio, full, v.text(c))
			}
		},
	}
}
