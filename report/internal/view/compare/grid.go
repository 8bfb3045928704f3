package compare

import (
	"github.com/accelbench/accelbench/report/internal/page"
	"github.com/accelbench/accelbench/report/internal/view/grid"
)

// AddGrids draws both sides by size and by pair.
func (v *View) AddGrids(doc *page.Document) {
	var rows []grid.Row
	for i := range v.Rows {
		r := &v.Rows[i]
		rows = append(rows, grid.Row{
			Name: r.Name, Unit: r.Unit, HigherIsBetter: r.HigherIsBetter,
			Values: []float64{r.Old.Median, r.New.Median}, Confirmed: moved(r),
		})
	}
	grid.Add(doc, rows, []string{"old", "new"})
}
