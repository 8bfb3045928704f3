package verdict

import (
	"fmt"
	"math"

	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/internal/stats"
	"github.com/accelbench/accelbench/report/record/harness"
)

// fewestApart is how many samples a side are enough, if they all lie far from all those of the other side.
const fewestApart = 3

// A shift is the change between two separate sides, measured in its own direction.
type shift struct {
	direction int
	// size is the estimate, and least is the near end of its interval. floor is how far the best sample moved.
	size, least, floor float64
	// machine is what the machine might have done. margin also allows for the row's own unsteadiness.
	machine, margin float64
}

func newShift(m *match, old, new []float64, low, high float64, d drift) shift {
	change := m.change()
	s := shift{direction: 1, size: change, least: low, floor: new[0] - old[0], machine: d.riseMargin}
	if change < 0 {
		s = shift{direction: -1, size: -change, least: -high, floor: old[0] - new[0], machine: d.fallMargin}
	}
	if m.HigherIsBetter {
		s.floor = float64(s.direction) * (new[len(new)-1] - old[len(old)-1])
	}
	s.machine, s.margin = max(s.machine, d.between), max(s.machine+d.own, d.between)
	return s
}

func (c *tester) judgeUnpaired(m *match) (Verdict, string) {
	old, new := stats.SortedLogs(m.Old.Samples), stats.SortedLogs(m.New.Samples)
	// A rank test accepts one sample against many, but that says nothing of its side's noise.
	fewest := min(len(old), len(new))
	testable := c.plainTest.CanReject(fewest, fewest)
	low, high := new[0]-old[len(old)-1], new[len(new)-1]-old[0]
	if testable {
		low, high = c.plainTest.Interval(old, new)
	}
	drift := c.machine.driftOf(m)
	s := newShift(m, old, new, low, high, drift)
	if evidence := m.countEvidence(s.direction); evidence != "" && testable && s.size > m.limit() && s.least > 0 {
		m.setInterval(low, high)
		return m.moved(s.direction), evidence
	}
	unmistakable := fewest >= fewestApart && c.machine.method == ByControls && !m.Secondary && s.isUnmistakable(m)
	if !testable && !unmistakable {
		return Undecided, c.tooFew(m)
	}
	m.setInterval(low-drift.rise, high+drift.fall)
	if pingPong := c.machine.pingPongOf(m); math.Abs(pingPong) > m.limit() {
		m.doubtful = s.size <= 2*math.Abs(pingPong) || m.Secondary || s.isNeighbours(m)
		return Undecided, fmt.Sprintf("the ping-pong control moved by %s, so the cores were placed differently; use ab, or pin both runs to the same cores", percent(pingPong))
	}
	if unmistakable {
		return m.moved(s.direction), ""
	}
	if m.reach() <= m.limit() {
		return Same, ""
	}

	// Other work on the machine moves a mean far more than it moves a time, so only a large change of a mean counts.
	leastMove := max(m.limit(), s.size/2)
	if m.Unit == harness.Mean {
		leastMove = max(leastMove, pool.Large(m.Threshold))
	}
	drifted := s.margin > 0 && (s.size-s.margin <= m.limit() || s.least > 0 && s.least <= s.margin)
	disturbed := c.machine.hasFloor(m) && s.floor <= leastMove
	m.doubtful = (drifted || disturbed) && (m.Secondary || s.size < pool.Large(m.Threshold)) || s.isNeighbours(m)
	switch {
	case s.size <= m.limit() && max(-low, high) > m.limit():
		return Undecided, m.tooWide(fewest)
	case s.size <= m.limit():
		return Undecided, "drift could hide a change; use ab, or a quieter machine"
	case drifted:
		return Undecided, fmt.Sprintf("drift could explain %s; use ab, or a quieter machine", percent(s.margin))
	case disturbed:
		return Undecided, "the fastest rounds moved far less, as they do when a neighbour slows the rest; use ab, or a quieter machine"
	case !c.familyOf(m).rankSum.CanReject(len(old), len(new)):
		return Undecided, c.tooFew(m)
	case c.familyOf(m).rankSum.Direction(old, new) != s.direction:
		return Undecided, m.tooWide(fewest)
	}
	return m.moved(s.direction), ""
}

// isNeighbours reports whether a change, even a large one, is what the yardsticks lead one
// to expect, and the row's best sample shows that it can still run about as fast as it did.
func (s shift) isNeighbours(m *match) bool {
	return !math.IsNaN(m.busier) && m.series.Drifts() && s.size <= s.margin && s.floor < pool.Large(m.Threshold)/2
}

// isUnmistakable reports whether the whole interval and the best sample have made a change that the machine cannot explain, and
// the interval a large one. Chance does not do that, however unsteady the row, so it needs no correction for the number of rows.
func (s shift) isUnmistakable(m *match) bool {
	return s.least >= pool.Large(m.Threshold) && min(s.least, s.floor) > s.machine+m.limit() && s.floor >= pool.Large(m.Threshold)/2
}

func (c *tester) tooFew(m *match) string {
	m.wanted = c.familyOf(m).rankSum.MinSamples()
	if len(m.Old.Samples)+len(m.New.Samples) < len(m.series.Cells[oldSide].Samples)+len(m.series.Cells[newSide].Samples) {
		return fmt.Sprintf("too few samples came from a quiet core; it takes %d a side", m.wanted)
	}
	return fmt.Sprintf("too few samples; take at least %d a side", m.wanted)
}
