package verdict

import (
	"math"

	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/internal/stats"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/harness"
)

const (
	// driftRows is the fewest timed rows from whose ratios drift is estimated.
	driftRows = 10
	// sensitivity is how many times as far as a control a row may move.
	sensitivity = 2
)

// A machine describes how far the machine itself changed between two separate runs.
type machine struct {
	method Method
	pool.Drift
	// scatter is the robust standard deviation of the rows' changes, for ByRows.
	scatter float64
	// controls holds the change of each control, from its quiet samples where it has enough.
	controls map[controlKey]controlChange
}

// A drift is how much of one row's change may not be the driver's.
type drift struct {
	// rise and fall were seen, and widen the row's interval.
	rise, fall float64
	// The margins are what the machine might have done to this row, which may be
	// more sensitive than any control. A change must clear them to be decided.
	riseMargin, fallMargin float64
	// own is how far the row moves by itself within a run, and adds to either margin. No margin is less than between, the distance between one side's runs.
	own, between float64
}

// driftOf returns the allowance for drift in one row. scripts/measure-verdicts measures its error rates.
func (mc machine) driftOf(m *match) (d drift) {
	switch {
	case !m.series.Drifts():
	case m.Quiet:
		d = mc.quietDrift(m, mc.plainDrift(m))
	case !math.IsNaN(m.busier):
		// The controls may have found a quiet core where this row did not, so it can have moved as far as its own yardsticks.
		d = m.loadMargins(m.busier, mc.plainDrift(m))
	default:
		d = mc.plainDrift(m)
	}
	d.between = m.betweenRuns()
	d.rise, d.fall = max(d.rise, d.between/2), max(d.fall, d.between/2)
	return d
}

// plainDrift is the allowance for a row without yardsticks, which has to assume that it follows the worst control.
func (mc machine) plainDrift(m *match) drift {
	const (
		outlying = 4 // rows this many deviations from the rest moved on their own
		tail     = 2 // a percentile is this many times as sensitive as a mean
	)
	pingPong, device, moved := mc.pingPongOf(m), mc.deviceChange(m).estimate, mc.Of(m.Unit)
	rise, fall := max(moved.Rise, pingPong, device), max(moved.Fall, -pingPong, -device)
	if m.HigherIsBetter {
		rise, fall = fall, rise
	}
	own := outlying * mc.scatter
	if mc.method == ByControls {
		own = m.withinRuns()
	}
	method, factor := 0.0, 1.0
	if pool.MethodChanged(m.Old.Run, m.New.Run) {
		method = pool.MethodMargin
	}
	if pool.IsTail(m.Unit) {
		factor = tail
	}
	return drift{rise: rise, fall: fall, riseMargin: factor * (sensitivity*rise + method), fallMargin: factor * (sensitivity*fall + method), own: factor * own}
}

func (m *match) withinRuns() float64 {
	return max(withinRun(m.parts[oldSide]), withinRun(m.parts[newSide]))
}

func (m *match) betweenRuns() float64 {
	return max(spreadOfRuns(m.parts[oldSide]), spreadOfRuns(m.parts[newSide]))
}

// withinRun returns how far a row moved between the halves of a run, where the driver did not change.
func withinRun(parts []pool.Part) float64 {
	var moves []float64
	for _, p := range parts {
		if half := len(p.Samples) / 2; half > 0 {
			moves = append(moves, math.Abs(stats.Log(stats.Median(p.Samples[half:]))-stats.Log(stats.Median(p.Samples[:half]))))
		}
	}
	if moves == nil {
		return 0
	}
	return stats.Median(moves)
}

// spreadOfRuns is the range of the runs' medians, less the outer tenths.
func spreadOfRuns(parts []pool.Part) float64 {
	if len(parts) < 2 {
		return 0
	}
	var medians []float64
	for _, p := range parts {
		if len(p.Samples) > 0 {
			medians = append(medians, stats.Median(p.Samples))
		}
	}
	logs := stats.SortedLogs(medians)
	trim := len(logs) / 10
	return logs[len(logs)-1-trim] - logs[trim]
}

func (c *tester) observeMachine() machine {
	if pool.Paired(c.old, c.new) {
		return machine{method: Paired}
	}
	mc := machine{method: SamplesOnly}
	for _, m := range c.controls {
		if m.comparable() {
			mc.Observe(m.Name, m.Unit, m.change())
		}
	}
	if mc.Known {
		mc.method = ByControls
	} else if changes := c.timeChanges(); len(changes) >= driftRows {
		centre := stats.Median(changes)
		mc.method, mc.scatter = ByRows, stats.Spread(changes)
		mc.Rise, mc.Fall = max(centre, 0), max(-centre, 0)
	}
	return mc
}

// timeChanges returns one change in time per benchmark, however many units it has.
func (c *tester) timeChanges() []float64 {
	var changes []float64
	seen := map[Subject]bool{}
	for _, m := range c.rows {
		if !m.comparable() || !m.series.Drifts() || m.Secondary || seen[m.Subject] {
			continue
		}
		seen[m.Subject] = true
		if m.HigherIsBetter {
			changes = append(changes, -m.change())
		} else {
			changes = append(changes, m.change())
		}
	}
	return changes
}

// hasFloor reports whether the row's fastest sample is its undisturbed time. That holds for accelbench's
// own timings, except where host and device work at once, which is fastest when they share a core.
// A mean has no other guard against a neighbour, and so is always held to it. A row whose neighbours the yardsticks have seen needs none.
func (mc machine) hasFloor(m *match) bool {
	return m.Unit == harness.Mean || mc.method == ByControls && m.Unit == record.Seconds && !m.twoSided() && !(m.Quiet && m.seenByYardsticks())
}

// pingPongOf returns the ping-pong control's change for a two-sided row, and 0 for any other. That control
// is noisy, so a row with yardsticks heeds only the change that chance cannot explain.
func (mc machine) pingPongOf(m *match) float64 {
	switch {
	case !m.twoSided():
		return 0
	case !math.IsNaN(m.busier):
		return mc.controls[controlKey{"host", harness.PingPong}].sure
	}
	return mc.PingPong
}
