package chart

import (
	"io"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Dots is a stack of groups of labelled rows, with dots and their intervals.
type Dots struct {
	Frame
	Groups []DotGroup
}

// A DotGroup is some rows over one axis. If the axis has no label, the rows hold only texts, and it is not drawn.
type DotGroup struct {
	Title string
	X     Axis
	// References are marked by dashed lines.
	References []float64
	// Band, unless it is empty, is a range to shade.
	Band [2]float64
	Rows []DotRow
}

// A DotRow has a line for each of its dots.
type DotRow struct {
	Label string
	Dots  []Dot
}

// A Dot is a value with its interval. Low and High are NaN where there is
// none. With a NaN Value only Text is shown, to say why.
type Dot struct {
	// Label names the dot's series, in a column between the row's label and the plot.
	Label            string
	Style            Style
	Value, Low, High float64
	// Samples are drawn as faint ticks behind the dot.
	Samples []float64
	// Text stands to the right of the plot.
	Text string
	// Alarm shows Text in the colour of a fault.
	Alarm bool
}

// Bar is a dot at the end of a line from zero.
func Bar(style Style, value float64, text string) Dot {
	return Dot{Style: style, Value: value, High: value, Text: text}
}

const (
	dotPitch    = vg.Length(13)
	rowPadding  = vg.Length(5)
	titleHeight = vg.Length(22)
	axisHeight  = vg.Length(40)
)

func (r DotRow) height() vg.Length { return dotPitch*vg.Length(max(len(r.Dots), 1)) + rowPadding }

func (g DotGroup) rowsHeight() vg.Length {
	var height vg.Length
	for _, row := range g.Rows {
		height += row.height()
	}
	return height
}

func (g DotGroup) footHeight() vg.Length {
	if g.X.Label == "" {
		return 2 * rowPadding
	}
	return axisHeight
}

// PNG implements Chart.
func (d Dots) PNG(w io.Writer) error {
	var labels, series, texts []string
	var height vg.Length
	for _, g := range d.Groups {
		height += g.rowsHeight() + g.footHeight()
		if g.Title != "" {
			height += titleHeight
		}
		for _, row := range g.Rows {
			labels = append(labels, row.Label)
			for _, dot := range row.Dots {
				series = append(series, dot.Label)
				if Finite(dot.Value) {
					texts = append(texts, dot.Text)
				}
			}
		}
	}
	series, middle := fitAll(noteText, series, 0.27*bodyWidth)
	if middle > 0 {
		middle += 12
	}
	labels, left := fitAll(labelText, labels, min(0.48*bodyWidth, 0.55*bodyWidth-middle))
	_, right := fitAll(noteText, texts, 0.3*bodyWidth)
	return d.render(w, height, func(c draw.Canvas) {
		top := c.Max.Y
		for _, g := range d.Groups {
			if g.Title != "" {
				write(c, headingText, c.Min.X, top-titleHeight/2, fit(headingText, g.Title, bodyWidth))
				top -= titleHeight
			}
			area := vg.Rectangle{
				Min: vg.Point{X: c.Min.X + left + middle + 14, Y: top - g.rowsHeight()},
				Max: vg.Point{X: c.Max.X - right - 16, Y: top},
			}
			place := g.drawGround(c, area)
			for _, row := range g.Rows {
				write(c, labelText, c.Min.X+4, top-row.height()/2, labels[0])
				for i, dot := range row.Dots {
					y := top - rowPadding/2 - dotPitch*(vg.Length(i)+0.5)
					write(c, noteText, area.Min.X-middle+4, y, series[i])
					dot.draw(c, area, y, place)
				}
				top, labels, series = top-row.height(), labels[1:], series[len(row.Dots):]
			}
			top -= g.footHeight()
		}
	})
}

// drawGround draws what lies behind the group's dots, and returns where in area a value goes.
func (g DotGroup) drawGround(c draw.Canvas, area vg.Rectangle) func(float64) vg.Length {
	values := append([]float64(nil), g.References...)
	top := area.Max.Y
	for i, row := range g.Rows {
		if i%2 == 0 {
			fillRect(c, paper, c.Min.X, top-row.height(), c.Max.X, top)
		}
		top -= row.height()
		for _, dot := range row.Dots {
			values = append(append(values, dot.Samples...), dot.Value, dot.Low, dot.High)
		}
	}
	x := g.X.fit(values, int(area.Size().X/55))
	place := func(v float64) vg.Length { return x.place(v, area.Min.X, area.Max.X) }
	if g.X.Label == "" {
		return place
	}
	if g.Band[0] < g.Band[1] {
		fillRect(c, Style{Color: Muted}.translucent(bandAlpha), place(g.Band[0]), area.Min.Y, place(g.Band[1]), area.Max.Y)
	}
	for _, tick := range x.ticks {
		c.StrokeLine2(gridLine, place(tick.Value), area.Min.Y-3, place(tick.Value), area.Max.Y)
		write(c, aligned(labelText, draw.XCenter), place(tick.Value), area.Min.Y-10, tick.Label)
	}
	c.StrokeLine2(draw.LineStyle{Color: Muted, Width: 0.7}, area.Min.X, area.Min.Y, area.Max.X, area.Min.Y)
	write(c, aligned(noteText, draw.XCenter), (area.Min.X+area.Max.X)/2, area.Min.Y-25, fit(noteText, x.label, area.Size().X))
	for _, v := range g.References {
		c.StrokeLine2(referenceLine, place(v), area.Min.Y, place(v), area.Max.Y)
	}
	return place
}

func (d Dot) draw(c draw.Canvas, area vg.Rectangle, y vg.Length, place func(float64) vg.Length) {
	style := noteStyle(d.Alarm)
	if !Finite(d.Value) {
		write(c, style, area.Min.X+4, y, fit(style, d.Text, c.Max.X-area.Min.X-8))
		return
	}
	for _, v := range d.Samples {
		c.StrokeLine2(draw.LineStyle{Color: Style{Color: Muted}.translucent(sampleAlpha), Width: 1.2}, place(v), y-5, place(v), y+5)
	}
	if Finite(d.Low) && Finite(d.High) {
		c.StrokeLine2(draw.LineStyle{Color: d.Style.ink(), Width: 1.8}, place(d.Low), y, place(d.High), y)
	}
	c.DrawGlyphNoClip(d.Style.glyph(), vg.Point{X: place(d.Value), Y: y})
	write(c, aligned(style, draw.XRight), c.Max.X-4, y, fit(style, d.Text, c.Max.X-area.Max.X-15))
}
