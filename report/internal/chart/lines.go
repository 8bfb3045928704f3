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
	// OwnRanges is set if the panels are not to be compared with each other.
	OwnRanges bool
}

// A Panel is one pair of axes. Unless they have their own, panels whose axes have the same labels share their Y range.
type Panel struct {
	Title  string
	X, Y   Axis
	Series []Series
	Marks  []Mark
	// Notes stand under the panel, and say what has no value.
	Notes []string
	// Alarm shows the notes in the colour of a fault.
	Alarm bool
}

// PNG implements Chart.
func (l Lines) PNG(w io.Writer) error {
	columns, plotHeight := 3, vg.Length(230)
	if len(l.Panels) <= 1 {
		columns, plotHeight = 1, 360
	} else if len(l.Panels) <= 8 {
		columns, plotHeight = 2, 290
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
				p.draw(draw.Canvas{Canvas: c.Canvas, Rectangle: area}, l.rangeOf(p))
			}
			top -= plotHeight + notes
		}
	})
}

// rangeOf returns the values that a panel's Y axis must cover.
func (l Lines) rangeOf(p Panel) (ys []float64) {
	for _, other := range l.Panels {
		if other.X.Label == p.X.Label && other.Y.Label == p.Y.Label && (!l.OwnRanges || other.Title == p.Title) {
			for _, s := range other.Series {
				for _, point := range s.Points {
					ys = append(ys, point.Y, point.Low, point.High)
				}
			}
		}
	}
	return ys
}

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
		s = s.condensed()
		bands, lines = append(bands, layer(s.drawBand)), append(lines, layer(s.drawLine))
	}
	xTicks := int(size.X / 55)
	if len(p.X.Names) > 0 {
		xTicks = int(size.X / 30)
	}
	if len(p.Marks) > 0 {
		c, bands = draw.Crop(c, 0, 0, 0, -markRows*lineHeight), append(bands, layer(p.drawMarks))
	}
	drawPlot(c, p.X.fit(xs, xTicks), p.Y.fit(ys, int(size.Y/28)), append(bands, lines...)...)
}
