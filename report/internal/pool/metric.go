package pool

import (
	"math"
	"slices"
	"strings"

	"github.com/accelbench/accelbench/report/internal/stats"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/harness"
)

// IsTime reports whether values in the unit are seconds.
func IsTime(unit string) bool { return strings.HasSuffix(unit, record.Seconds) || unit == "sec" }

// IsBytes reports whether values in the unit are bytes.
func IsBytes(unit string) bool {
	return unit == "B" || unit == "B/op" || strings.HasSuffix(unit, "bytes") || strings.HasSuffix(unit, "-B")
}

// Worse reports whether a value that rose, or else fell, changed for the worse.
func Worse(rose, higherIsBetter bool) bool { return rose != higherIsBetter }

// IsTail reports whether the unit is a high percentile or a mean. Those are more
// sensitive to other work on the machine than a median or a minimum.
func IsTail(unit string) bool { return strings.HasPrefix(unit, "p99-") || unit == harness.Mean }

// IsSecondary reports whether a row is one that accelbench records beside a benchmark's time, where
// it can. Such a row counts only when it changed: it may be absent or too noisy without harm.
func IsSecondary(unit string, advisory bool) bool {
	return unit == harness.Mean || IsCount(unit, advisory)
}

// IsTruncated reports whether Go's testing package rounds values in the unit down to whole numbers.
func IsTruncated(unit string) bool { return unit == "B/op" || unit == "allocs/op" }

// Drifts reports whether values in the unit depend on the machine's speed, which sizes and counts do not.
func Drifts(unit string, exact bool) bool {
	return !exact && !IsTruncated(unit) && !slices.Contains(countUnits[:], unit) && !strings.HasSuffix(unit, "bytes")
}

// Drifts reports whether the series depends on the machine's speed.
func (s *Series) Drifts() bool { return Drifts(s.Unit, s.Exact) }

// meanThreshold is the least threshold of a mean time. A smaller change of every
// call shows in the plain time, which is far less noisy.
const meanThreshold = 0.3

// Threshold returns the threshold for values in the unit, given the user's.
func Threshold(unit string, chosen float64) float64 {
	if unit == harness.Mean {
		return max(chosen, meanThreshold)
	}
	return chosen
}

// Large returns the size from which a change, as a difference of logarithms, is far beyond the threshold.
func Large(threshold float64) float64 { return math.Log(1.4 * (1 + threshold)) }

// Suspect reports whether an undecided row looks so much worse that no gate should pass it: its
// ratio is far beyond the threshold, or its whole interval, from low to high, is beyond it.
func Suspect(ratio, low, high, threshold float64, higherIsBetter bool) bool {
	if higherIsBetter {
		ratio, low = 1/ratio, 1/high
	}
	return math.Log(ratio) >= Large(threshold) || math.Log(low) > stats.Limit(threshold)
}

// IsSpeedControl reports whether a row follows the CPU's speed. The ping-pong
// control follows the placing of two cores instead, and a device's control follows that device.
func IsSpeedControl(name, unit string) bool {
	work := harness.WorkOf(name)
	return harness.IsControl(name) && (unit == record.Seconds || unit == harness.Mean) && work != harness.PingPong && work != harness.DeviceChain
}

// A Drift is how far the controls moved between two sides, in differences of logarithms.
type Drift struct {
	// Known is set once a control of the machine's speed was observed.
	Known bool
	// Rise and Fall are the largest changes in such a control's time. Neither is negative.
	Rise, Fall float64
	// meanRise and meanFall are the same for its mean time, which also shows other work on the machine.
	meanRise, meanFall float64
	// PingPong is the change of the last ping-pong control observed, and Placement is the largest size of any.
	PingPong, Placement float64
}

// Observe takes in the change of one row, and ignores a row that is not a control's time.
func (d *Drift) Observe(name, unit string, change float64) {
	if IsSpeedControl(name, unit) && unit == harness.Mean {
		d.meanRise, d.meanFall = max(d.meanRise, change), max(d.meanFall, -change)
	} else if IsSpeedControl(name, unit) {
		d.Known, d.Rise, d.Fall = true, max(d.Rise, change), max(d.Fall, -change)
	} else if harness.IsControl(name) && unit == record.Seconds && harness.WorkOf(name) == harness.PingPong {
		d.PingPong, d.Placement = change, max(d.Placement, math.Abs(change))
	}
}

// Of returns the drift that applies to values in the unit.
func (d Drift) Of(unit string) Drift {
	if unit == harness.Mean {
		d.Rise, d.Fall = max(d.Rise, d.meanRise), max(d.Fall, d.meanFall)
	}
	return d
}

// Size is the largest change in the machine's speed, in either direction.
func (d Drift) Size() float64 { return max(d.Rise, d.Fall) }
