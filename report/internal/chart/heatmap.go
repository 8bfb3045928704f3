package chart

import (
	"cmp"
	"image/color"
	"io"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A HeatMap is a grid of coloured cells. If there are too many rows or columns to draw,
// neighbours are merged, and the cell with the greatest Weight gives the colour and the label.
// This keeps one outlier among thousands visible.
type HeatMap struct {
	Frame
	Rows, Columns []string
	Cell          func(row, column int) Cell
}

// A Cell is one box of a HeatMap.
type Cell struct {
	// Color is nil for a blank cell.
	Color color.Color
	// Text is shown where there is room.
	Text string
	// Weight, at least 0, is how much the cell matters, such as the size of a change.
	Weight float64
}

// RatioCell is the cell for a ratio in which more is worse, saturated at full and 1/full.
func RatioCell(ratio, full float64, text string) Cell {
	cell := Cell{Color: RatioColor(ratio, full), Text: text}
	if weight := math.Abs(math.Log(ratio)); !math.IsNaN(weight) {
		cell.Weight = weight
	}
	return cell
}

// RatioLegend explains the colours of RatioCell.
func RatioLegend(full float64, format func(ratio float64) string) []Key {
	var keys []Key
	for _, power := range []float64{-1, -0.5, 0, 0.5, 1} {
		ratio := math.Pow(full, power)
		keys = append(keys, Key{format(ratio), Style{Color: RatioColor(ratio, full), Swatch: true}})
	}
	keys[0].Label += " or better"
	keys[len(keys)-1].Label += " or worse"
	return append(keys, Key{"no data", Style{Color: Faint, Swatch: true}})
}

const (
	maxHeatRows    = 250
	maxHeatColumns = 200
	// Up to MaxLabelledRows, each row has a label.
	MaxLabelledRows = 160
	labelPitch      = vg.Length(13)
)

// A stripe is a drawn row or column.
type stripe struct {
	label  string
	weight float64
}

// merge reduces the map to the cells and stripes that are drawn.
func (h HeatMap) merge() (cells [][]Cell, rows, columns []stripe) {
	rows = make([]stripe, min(len(h.Rows), maxHeatRows))
	columns = make([]stripe, min(len(h.Columns), maxHeatColumns))
	cells = make([][]Cell, len(rows))
	for i := range cells {
		cells[i] = make([]Cell, len(columns))
	}
	offer := func(s *stripe, label string, weight float64) {
		if s.label == "" || weight > s.weight {
			*s = stripe{label, weight}
		}
	}
	for row, rowLabel := range h.Rows {
		for column, columnLabel := range h.Columns {
			i, j := row*len(rows)/len(h.Rows), column*len(columns)/len(h.Columns)
			cell := h.Cell(row, column)
			if cells[i][j].Color == nil || cell.Weight > cells[i][j].Weight {
				cells[i][j] = cell
			}
			offer(&rows[i], rowLabel, cell.Weight)
			offer(&columns[j], columnLabel, cell.Weight)
		}
	}
	return cells, rows, columns
}

// chooseLabels drops each label that would overlap one of greater weight, and fits the others into limit.
func chooseLabels(stripes []stripe, pitch, limit vg.Length) (labels []string, widest vg.Length) {
	order := make([]int, len(stripes))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(stripes[b].weight, stripes[a].weight) })
	reach := int(math.Ceil(float64(labelPitch/pitch))) - 1
	labels = make([]string, len(stripes))
	for _, i := range order {
		near := labels[max(0, i-reach):min(len(labels), i+reach+1)]
		if !slices.ContainsFunc(near, func(s string) bool { return s != "" }) {
			labels[i] = stripes[i].label
		}
	}
	return fitAll(labelText, labels, limit)
}

