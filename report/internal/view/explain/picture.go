package explain

import (
	"fmt"

	"github.com/accelbench/accelbench/report/evidence"
	"github.com/accelbench/accelbench/report/internal/chart"
	"github.com/accelbench/accelbench/report/internal/page"
	"github.com/accelbench/accelbench/report/internal/view"
	"github.com/accelbench/accelbench/report/record"
)

// pictureName is the name of a result's picture, less ".png".
func pictureName(index int) string { return fmt.Sprint("explain-", index+1) }

// bars is a picture of amounts under the two drivers.
type bars struct{ chart.Dots }

var styles = evidence.Pair[chart.Style]{{Color: chart.Color(0), Marker: 3}, {Color: chart.Color(3)}}

func (s Sides) newBars(title, subtitle string, devices evidence.Pair[record.Device]) *bars {
	b := &bars{chart.Dots{Frame: chart.Frame{Title: title, Subtitle: subtitle}}}
	for side, run := range []*record.Run{s.Old, s.New} {
		b.Legend = append(b.Legend, chart.Key{Label: run.Label, Style: styles[side]})
		b.Caption = append(b.Caption, run.Label+": "+view.DeviceText(devices[side]))
	}
	return b
}

func (b *bars) add(title, axis, unit string, changes []change) {
	g := chart.DotGroup{Title: title, X: chart.Axis{Label: axis, Include: []float64{0}, Format: func(v float64) string { return amount(v, unit) }}}
	for _, c := range view.First(changes, 10) {
		row := chart.DotRow{Label: view.Join(" ", c.name, view.Parenthesised(c.library))}
		for side, v := range []float64{c.old, c.new} {
			row.Dots = append(row.Dots, chart.Bar(styles[side], v, amount(v, unit)))
		}
		g.Rows = append(g.Rows, row)
	}
	if len(g.Rows) > 0 {
		b.Groups = append(b.Groups, g)
	}
}

func (b *bars) picture(index int) []page.Block {
	if len(b.Groups) == 0 {
		return nil
	}
	return []page.Block{page.Picture{Name: pictureName(index), Draw: func() chart.Chart { return b.Dots }}}
}

// picture draws the time and its parts. There is none for a result that has no time.
func (e *explanation) picture(index int, r *result) []page.Block {
	if !r.timed() {
		return nil
	}
	b := e.newBars(r.name, "It"+e.inShort(r)[len(r.name):], e.devicesOf(r))
	b.add("Working and waiting", "time per operation", record.Seconds, view.Filter(r.totals, func(c change) bool { return c.unit == record.Seconds }))
	if r.unit == instructions {
		b.add("Functions, largest growth first", "instructions per operation", "", r.functions)
	} else {
		b.add("Functions, largest growth first", "time per operation, from samples", record.Seconds, r.functions)
	}
	kernel := view.First(r.syscalls, 9)
	if r.faults.old+r.faults.new > 0 {
		kernel = append([]change{r.faults}, kernel...)
	}
	b.add("System calls and page faults", "number per operation", "", kernel)
	return b.picture(index)
}
