package history

import (
	"github.com/accelbench/accelbench/report/internal/page"
	"github.com/accelbench/accelbench/report/internal/trend"
	"github.com/accelbench/accelbench/report/internal/view"
	"github.com/accelbench/accelbench/report/internal/view/grid"
)

// addGrids draws the track's points by size and by pair.
func (t trackView) addGrids(doc *page.Document) {
	grid.Add(doc, view.Map(t.Series, func(s *trend.Series) grid.Row {
		return grid.Row{Name: s.Name, Unit: s.Unit, HigherIsBetter: s.HigherIsBetter, Values: s.Medians, Confirmed: largestChange(s) > 0}
	}), t.labels())
}
