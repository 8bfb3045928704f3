package chart

import (
	"io"
	"strconv"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A Histogram has one bar, labelled with its count, for each of X's Names.
type Histogram struct {
	Frame
	X, Y   Axis
	Counts []int
}

// PNG implements Chart.
func (h Histogram) PNG(w io.Writer) error {
	const height = 300
	tops := []float64{0}
	for _, count := range h.Counts {
		tops = append(tops, 1.05*float64(count)) // room for the label
	}
	bars := func(c draw.Canvas, at func(x, y float64) vg.Point) {
		for i, count := range h.Counts {
			if count == 0 {
				continue
			}
			foot, top := at(float64(i)-0.4, 0), at(float64(i)+0.4, float64(count))
			fillRect(c, blue, foot.X, foot.Y, top.X, max(top.Y, foot.Y+1))
			write(c, aligned(labelText, draw.XCenter), (foot.X+top.X)/2, top.Y+8, strconv.Itoa(count))
		}
	}
	return h.render(w, height, func(c draw.Canvas) {
		drawPlot(c, h.X.fit(nil, int(c.Size().X/30)), h.Y.fit(tops, height/28), layer(bars))
	})
}
