package verdict

import (
	"math"
	"strings"

	"github.com/accelbench/accelbench/internal/harness"
	"github.com/accelbench/accelbench/report/internal/robust"
	"github.com/accelbench/accelbench/report/record"
)

// driftRows is the fewest timed rows from whose ratios drift is estimated.
const driftRows = 10

// A machine is what two separate runs show of the machine's own change.
type machine struct {
	method Method
	// rise and fall are the largest changes in time either way; neither is negative.
	rise, fall float64
	// scatter is the robust standard deviation of the rows' changes, for ByRows.
	scatter  float64
	pingPong float64
}

// A drift is how much of one row's change may not be the driver's.
type drift struct {
	// rise and fall were seen, and widen the row's interval.
	rise, fall float64
	// The margins are what the machine might have done to this row, which may be
	// more sensitive than any control. A change must clear them to be decided.
	riseMargin, fallMargin float64
}

// driftOf is the drift rule. scripts/measure-verdicts measures its error rates.
func (mc machine) driftOf(m *match) drift {
	const (
		sensitivity = 2 // a row may move this many times as far as the worst control
		outlying    = 4 // rows this many deviations from the rest moved on their own
		tail        = 2 // a percentile is this many times as sensitive as a mean
	)
	between := max(spreadOfRuns(m.old), spreadOfRuns(m.new))
	if !m.drifts() {
		return drift{between / 2, between / 2, between, between}
	}
	pingPong := mc.pingPongOf(m)
	rise, fall := max(mc.rise, pingPong), max(mc.fall, -pingPong)
	if m.HigherIsBetter {
		rise, fall = fall, rise
	}
	own := outlying * mc.scatter
	if mc.method == ByControls {
		own = max(wander(m.old), wander(m.new))
	}
	margin := func(seen float64) float64 {
		margin := sensitivity*seen + own
		if strings.HasPrefix(m.Unit, "p99-") {
			margin *= tail
		}
		return max(margin, between)
	}
	return drift{max(rise, between/2), max(fall, between/2), margin(rise), margin(fall)}
}

// drifts reports whether the row depends on the machine's speed, as sizes and counts do not.
func (m *match) drifts() bool {
	return !m.Exact && m.Unit != "B/op" && m.Unit != "allocs/op" && !strings.HasSuffix(m.Unit, "bytes")
}

// wander is how far a row moved between the halves of one run, with no driver to blame.
func wander(parts []part) float64 {
	var moves []float64
	for _, p := range parts {
		if half := len(p.samples) / 2; half > 0 {
			moves = append(moves, math.Abs(robust.Log(median(p.samples[half:]))-robust.Log(median(p.samples[:half]))))
		}
	}
	if moves == nil {
		return 0
	}
	return median(moves)
}

// spreadOfRuns is the range of the runs' medians, less the outer tenths.
func spreadOfRuns(parts []part) float64 {
	if len(parts) < 2 {
		return 0
	}
	var medians []float64
	for _, p := range parts {
		if len(p.samples) > 0 {
			medians = append(medians, median(p.samples))
		}
	}
	logs := new(sorter).logs(medians)
	trim := len(logs) / 10
	return logs[len(logs)-1-trim] - logs[trim]
}

func (c *comparer) observeMachine() machine {
	mc := machine{method: SamplesOnly}
	for _, m := range c.controls {
		if !harness.IsControl(m.Name) || m.Unit != record.Seconds || !m.comparable() {
			continue
		}
		if harness.IsPingPong(m.Name) {
			mc.pingPong = m.change()
			continue
		}
		mc.method = ByControls
		mc.rise, mc.fall = max(mc.rise, m.change()), max(mc.fall, -m.change())
	}
	if changes := c.timeChanges(); mc.method != ByControls && len(changes) >= driftRows {
		centre := median(changes)
		mc.method, mc.scatter = ByRows, robust.Spread(changes)
		mc.rise, mc.fall = max(centre, 0), max(-centre, 0)
	}
	return mc
}

// timeChanges returns one change in time per benchmark, however many units it has.
func (c *comparer) timeChanges() []float64 {
	var changes []float64
	seen := map[Subject]bool{}
	for _, m := range c.rows {
		if !m.comparable() || !m.drifts() || seen[m.Subject] {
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

func (mc machine) moved() float64 { return max(mc.rise, mc.fall) }

// hasFloor reports whether the row's fastest sample is its undisturbed time. That holds for
// accelbench's own timings, but not where two sides work at once: they are fastest on one core.
func (mc machine) hasFloor(m *match) bool {
	c, _ := caseOf(m.New.Run, m.Name)
	return mc.method == ByControls && m.Unit == record.Seconds && !c.TwoSided
}

// pingPongOf returns the ping-pong control's change for a two-sided row, and 0 for any other.
func (mc machine) pingPongOf(m *match) float64 {
	if c, _ := caseOf(m.New.Run, m.Name); c.TwoSided {
		return mc.pingPong
	}
	return 0
}
