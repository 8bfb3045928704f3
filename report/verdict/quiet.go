package verdict

import (
	"math"
	"slices"

	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/internal/stats"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/harness"
)

// This file judges drift for rows that have enough samples from a quiet core. The yardsticks have
// taken out the neighbours and the clock, and each row answers only to the controls that concern it.

const (
	// briefOperation is the longest time for which yardsticks on each side of a batch tell what happened within it.
	briefOperation = 100e-6
	// unseenDrift is the least margin of a row that depends on more than the yardsticks see:
	// on other cores, on shared caches and memory, on the kernel's state, or on what happens during a long operation.
	unseenDrift = 0.15
	// loadSensitivity is how many times as far as the clock a long or threaded row may move, beyond its
	// correction. A clock falls when other cores are busy, and those then compete for caches and memory.
	loadSensitivity = 4
)

// A controlChange is how far a control moved. sure is the part of that which chance cannot explain.
type controlChange struct{ estimate, sure float64 }

// A controlKey names a control.
type controlKey struct {
	backend string
	work    harness.Work
}

// useQuietSamples replaces the samples of each row by those from a quiet core, where both sides have enough.
func (c *tester) useQuietSamples() {
	corrector := pool.NewCorrector(slices.Concat(c.old, c.new))
	c.machine.controls = map[controlKey]controlChange{}
	for _, m := range slices.Concat(c.rows, c.controls) {
		if !m.comparable() {
			continue
		}
		m.followsClock = pool.FollowsClock(m.Name, m.Old.Run, m.counts[oldSide]) && pool.FollowsClock(m.Name, m.New.Run, m.counts[newSide])
		m.busier = corrector.Slowness(m.series, newSide) - corrector.Slowness(m.series, oldSide)
		old, oldOK := corrector.Quiet(m.series, oldSide, m.followsClock)
		new, newOK := corrector.Quiet(m.series, newSide, m.followsClock)
		if m.Quiet = oldOK && newOK; m.Quiet {
			m.Old.Samples, m.New.Samples, m.parts = old.Samples, new.Samples, [2][]pool.Part{old.Parts, new.Parts}
			m.clock = new.Clock - old.Clock
			m.takeMedians()
		}
		if harness.IsControl(m.Name) && m.Unit == record.Seconds {
			low, high := c.plainTest.Interval(stats.SortedLogs(m.Old.Samples), stats.SortedLogs(m.New.Samples))
			change := controlChange{m.change(), max(low, 0) + min(high, 0)}
			if math.IsInf(low, 0) {
				change.sure = change.estimate
			}
			c.machine.controls[controlKey{record.Key(m.Name, "backend"), harness.WorkOf(m.Name)}] = change
		}
	}
}

// concerning returns the changes that may have moved a quiet row. A control concerns it unless its counts show otherwise.
func (mc machine) concerning(m *match) []controlChange {
	host := func(work harness.Work) controlChange { return mc.controls[controlKey{"host", work}] }
	changes := []controlChange{host(harness.Memory)}
	if !m.hasNone(record.Syscalls) {
		changes = append(changes, host(harness.Syscall))
	}
	if !m.hasNone(record.Syscalls) || !m.hasNone(record.Faults) {
		changes = append(changes, host(harness.PageFault))
	}
	if m.twoSided() {
		changes = append(changes, host(harness.PingPong))
	}
	if !m.followsClock {
		// Nothing tells how much of such a time is the CPU's and how much the device's, so either clock is drift.
		changes = append(changes, controlChange{m.clock, m.clock}, mc.deviceChange(m))
	}
	return changes
}

// deviceChange returns the change of the control on the row's own device, which is zero for a software device.
func (mc machine) deviceChange(m *match) controlChange {
	return mc.controls[controlKey{record.Key(m.Name, "backend"), harness.DeviceChain}]
}

// quietDrift returns the allowance for a quiet row, given the one that it would have without yardsticks.
func (mc machine) quietDrift(m *match, plain drift) (d drift) {
	for _, change := range mc.concerning(m) {
		if m.HigherIsBetter {
			change = controlChange{-change.estimate, -change.sure}
		}
		d.rise, d.fall = max(d.rise, change.sure), max(d.fall, -change.sure)
		d.riseMargin, d.fallMargin = max(d.riseMargin, sensitivity*change.estimate), max(d.fallMargin, -sensitivity*change.estimate)
	}
	// A clock that moved also says that the machine's load did, which no correction takes out.
	unseen := math.Abs(m.clock) / 2
	if !m.seenByYardsticks() || !m.hasNone(record.Syscalls) || !m.hasNone(record.Faults) {
		unseen = math.Abs(m.clock) + unseenDrift
	}
	d.riseMargin, d.fallMargin, d.own = d.riseMargin+unseen, d.fallMargin+unseen, max(m.withinRuns(), m.spread())
	if !m.seenByYardsticks() {
		loaded := m.loadMargins(loadSensitivity*m.clock, plain)
		d.riseMargin, d.fallMargin, d.own = max(d.riseMargin, loaded.riseMargin), max(d.fallMargin, loaded.fallMargin), max(d.own, loaded.own)
	}
	return d
}

// loadMargins widens the allowance that a row would have without yardsticks, for a load that may have slowed its new side by that much.
func (m *match) loadMargins(slowdown float64, d drift) drift {
	if m.HigherIsBetter {
		slowdown = -slowdown
	}
	d.riseMargin, d.fallMargin = max(d.riseMargin, max(slowdown, 0)+unseenDrift), max(d.fallMargin, max(-slowdown, 0)+unseenDrift)
	d.own = max(d.own, m.spread())
	return d
}

func (m *match) hasNone(unit string) bool {
	return m.counts[oldSide].HasNone(unit) && m.counts[newSide].HasNone(unit)
}

// seenByYardsticks reports whether the row is the time of a brief operation on one thread.
func (m *match) seenByYardsticks() bool {
	return m.Unit == record.Seconds && m.counts[oldSide].OwnThread() && m.counts[newSide].OwnThread() &&
		min(m.Old.Median, m.New.Median) <= briefOperation
}

// spread returns the wider side's interquartile range as a change. A row that varies so much within a run can move as far between two.
func (m *match) spread() (widest float64) {
	for _, samples := range [][]float64{m.Old.Samples, m.New.Samples} {
		logs := stats.SortedLogs(samples)
		widest = max(widest, logs[len(logs)-1-len(logs)/4]-logs[len(logs)/4])
	}
	return widest
}

// countEvidence describes a count that moved as the row's value did, in that direction, or returns "".
func (m *match) countEvidence(direction int) string {
	if m.Secondary || !m.series.Drifts() {
		return ""
	}
	if m.HigherIsBetter {
		direction = -direction
	}
	return m.counts[oldSide].Moved(m.counts[newSide], direction, m.Threshold)
}
