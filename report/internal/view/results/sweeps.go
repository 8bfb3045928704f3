package results

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/accelbench/accelbench/report/internal/chart"
	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/internal/view"
	"github.com/accelbench/accelbench/report/record"
)

const (
	panelsPerPicture = 12
	maxColouredLines = 7
	maxSweepLines    = 16
)

func position(row *pool.Row, key string) float64 {
	v, _ := view.ParseQuantity(view.ValueOf(row.Name, key))
	return v
}

// A sweep is one panel of a picture. It shows rows of one unit along one numeric key.
type sweep struct {
	key string
	// The source and the lineKeys tell the lines apart. Every other key has one value in the whole panel.
	lineKeys []string
	rows     []*pool.Row
}

func (s sweep) title(row *pool.Row) string {
	return view.ParameterText(row.Name, append([]string{s.key}, s.lineKeys...)...)
}

// positions returns the distinct values of the key, in order.
func (s sweep) positions() []float64 {
	xs := view.Filter(view.Map(s.rows, func(r *pool.Row) float64 { return position(r, s.key) }), chart.Finite)
	slices.Sort(xs)
	return slices.Compact(xs)
}

// findSweeps puts as many lines into each panel as stay readable.
func (v resultsView) findSweeps(rows []*pool.Row) (sweeps []sweep, rest []*pool.Row) {
	numeric, lineKeys := splitKeys(rows)
	if rows[0].Source.Device.Backend != "" {
		lineKeys = []string{"memory"}
	} else if len(numeric) > 1 {
		// Without backends to tell apart, colours can tell lines apart, so a small grid fits in one panel.
		if all := slices.Concat(lineKeys, numeric[1:]); len(pool.GroupBy(rows, v.lineName(all))) <= maxColouredLines {
			numeric, lineKeys = numeric[:1], all
		}
	}
	sweeps, rest = v.sweepsAlong(rows, numeric, lineKeys)
	if len(pool.GroupBy(sweptRows(sweeps), v.lineName(lineKeys))) > maxSweepLines {
		return v.sweepsAlong(rows, numeric, nil)
	}
	return sweeps, rest
}

func sweptRows(sweeps []sweep) []*pool.Row {
	return slices.Concat(view.Map(sweeps, func(s sweep) []*pool.Row { return s.rows })...)
}

// sweepsAlong tries each numeric key in order, and keeps the panels that show a row for the first time.
// A full grid is therefore drawn along one key, and two separate sweeps along both of theirs.
// Lines with too few points would be unreadable, so their rows are returned in rest.
func (v resultsView) sweepsAlong(rows []*pool.Row, numeric, lineKeys []string) (sweeps []sweep, rest []*pool.Row) {
	shown := map[*pool.Row]bool{}
	for _, least := range []int{3, 2} {
		for _, key := range numeric {
			along := sweep{key: key, lineKeys: lineKeys}
			for _, unit := range byUnit(view.Filter(rows, func(r *pool.Row) bool { return chart.Finite(position(r, key)) })) {
				for _, panel := range pool.GroupBy(unit, along.title) {
					along.rows = longLines(pool.GroupBy(panel, v.lineName(lineKeys)), key, least)
					if !slices.ContainsFunc(along.rows, func(r *pool.Row) bool { return r.Measured() && !shown[r] }) {
						continue
					}
					sweeps = append(sweeps, along)
					for _, row := range along.rows {
						shown[row] = true
					}
				}
			}
		}
	}
	return sweeps, view.Filter(rows, func(r *pool.Row) bool { return !shown[r] })
}

// longLines returns the rows of the lines with at least that many points. Two points are enough only if no line has more.
func longLines(lines [][]*pool.Row, key string, least int) []*pool.Row {
	var rows []*pool.Row
	for _, line := range lines {
		points := len(sweep{key: key, rows: line}.positions())
		if least == 2 && points > 2 {
			return nil
		}
		if points >= least {
			rows = append(rows, line...)
		}
	}
	return rows
}

// splitKeys returns the keys that take several numbers, most first, and the others.
func splitKeys(rows []*pool.Row) (numeric, others []string) {
	values := map[string]int{}
	for _, row := range rows {
		for _, p := range view.Parameters(row.Name) {
			if _, seen := values[p.Key]; seen {
				continue
			}
			if values[p.Key] = len(sweep{key: p.Key, rows: rows}.positions()); values[p.Key] > 1 {
				numeric = append(numeric, p.Key)
			} else {
				others = append(others, p.Key)
			}
		}
	}
	slices.SortStableFunc(numeric, func(a, b string) int { return cmp.Compare(values[b], values[a]) })
	return numeric, others
}

