package pool

import (
	"math"
	"slices"
	"strings"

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

// IsDetail reports whether a row is one that accelbench records beside every time, and that a summary leaves out.
func IsDetail(unit string, advisory bool) bool {
	return unit == harness.Mean || IsCount(unit, advisory)
}

// IsFootprint reports whether one of accelbench's own units is a size that a driver is free to choose.
func IsFootprint(unit string) bool {
	return slices.Contains([]string{"registers", "occupancy", "spill-bytes", "text-bytes", "binary-bytes", "code-bytes", "threads", "resident-bytes", "peak-bytes"}, unit)
}

// setRole says what a series adds to its benchmark's time, so that the benchmark has one verdict.
// In accelbench's own cases a rate, or a part of the time, only says that time again.
func (s *Series) setRole(timed bool, run *record.Run) {
	ownCase := run.Format > 0 && len(run.Command) == 0
	partOfTime := slices.Contains([]string{"device", "loaded", "context"}, strings.TrimSuffix(s.Unit, "-"+record.Seconds))
	if timed && ownCase && (partOfTime || strings.HasSuffix(s.Unit, "/s")) {
		s.Advisory = true
	}
	s.Secondary = s.Advisory || timed && (IsTime(s.Unit) && s.Unit != record.Seconds || s.Unit == "B/s" || run.Format > 0 && IsFootprint(s.Unit))
}

// Slowness returns, for each of a part's samples, the logarithm of the time of the yardstick that fills
// the core. That rises with a slower clock and with a neighbour. It returns nil without yardsticks.
func (s *Series) Slowness(p Part) (logs []float64) {
	if all := p.Run.Yardsticks[s.Name]; len(all) == len(p.Samples) && s.Drifts() {
		for _, y := range all {
			logs = append(logs, math.Log(y.Chain*y.Contention))
		}
	}
	return logs
}

// IsTruncated reports whether Go's testing package rounds values in the unit down to whole numbers.
func IsTruncated(unit string) bool { return unit == "B/op" || unit == "allocs/op" }

// Drifts reports whether values in the unit depend on the machine's speed, which sizes and counts do not.
func Drifts(unit string, exact bool) bool {
	return !exact && !IsTruncated(unit) && !slices.Contains(countUnits[:], unit) && !strings.HasSuffix(unit, "bytes") && !IsFootprint(unit)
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

// earlierMethod is how far a row moved between unchanged runs of the releases whose rounds were not independent, beyond what its rounds showed.
const earlierMethod = 0.2

// MethodAllowance returns how much of a change between separate runs their way of measuring may have made, as a difference of logarithms.
func MethodAllowance(runs Runs) float64 {
	for _, run := range runs {
		if run.Method != harness.Method && slices.ContainsFunc(run.Results, func(r record.Result) bool { return harness.IsControl(r.Name) }) {
			return math.Log1p(earlierMethod)
		}
	}
	return 0
}

// IsControlOf reports whether a row follows the speed of the CPU, or of a backend's own device. The ping-pong control follows the placing of two cores instead.
func IsControlOf(backend, name, unit string) bool {
	work := harness.WorkOf(name)
	return harness.IsControl(name) && unit == record.Seconds && work != harness.PingPong && (work != harness.DeviceChain || record.Key(name, "backend") == backend)
}

// A Drift is how far the controls moved between two sides, either way, in differences of logarithms.
type Drift struct {
	// CPU is the largest change of a control of the CPU's speed.
	CPU     float64
	devices map[string]float64
}

// Observe takes in the size of one row's change, and reports whether the row is a control that counts.
func (d *Drift) Observe(name, unit string, size float64) bool {
	switch backend := record.Key(name, "backend"); {
	case IsControlOf("", name, unit):
		d.CPU = max(d.CPU, size)
	case IsControlOf(backend, name, unit):
		if d.devices == nil {
			d.devices = map[string]float64{}
		}
		d.devices[backend] = max(d.devices[backend], size)
	default:
		return false
	}
	return true
}

// Of returns the drift that applies to a backend's rows.
func (d Drift) Of(backend string) float64 { return max(d.CPU, d.devices[backend]) }
