package fleet

import (
	"slices"

	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/internal/stats"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/verdict"
)

// A Standing sets one device, or one pair of devices, against those of its kind in the same node.
type Standing struct {
	Row *pool.Row
	// Ratio is its rate over their median, or NaN if it has too few peers.
	Ratio float64
	// Slow is set if it is an outlier on the bad side.
	Slow bool
}

// Within judges the rates of a node's devices as Inspect judges nodes. The peers of a pair are those with the same link.
func Within(source *pool.Source) (standings []Standing) {
	var rows []Row
	var parts []Node
	type place struct{ row, part int }
	at, order := map[place]*pool.Row{}, []place(nil)
	for _, r := range source.Rows {
		ends := record.DevicesOf(r.Name)
		if ends == nil || !r.HigherIsBetter || !(r.Median > 0) {
			continue
		}
		p := place{
			indexIn(&rows, Row{Name: record.WithoutDevices(r.Name), Unit: r.Unit, Device: source.Device.LinkOf(r.Name), HigherIsBetter: true}),
			indexIn(&parts, Node{Name: record.DeviceKeys(ends...)}),
		}
		at[p], order = r, append(order, p)
	}
	judged := outlierTest{rows: rows, options: verdict.Options{Threshold: verdict.DefaultThreshold}}.run(parts, func(row, part int) reading {
		l := unmeasured[0]
		if r := at[place{row, part}]; r != nil {
			l.median, l.relativeError = stats.Level(r.Samples)
		}
		return reading{value: l.logLevel(), stderr: l.relativeError}
	})
	for _, p := range order {
		slow := slices.ContainsFunc(judged.Outliers, func(o Outlier) bool { return o.Row == rows[p.row] && o.Node == parts[p.part] && o.Worse() })
		// Fewer samples do not show how much a row varies by itself.
		standings = append(standings, Standing{at[p], judged.Ratios[p.row][p.part], slow && len(at[p].Samples) >= 3})
	}
	return standings
}

// indexIn returns the item's index, and adds it if the list lacks it.
func indexIn[T comparable](list *[]T, item T) int {
	if !slices.Contains(*list, item) {
		*list = append(*list, item)
	}
	return slices.Index(*list, item)
}
