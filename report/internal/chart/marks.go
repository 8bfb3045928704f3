package chart

import (
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A Mark is a vertical line with a text at its top.
type Mark struct {
	X     float64
	Style Style
	Text  string
}

// markRows is the room for the marks' texts, above the plot.
const markRows = 2

func (p Panel) drawMarks(c draw.Canvas, at func(x, y float64) vg.Point) {
	// Each text takes the lowest row that has room. If none has, only the line is drawn.
	var taken [markRows]vg.Length
	for _, m := range p.Marks {
		x := at(m.X, 1).X
		c.StrokeLine2(m.Style.line(), x, c.Min.Y, x, c.Max.Y)
		style := headingText
		style.Color = m.Style.ink()
		text := fit(style, m.Text, 240)
		width := style.Width(text)
		left := max(c.Min.X, min(x-width/2, c.Max.X-width))
		for row := range taken {
			if left > taken[row] {
				write(c, style, left, c.Max.Y+lineHeight*(vg.Length(row)+0.6), text)
				taken[row] = left + width + 6
				break
			}
		}
	}
}
