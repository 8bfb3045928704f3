package chart

import (
	"io"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Lines is a grid of panels, each with lines and their interval bands.
type Lines struct {
	Frame
	Panels []Panel
}

// A Panel is one pair of axes. Panels whose axes have the same labels share their Y range.
type Panel struct {
	Title  string
	X, Y   Axis
	Series []Series
	// Notes stand under the panel, and say what has no value.
	Notes []string
	// Alarm shows the notes in the colour of a fault.
	Alarm bool
}

// A Series is a line through points, in their order.
type Series struct {
	Style  Style
	Points []Point
	// Smooth leaves out the markers, for a computed curve.
	Smooth bool
}

// A Point is a value with its interval. A NaN Y breaks the line, and a NaN Low or High the band.
type Point struct{ X, Y, Low, High float64 }

// PNG implements Chart.
func (l Lines) PNG(w io.Writer) error {
	columns, plotHeight := 3, vg.Length(230)
	if len(l.Panels) <= 1 {
		columns, plotHeight = 1, 360
	} else if len(l.Panels) <= 8 {
		columns, plotHeight = 2, 290
	}
	values := map[[2]string][]float64{}
	for _, p := range l.Panels {
		for _, s := range p.Series {
			for _, point := range s.Points {
				values[p.labels()] = append(values[p.labels()], point.Y, point.Low, point.High)
			}
		}
	}
	const gutter = vg.Length(14)
	width := (bodyWidth+gutter)/vg.Length(columns) - gutter
	rows := slices.Collect(slices.Chunk(l.Panels, columns))
	var height vg.Length
	for _, row := range rows {
		titles, notes := textHeights(row, width)
		height += titles + plotHeight + notes
	}
	return l.render(w, height, func(c draw.Canvas) {
		top := c.Max.Y
		for _, row := range rows {
			titles, notes := textHeights(row, width)
			top -= titles
			for i, p := range row {
				width := width
				if len(row) == 1 {
					width = bodyWidth
				}
				left := c.Min.X + (width+gutter)*vg.Length(i)
				area := vg.Rectangle{Min: vg.Point{X: left, Y: top - plotHeight}, Max: vg.Point{X: left + width, Y: top}}
				p.draw(draw.Canvas{Canvas: c.Canvas, Rectangle: area}, values[p.labels()])
			}
			top -= plotHeight + notes
		}
	})
}

func (p Panel) labels() [2]string { return [2]string{p.X.Label, p.Y.Label} }

// textHeights returns the room that a row of panels needs above and below.
func textHeights(row []Panel, width vg.Length) (titles, notes vg.Length) {
	for _, p := range row {
		titles = max(titles, lineHeight*vg.Length(len(wrap(headingText, p.Title, width))))
		notes = max(notes, lineHeight*vg.Length(len(p.noteLines(width))))
	}
	return titles + 6, notes + 10
}

func (p Panel) noteLines(width vg.Length) []string {
	var lines []string
	for _, note := range p.Notes {
		lines = append(lines, wrap(noteText, note, width)...)
	}
	return lines
}

func (p Panel) draw(c draw.Canvas, ys []float64) {
	size := c.Size()
	title := wrap(headingText, p.Title, size.X)
	for i, line := range title {
		write(c, aligned(headingText, draw.XCenter), c.Center().X, c.Max.Y+lineHeight*vg.Length(len(title)-i)-3, line)
	}
	for i, line := range p.noteLines(size.X) {
		write(c, noteStyle(p.Alarm), c.Min.X, c.Min.Y-lineHeight*(vg.Length(i)+0.6), line)
	}
	var xs []float64
	var bands, lines []plot.Plotter
	for _, s := range p.Series {
		for _, point := range s.Points {
			xs = append(xs, point.X)
		}
		bands, lines = append(bands, layer(s.drawBand)), append(lines, layer(s.drawLine))
	}
	xTicks := int(size.X / 55)
	if len(p.X.Names) > 0 {
		xTicks = int(size.X / 30)
	}
	drawPlot(c, p.X.fit(xs, xTicks), p.Y.fit(ys, int(size.Y/28)), append(bands, lines...)...)
}

// stretches returns the runs of consecutive points that are usable.
func (s Series) stretches(usable func(Point) bool) [][]Point {
	var runs [][]Point
	start := 0
	for i := 0; i <= len(s.Points); i++ {
		if i == len(s.Points) || !finite(s.Points[i].X) || !usable(s.Points[i]) {
			if i > start {
				runs = append(runs, s.Points[start:i])
			}
			start = i + 1
		}
	}
	return runs
}

func (s Series) drawBand(c draw.Canvas, at func(x, y float64) vg.Point) {
	for _, run := range s.stretches(func(p Point) bool { return finite(p.Low) && finite(p.High) }) {
		outline := make([]vg.Point, 2*len(run))
		for i, p := range run {
			outline[i], outline[len(outline)-1-i] = at(p.X, p.Low), at(p.X, p.High)
		}
		if len(run) == 1 {
			fillRect(c, s.Style.band(), outline[0].X-3, outline[0].Y, outline[1].X+3, outline[1].Y)
		} else {
			c.FillPolygon(s.Style.band(), outline)
		}
	}
}

func (s Series) drawLine(c draw.Canvas, at func(x, y float64) vg.Point) {
	for _, run := range s.stretches(func(p Point) bool { return finite(p.Y) }) {
		path := make([]vg.Point, len(run))
		for i, p := range run {
			path[i] = at(p.X, p.Y)
		}
		c.StrokeLines(s.Style.line(), path)
		if !s.Smooth {
			for _, point := range path {
				c.DrawGlyphNoClip(s.Style.glyph(), point)
			}
		}
	}
}
