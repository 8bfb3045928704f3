package chart

import (
	"bytes"
	"fmt"
	"image/color"
	"image/png"
	"math"
	"slices"
	"strings"
	"testing"
)

// pixelsOf draws c, and returns its height and how many of its pixels have the colour.
func pixelsOf(t *testing.T, c Chart, want color.Color) (height, count int) {
	t.Helper()
	var file bytes.Buffer
	if err := c.PNG(&file); err != nil {
		t.Fatal(err)
	}
	image, err := png.Decode(&file)
	if err != nil {
		t.Fatal(err)
	}
	size := image.Bounds().Size()
	for i := range size.X * size.Y {
		if color.NRGBAModel.Convert(image.At(i%size.X, i/size.X)) == want {
			count++
		}
	}
	return size.Y, count
}

func TestAnyDataGetsARangeWithTicks(t *testing.T) {
	for _, values := range [][]float64{{0}, {1}, {0.5, 0.5}, {2e-9, 3e-9}, {-1, 1}, {0, 1e-300}, {1e-9, 1e9}, {1, 6}, {1.01, 4.9}, {1e-320, 1e308}, {1, math.NaN(), math.Inf(1)}} {
		for _, axis := range []Axis{{}, {Log: true}, {Log: true, Binary: true}} {
			s := axis.fit(values, 6)
			if at := s.Normalize(0, 0, values[0]); !(at > 0 && at < 1) || len(s.ticks) < 2 || len(s.ticks) > 8 {
				t.Errorf("%v on %+v: the first lies at %v, with ticks %v", values, axis, at, s.ticks)
			}
		}
	}
}

func TestAwkwardValuesAreDrawn(t *testing.T) {
	nan, style, axis := math.NaN(), Style{Color: Worse}, Axis{Log: true}
	for _, v := range []float64{0, 0.5, nan} {
		for _, c := range []Chart{
			Lines{Panels: []Panel{{X: axis, Y: axis, Series: []Series{{Style: style, Points: []Point{{v, v, nan, nan}}}}}}},
			Dots{Groups: []DotGroup{{X: axis, Rows: []DotRow{{Label: strings.Repeat("long ", 999), Dots: []Dot{{Style: style, Value: v, Low: nan, High: nan}}}}}}},
		} {
			if _, count := pixelsOf(t, c, Worse); (count > 0) != Finite(v) {
				t.Errorf("%T draws %v with %d pixels", c, v, count)
			}
		}
	}
}

func TestHeatMapKeepsOneOutlierAmongThousands(t *testing.T) {
	h := HeatMap{Columns: []string{"a", "b"}, Cell: func(row, column int) Cell {
		if row == 1234 && column == 1 {
			return RatioCell(3, 2, "")
		}
		return RatioCell(1.01, 2, "")
	}}
	for i := range 2000 {
		h.Rows = append(h.Rows, fmt.Sprint("node", i))
	}
	if height, count := pixelsOf(t, h, Worse); height > 1800 || count < 1000 {
		t.Errorf("the picture is %d pixels high, and the outlier has %d", height, count)
	}
	_, rows, _ := h.merge()
	if labels, _ := chooseLabels(rows, 4, 100); !slices.Contains(labels, "node1234") {
		t.Errorf("the outlier is not among the labels %q", labels)
	}
}

func TestFitKeepsBothEnds(t *testing.T) {
	if got := fit(labelText, "", -1); got != "" {
		t.Errorf("nothing became %q", got)
	}
	got := fit(labelText, "start\n日"+strings.Repeat("x", 500)+"end", 120)
	if !strings.HasPrefix(got, "start ?") || !strings.HasSuffix(got, "end") || labelText.Width(got) > 120 {
		t.Errorf("got %q", got)
	}
}

func TestLongSeriesKeepsItsOutliers(t *testing.T) {
	var s Series
	for i := range 25000 {
		s.Points = append(s.Points, Point{X: float64(i), Y: 10})
	}
	s.Points[0].Y, s.Points[1].Y, s.Points[12345].Y = math.NaN(), 1, 99
	kept := s.condensed().Points
	if len(kept) > maxPoints || !slices.Contains(kept, s.Points[1]) || !slices.Contains(kept, s.Points[12345]) ||
		!slices.IsSortedFunc(kept, func(a, b Point) int { return int(a.X - b.X) }) {
		t.Errorf("kept %d points: %v", len(kept), kept)
	}
}

func TestHeatMapWrapsALongText(t *testing.T) {
	heightWith := func(text string) int {
		height, _ := pixelsOf(t, HeatMap{Rows: []string{"a"}, Columns: []string{"b"}, Cell: func(int, int) Cell { return Cell{Color: Faint, Text: text} }}, Faint)
		return height
	}
	if short, long := heightWith("word"), heightWith(strings.Repeat("word ", 20)); long <= short {
		t.Errorf("the picture is %d pixels high with a long text, and %d with a short one", long, short)
	}
}

func TestShortenedLabelsStayDistinct(t *testing.T) {
	long := strings.Repeat("key=value/", 9)
	for want, labels := range map[string][]string{
		"near=2": {"a/near=1/" + long + long, "a/near=2/" + long + long},
		"#2":     {long + "1" + long, long + "2" + long, long + "1" + long},
	} {
		fitted, widest := fitAll(labelText, labels, 90)
		if widest > 90 || fitted[0] == fitted[1] || !strings.Contains(fitted[1], want) || len(fitted) > 2 && fitted[2] != fitted[0] {
			t.Errorf("got %q, want %q in the second", fitted, want)
		}
	}
}
