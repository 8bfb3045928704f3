package report

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/accelbench/accelbench/report/record"
)

// absent stands where there is no number.
const absent = "–"

// A ladder is a sequence of units, each step times the one before.
type ladder struct {
	first, step float64
	units       []string
}

var (
	times  = ladder{1e-9, 1000, []string{" ns", " µs", " ms", " s"}}
	sizes  = ladder{1, 1024, []string{" B", " KiB", " MiB", " GiB", " TiB", " PiB"}}
	rates  = ladder{1, 1000, []string{" B/s", " kB/s", " MB/s", " GB/s", " TB/s", " PB/s"}}
	counts = ladder{1, 1000, []string{"", "k", "M", "G", "T", "P"}}
)

func (l ladder) format(v float64) string {
	v /= l.first
	at := 0
	for ; at < len(l.units)-1 && math.Abs(v) >= l.step-0.5; at++ {
		v /= l.step
	}
	return formatNumber(v) + l.units[at]
}

// formatNumber keeps three significant digits, or all those before the point.
func formatNumber(v float64) string {
	if size := math.Abs(v); size >= 100 && size < 1e7 {
		return strconv.FormatFloat(v, 'f', 0, 64)
	}
	return strconv.FormatFloat(v, 'g', 3, 64)
}

func isTime(unit string) bool { return strings.HasSuffix(unit, record.Seconds) || unit == "sec" }

func isBytes(unit string) bool {
	return unit == "B" || unit == "B/op" || strings.HasSuffix(unit, "bytes") || strings.HasSuffix(unit, "-B")
}

// formatValue writes v for people: "1.2 µs", "4 KiB", "3.5 GB/s". Other units
// are left for the column or the axis to name: "12.5k".
func formatValue(v float64, unit string) string {
	switch {
	case !finite(v):
		return absent
	case isTime(unit):
		return times.format(v)
	case isBytes(unit):
		return sizes.format(v)
	case unit == "B/s":
		return rates.format(v)
	}
	return counts.format(v)
}

// formatRatio writes new over old as "+12.3%" or "-4.0%", and from twofold on as "×2.5" or "÷31".
func formatRatio(ratio float64) string {
	switch {
	case !finite(ratio):
		return absent
	case ratio >= 2:
		return "×" + formatNumber(ratio)
	case ratio > 0 && ratio <= 0.5:
		return "÷" + formatNumber(1/ratio)
	}
	return fmt.Sprintf("%+.1f%%", 100*(ratio-1))
}
