package results

import (
	"fmt"
	"strconv"

	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/internal/view"
	"github.com/accelbench/accelbench/report/record"
)

// peakLines gives each device's best rates as shares of the peaks that its driver tells.
func (v resultsView) peakLines() (lines []string) {
	for _, s := range v.Sources {
		for _, kind := range []struct{ detail, unit, suffix string }{{record.PeakBandwidth, "B/s", ""}, {record.PeakFlops, "flop/s", "flop/s"}} {
			peak, _ := strconv.ParseFloat(s.Device.Details[kind.detail], 64)
			var best *pool.Row
			for _, r := range v.Rows {
				if r.Source == s && r.Unit == kind.unit && record.DevicesOf(r.Name) == nil && r.Measured() && (best == nil || r.Median > best.Median) {
					best = r
				}
			}
			if peak > 0 && best != nil {
				rate := func(value float64) string { return view.FormatValue(value, kind.unit) + kind.suffix }
				lines = append(lines, fmt.Sprintf("%s: %s reaches %s, %.0f%% of %s", v.sourceName(s), view.CaseName(best.Name), rate(best.Median), 100*best.Median/peak, rate(peak)))
			}
		}
	}
	return lines
}