// PNG implements Chart.
func (h HeatMap) PNG(w io.Writer) error {
	cells, rows, columns := h.merge()
	if len(rows) == 0 || len(columns) == 0 {
		return h.render(w, 0, func(draw.Canvas) {})
	}
	if len(rows) < len(h.Rows) || len(columns) < len(h.Columns) {
		h.Subtitle += " Neighbours share a line, which shows and names the one that stands out most."
	}
	rowPitch := vg.Length(18)
	if len(rows) > MaxLabelledRows {
		rowPitch = 6 * pixel
	} else if len(rows) > 50 {
		rowPitch = 21 * pixel
	}
	rowLabels, left := chooseLabels(rows, rowPitch, 0.55*bodyWidth-vg.Length(min(len(columns), maxHeatColumns)))
	left += 8
	columnPitch := min((bodyWidth-left)/vg.Length(len(columns)), 300)
	headings := layOutHeadings(columns, columnPitch)

	height, heights := headings.height, make([]vg.Length, len(rows))
	for i, row := range cells {
		heights[i] = rowPitch
		for _, cell := range row {
			if rowPitch >= labelPitch {
				heights[i] = max(heights[i], rowPitch+labelPitch*vg.Length(len(cell.lines(columnPitch))-1))
			}
		}
		height += heights[i]
	}

	return h.render(w, height, func(c draw.Canvas) {
		left, top := c.Min.X+left, c.Max.Y-headings.height
		headings.draw(c, left, top)
		for i, row := range cells {
			top -= heights[i]
			write(c, aligned(labelText, draw.XRight), left-6, top+heights[i]/2, rowLabels[i])
			for j, cell := range row {
				corner := vg.Point{X: left + columnPitch*vg.Length(j), Y: top}
				cell.draw(c, corner, vg.Point{X: columnPitch, Y: heights[i]})
			}
		}
	})
}

// headings are the labels of the columns. They are horizontal if they fit on three lines, and otherwise vertical.
type headings struct {
	lines         [][]string
	upright       bool
	pitch, height vg.Length
}

func layOutHeadings(columns []stripe, pitch vg.Length) headings {
	h := headings{pitch: pitch}
	labels, widest := chooseLabels(columns, pitch, 300)
	for _, label := range labels {
		lines := wrap(labelText, label, pitch-6)
		h.upright = h.upright || len(lines) > 3 || strings.Join(lines, " ") != strings.Join(strings.Fields(label), " ")
		h.lines = append(h.lines, lines)
		h.height = max(h.height, labelPitch*vg.Length(len(lines))+4)
	}
	if h.upright {
		h.height = widest + 6
		for i, label := range labels {
			h.lines[i] = []string{label}
		}
	}
	return h
}

func (h headings) draw(c draw.Canvas, left, bottom vg.Length) {
	style, rise := aligned(labelText, draw.XCenter), labelPitch/2+3
	if h.upright {
		style, rise = labelText, 4
		style.Rotation = math.Pi / 2
	}
	for j, lines := range h.lines {
		for k, line := range lines {
			write(c, style, left+h.pitch*(vg.Length(j)+0.5), bottom+rise+labelPitch*vg.Length(len(lines)-1-k), line)
		}
	}
}

// lines wraps the text in a cell that is wide enough for words, and shortens it in a narrower one.
func (cell Cell) lines(width vg.Length) []string {
	switch {
	case cell.Text == "" || width < 36:
		return nil
	case width < 55:
		return []string{fit(noteText, cell.Text, width-4)}
	}
	return wrap(noteText, cell.Text, width-4)
}

func (cell Cell) draw(c draw.Canvas, corner, size vg.Point) {
	if cell.Color == nil {
		return
	}
	var gap vg.Length
	if min(size.X, size.Y) >= 8 {
		gap = pixel
	}
	fillRect(c, cell.Color, corner.X, corner.Y+gap, corner.X+size.X-gap, corner.Y+size.Y)
	if size.Y < labelPitch {
		return
	}
	style := aligned(noteText, draw.XCenter)
	style.Color = Ink
	if color.GrayModel.Convert(cell.Color).(color.Gray).Y < 135 {
		style.Color = color.White
	}
	lines := cell.lines(size.X)
	for i, line := range lines {
		write(c, style, corner.X+size.X/2, corner.Y+size.Y/2+labelPitch*vg.Length(len(lines)-1-2*i)/2, line)
	}
}
