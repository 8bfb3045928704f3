package report

import (
	"github.com/accelbench/accelbench/report/internal/chart"
	"github.com/accelbench/accelbench/report/record"
)

func firstPictures(pictures []block, most int) []block {
	if len(pictures) <= most {
		return pictures
	}
	return append(pictures[:most], paragraph("Further pictures of this kind are not drawn. The tables hold every row."))
}

// evenPage returns the length of pages, at most most, that leaves no last page nearly empty.
func evenPage(items, most int) int {
	pages := max(1, (items+most-1)/most)
	return max(1, (items+pages-1)/pages)
}

// valueAxis is the axis for values in a unit.
func valueAxis(unit string) chart.Axis {
	label := unit
	switch unit {
	case record.Seconds:
		label = "time per operation"
	case "p99-" + record.Seconds:
		label = "99th percentile of the time"
	}
	return chart.Axis{Label: label, Log: true, Span: 2, Binary: isBytes(unit), Format: func(v float64) string { return formatValue(v, unit) }}
}

// towardsWorse turns a ratio so that more is worse.
func towardsWorse(ratio float64, higherIsBetter bool) float64 {
	if higherIsBetter {
		return 1 / ratio
	}
	return ratio
}
