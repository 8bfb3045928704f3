package fleet

import (
	"slices"

	"github.com/accelbench/accelbench/report/internal/chart"
	"github.com/accelbench/accelbench/report/internal/fleet"
	"github.com/accelbench/accelbench/report/internal/page"
	"github.com/accelbench/accelbench/report/internal/stats"
	"github.com/accelbench/accelbench/report/internal/view"
	"github.com/accelbench/accelbench/report/internal/view/grid"
)

// addGrids draws each row's worst node against its median one, by size and by pair.
func addGrids(doc *page.Document, s *fleet.Survey) {
	standsOut := map[fleet.Row]bool{}
	for _, o := range s.Outliers {
		standsOut[o.Row] = standsOut[o.Row] || o.Worse()
	}
	var rows []grid.Row
	for i, r := range s.Rows {
		medians := view.Filter(s.Medians[i], chart.Finite)
		if len(medians) == 0 {
			continue
		}
		worst := slices.Max(medians)
		if r.HigherIsBetter {
			worst = slices.Min(medians)
		}
		rows = append(rows, grid.Row{
			Name: r.Name, Unit: r.Unit, HigherIsBetter: r.HigherIsBetter,
			Values: []float64{stats.Median(medians), worst}, Confirmed: standsOut[r],
		})
	}
	grid.Add(doc, rows, []string{"the median node", "the worst node"})
}
