package grid

import (
	"io"
	"math"
	"slices"
	"testing"

	"github.com/accelbench/accelbench/report/internal/chart"
)

var sides = []string{"old", "new"}

func TestACurveRisesBySizeAndNamesItsChanges(t *testing.T) {
	c := curveChart([][]Row{{
		{Name: "T/x/size=1MiB", Unit: "sec/op", Values: []float64{5, 6}, Confirmed: true},
		{Name: "T/x/size=8B", Unit: "sec/op", Values: []float64{1, math.NaN()}},
	}}, sides).(chart.Lines)
	panel := c.Panels[0]
	if last := panel.Series[1].Points[1]; last.X != 1<<20 || last.Y != 6 || len(panel.Notes) != 1 {
		t.Errorf("got %+v", panel)
	}
	if err := c.PNG(io.Discard); err != nil {
		t.Error(err)
	}
}

func TestAMatrixHasACellForEachPair(t *testing.T) {
	h := matrixChart([]Row{
		{Name: "T/x/from=10/to=2", Unit: "B/s", HigherIsBetter: true, Values: []float64{10, 8}, Confirmed: true},
		{Name: "T/x/from=2/to=10", Unit: "B/s", HigherIsBetter: true, Values: []float64{10, 10}},
	}, sides).(chart.HeatMap)
	if !slices.Equal(h.Rows, []string{"from=2", "from=10"}) || h.Cell(0, 0).Color != nil || h.Cell(1, 0).Color != chart.RatioColor(1.25, 1.5) {
		t.Errorf("the rows are %q, and the cell that changed is %+v", h.Rows, h.Cell(1, 0))
	}
}
