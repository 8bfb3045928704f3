package fleet

import (
	"math"
	"slices"

	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/internal/stats"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/verdict"
)

// fewestSamples is the least from which a device's best sample is taken for what it can do.
const fewestSamples = 3

// A Standing sets one device, or one pair of devices, against those of its kind in the same node.
type Standing struct {
	Row *pool.Row
	// Ratio is its rate over their median, or NaN if it has too few peers.
	Ratio float64
	// Slow is set if it is an outlier on the bad side.
	Slow bool
}

// Within judges the rates of a node's devices. The peers of a pair are those with the same link.
//
// Other work on the node can only lower a rate, so each is judged by its best sample. That must be an outlier among
// the peers' best, and so low among all their samples that being disturbed in every round does not explain it.
func Within(source *pool.Source) (standings []Standing) {
	rates := slices.DeleteFunc(slices.Clone(source.Rows), func(r *pool.Row) bool {
		return record.DevicesOf(r.Name) == nil || !r.HigherIsBetter || !(r.Median > 0)
	})
	chance := falseOutlierRate / float64(max(len(rates), 1))
	critical := stats.Critical(chance, math.Inf(1))
	kind := func(r *pool.Row) [3]string {
		return [3]string{record.WithoutDevices(r.Name), r.Unit, source.Device.LinkOf(r.Name)}
	}
	for _, peers := range pool.GroupBy(rates, kind) {
		var best []reading
		var medians []float64
		for _, r := range peers {
			best, medians = append(best, reading{value: math.Log(slices.Max(r.Samples))}), append(medians, r.Median)
		}
		centre, scatter := centreAndScatter(best)
		for i, r := range peers {
			s := Standing{Row: r, Ratio: math.NaN()}
			if len(peers) >= fewestPeers {
				s.Ratio = r.Median / stats.Median(medians)
				s.Slow = len(r.Samples) >= fewestSamples && centre-best[i].value > max(math.Log1p(verdict.DefaultThreshold), critical*scatter) &&
					math.Pow(shareAsLow(r, peers, math.Exp(centre-critical*scatter)), float64(len(r.Samples))) < chance
			}
			standings = append(standings, s)
		}
	}
	return standings
}

// shareAsLow returns the share of the healthy peers' samples that are no better than the row's best. A healthy peer has one above least.
func shareAsLow(r *pool.Row, peers []*pool.Row, least float64) float64 {
	best, low, all := slices.Max(r.Samples), 0.0, 0.0
	for _, peer := range peers {
		for _, sample := range peer.Samples {
			if slices.Max(peer.Samples) < least {
				break
			}
			if all++; sample <= best {
				low++
			}
		}
	}
	return low / all
}