func (v resultsView) lineName(keys []string) func(*pool.Row) string {
	return func(row *pool.Row) string {
		words := []string{v.shortName(row)}
		for _, p := range view.Parameters(row.Name) {
			if slices.Contains(keys, p.Key) {
				words = append(words, strings.TrimPrefix(p.Text, "memory="))
			}
		}
		return view.Join(" ", words...)
	}
}

// lineStyles gives each line the colour and the dashes of its driver, and a marker of its own.
func (v resultsView) lineStyles(rows []*pool.Row, name func(*pool.Row) string) (map[string]chart.Style, []chart.Key) {
	styles := map[string]chart.Style{}
	var legend []chart.Key
	perBackend := map[string]int{}
	for _, line := range pool.GroupBy(view.Filter(rows, (*pool.Row).Measured), name) {
		style, backend := v.sourceStyle(line[0].Source), record.Key(line[0].Name, "backend")
		style.Marker, style.Line = perBackend[backend], true
		if backend == "" {
			style.Color = chart.Color(style.Marker)
		}
		perBackend[backend]++
		styles[name(line[0])] = style
		if label := name(line[0]); label != "" {
			legend = append(legend, chart.Key{Label: label, Style: style})
		}
	}
	return styles, legend
}

// sweepChart draws some of the sweeps of a case, all of whose rows are given.
func (v resultsView) sweepChart(title string, sweeps []sweep, rows []*pool.Row, notes []string) chart.Chart {
	l := chart.Lines{Frame: v.frame(title, "Lines join medians, and bands are their 95% intervals.", rows)}
	l.Caption = append(view.FirstLines(notes, 6), l.Caption...)
	name := v.lineName(sweeps[0].lineKeys)
	var styles map[string]chart.Style
	styles, l.Legend = v.lineStyles(sweptRows(sweeps), name)
	for _, s := range sweeps {
		measured := view.Filter(s.rows, (*pool.Row).Measured)
		x, place := s.axis()
		panel := chart.Panel{Title: s.title(measured[0]), X: x, Y: metricAxis(measured[0])}
		missing := view.Filter(s.rows, func(r *pool.Row) bool { return !r.Measured() })
		panel.Notes = view.FirstLines(v.outcomeNotes(missing, func(r *pool.Row) string { return view.ValueOf(r.Name, s.key) }), 8)
		panel.Alarm = slices.ContainsFunc(missing, isFault)
		for _, line := range pool.GroupBy(s.rows, name) {
			series := chart.Series{Style: styles[name(line[0])]}
			for _, row := range line {
				series.Points = append(series.Points, chart.Point{X: place(position(row, s.key)), Y: row.Median, Low: row.Low, High: row.High})
			}
			slices.SortStableFunc(series.Points, func(a, b chart.Point) int { return cmp.Compare(a.X, b.X) })
			panel.Series = append(panel.Series, series)
		}
		l.Panels = append(l.Panels, panel)
	}
	return l
}

// exactText formats x without rounding it, as in "4 KiB" or "4097 B".
func exactText(x float64, unit string) string {
	text := view.FormatValue(x, unit)
	if read, _ := view.ParseQuantity(strings.ReplaceAll(text, " ", "")); read != x {
		return view.Join(" ", strconv.FormatFloat(x, 'g', 9, 64), unit)
	}
	return text
}

// axis returns a logarithmic axis. If the values include 0, or are few and close together, it spaces them evenly instead.
func (s sweep) axis() (axis chart.Axis, place func(float64) float64) {
	xs, unit := s.positions(), ""
	if _, bytes := view.ParseQuantity(view.ValueOf(s.rows[0].Name, s.key)); bytes {
		unit = "B"
	}
	axis = view.ValueAxis(unit)
	axis.Label = s.key
	if xs[0] > 0 && (xs[len(xs)-1] >= 10*xs[0] || len(xs) > 8) {
		axis.Ticks = xs
		axis.Format = func(x float64) string { return exactText(x, unit) }
		return axis, func(x float64) float64 { return x }
	}
	axis.Names = make([]string, len(xs))
	place = func(x float64) float64 { return float64(slices.Index(xs, x)) }
	for _, row := range s.rows {
		axis.Names[int(place(position(row, s.key)))] = view.ValueOf(row.Name, s.key)
	}
	return axis, place
}
