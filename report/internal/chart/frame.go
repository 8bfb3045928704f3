// Package chart draws the pictures of a report as PNG files. No other package imports gonum/plot.
//
// It knows nothing of benchmarks or backends. Each kind of chart embeds a [Frame], which draws
// the title, legend and caption. An [Axis] chooses the range and ticks, and accepts any data.
package chart

import (
	"image/color"
	"image/png"
	"io"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
)

// A Chart can draw itself.
type Chart interface {
	PNG(w io.Writer) error
}

// IsSinglePoint reports whether the chart would show no more than one value, which a sentence does better.
func IsSinglePoint(c Chart) bool {
	if h, ok := c.(HeatMap); ok {
		return len(h.Rows)*len(h.Columns) == 1
	}
	d, ok := c.(Dots)
	values := 0
	for _, g := range d.Groups {
		for _, row := range g.Rows {
			for _, dot := range row.Dots {
				if Finite(dot.Value) || dot.Alarm {
					values += max(1, len(dot.Samples))
				}
			}
		}
	}
	return ok && values <= 1
}

// A Frame is what surrounds every chart. Long texts are wrapped.
type Frame struct {
	Title string
	// Subtitle says how to read the picture.
	Subtitle string
	Legend   []Key
	// Caption names devices, drivers and dates, a line each.
	Caption []string
}

// A Key is one entry of a legend.
type Key struct {
	Label string
	Style Style
}

// Lengths are in points.
const (
	dpi        = 108
	pixel      = vg.Inch / dpi
	margin     = vg.Length(16)
	frameWidth = vg.Length(880)
	bodyWidth  = frameWidth - 2*margin
	lineHeight = vg.Length(15)

	maxKeys         = 36
	maxCaptionLines = 16
)

// render draws the frame around a body that is bodyWidth wide and height high, and writes the PNG.
func (f Frame) render(w io.Writer, height vg.Length, body func(draw.Canvas)) error {
	subtitle := wrap(noteText, f.Subtitle, bodyWidth)
	legend, legendHeight := layOutLegend(f.Legend)
	var caption []string
	for _, line := range f.Caption {
		caption = append(caption, wrap(noteText, line, bodyWidth)...)
	}
	if len(caption) > maxCaptionLines {
		caption = append(caption[:maxCaptionLines-1], "…")
	}
	above := margin + 24 + lineHeight*vg.Length(len(subtitle)) + legendHeight + 10
	below := margin + lineHeight*vg.Length(len(caption)) + 6

	image := vgimg.NewWith(vgimg.UseWH(frameWidth, above+height+below), vgimg.UseDPI(dpi))
	c := draw.New(image)
	write(c, titleText, margin, c.Max.Y-margin-8, fit(titleText, f.Title, bodyWidth))
	writeLines(c, c.Max.Y-margin-24, subtitle)
	for _, key := range legend {
		at := vg.Point{X: margin + key.at.X, Y: c.Max.Y - above + 10 + legendHeight - key.at.Y}
		key.Style.sample(c, at)
		write(c, labelText, at.X+keyWidth, at.Y, key.Label)
	}
	writeLines(c, below-6, caption)
	body(draw.Crop(c, margin, -margin, below, -above))

	encoder := png.Encoder{CompressionLevel: png.BestSpeed}
	return encoder.Encode(w, image.Image())
}

func writeLines(c draw.Canvas, top vg.Length, lines []string) {
	for i, line := range lines {
		write(c, noteText, margin, top-lineHeight*(vg.Length(i)+0.5), line)
	}
}

// A placedKey is at a distance right of and below the legend's corner.
type placedKey struct {
	Key
	at vg.Point
}

const keyWidth = vg.Length(28)

func layOutLegend(keys []Key) (placed []placedKey, height vg.Length) {
	if len(keys) == 0 {
		return nil, 0
	}
	if len(keys) > maxKeys {
		keys = append(keys[:maxKeys-1:maxKeys-1], Key{Label: "…", Style: Style{Color: color.White}})
	}
	at := vg.Point{Y: 12}
	for _, key := range keys {
		key.Label = fit(labelText, key.Label, bodyWidth-keyWidth)
		width := keyWidth + labelText.Width(key.Label)
		if at.X > 0 && at.X+width > bodyWidth {
			at = vg.Point{Y: at.Y + lineHeight + 1}
		}
		placed = append(placed, placedKey{key, at})
		at.X += width + 18
	}
	return placed, at.Y + 8
}

func fillRect(c draw.Canvas, fill color.Color, x0, y0, x1, y1 vg.Length) {
	c.FillPolygon(fill, []vg.Point{{X: x0, Y: y0}, {X: x1, Y: y0}, {X: x1, Y: y1}, {X: x0, Y: y1}})
}
