package verdict

import (
	"fmt"
	"math"
	"slices"

	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/harness"
)

// A matching is two sides whose rows are lined up, before any values are tested.
type matching struct {
	old, new pool.Runs
	scope    pool.Scope
	table    *pool.Table
	// rows get verdicts. controls are the Harness rows, which only describe the machine.
	rows, controls []*match
}

// A match is a row together with the series that it was made from.
type match struct {
	Row
	series *pool.Series
	// control is set for a row of the Harness family.
	control bool
	// unusable is set when a sample is negative or not finite, and so has no ratio.
	unusable bool
	estimate Estimate
	// spread is the standard deviation of the change between one sample of each side.
	spread float64
}

// The indexes of the two sides in a pool.Table.
const oldSide, newSide = 0, 1

// Match lines up the rows and findings of two sides, and gives every verdict that needs no
// statistics. It is the first half of Compare, for callers that test the values in their own
// way and then call Conclude. It is no promise. A row whose values remain to be tested has an empty Verdict.
// Medians, ratios and intervals are NaN.
func Match(old, new []*record.Run) (*Comparison, error) { return matchRows(old, new).comparison() }

func matchRows(old, new pool.Runs) *matching {
	sides := pool.Respell(old, new)
	old, new = sides[oldSide], sides[newSide]
	c := &matching{old: old, new: new, scope: pool.ScopeOf(old, new)}
	c.table = pool.Align(c.scope, old, new)
	unusable := func(v float64) bool { return !(v >= 0 && v <= math.MaxFloat64) }
	var loads []*match
	timed := map[pool.Subject]bool{}
	for _, s := range c.table.Series {
		if s.Unit == record.Seconds && len(s.Cells[newSide].Samples) > 0 {
			timed[s.Subject] = true
		}
	}
	for _, s := range c.table.Series {
		m := &match{series: s, control: harness.Owns(s.Name), Row: Row{
			Subject: Subject(s.Subject), Unit: s.Unit, HigherIsBetter: s.HigherIsBetter, Exact: s.Exact,
			Secondary: s.Secondary, Advisory: s.Advisory, GuessedDirection: s.GuessedDirection, Step: s.Step,
			Old: measurement(s.Cells[oldSide]), New: measurement(s.Cells[newSide]),
			Ratio: math.NaN(), Low: math.NaN(), High: math.NaN(),
		}}
		m.unusable = slices.ContainsFunc(m.Old.Samples, unusable) || slices.ContainsFunc(m.New.Samples, unusable)
		switch {
		case harness.IsLoad(m.Name):
			loads = append(loads, m)
			continue
		case m.control:
			c.controls = append(c.controls, m)
			continue
		case m.Secondary && (len(m.Old.Samples) == 0 || len(m.New.Samples) == 0):
			// The row of the time tells of a fault, and of a benchmark that is gone. A count is taken only where it can be.
			if len(m.Old.Samples) > 0 && timed[s.Subject] && !pool.IsCount(m.Unit, m.Advisory) {
				c.addLostUnit(m)
			}
			continue
		case pool.IsCount(m.Unit, m.Advisory) && !c.table.Counts(oldSide, s.Subject).ComparesWith(c.table.Counts(newSide, s.Subject)):
			continue
		}
		m.Tallied = tallyOf(s.Cells[oldSide]).Faults+tallyOf(s.Cells[newSide]).Faults > 0
		if !m.judgeTallies() {
			m.Verdict, m.Reason = c.judgeOutcomes(m)
		}
		if reason := c.versionChange(m.Name, m.Old.Run, m.New.Run); reason != "" && m.Verdict != Broke && m.Verdict != New {
			m.Verdict, m.Reason = Undecided, reason
		}
		c.rows = append(c.rows, m)
	}
	for _, m := range loads {
		c.addLoadFault(m)
	}
	return c
}

// addLostUnit adds a row for a secondary unit that the new side lacks. Another release or other flags may
// explain that, so it fails the gate only in ab, and only if a worse value would have.
func (c *matching) addLostUnit(m *match) {
	if m.Verdict, m.Reason = Undecided, lostUnit; pool.LockStep(c.old, c.new) && !m.Advisory && !pool.IsFootprint(m.Unit) {
		m.Verdict, m.Reason = Missing, "it no longer gives "+m.Unit
	}
	c.rows = append(c.rows, m)
}

const lostUnit = "the new side lacks this unit"

// addLoadFault adds a row for a driver that failed to load on one side only, unless its backend's rows show that.
func (c *matching) addLoadFault(m *match) {
	backend := record.Key(m.Name, "backend")
	shown := slices.ContainsFunc(c.rows, func(row *match) bool { return record.Key(row.Name, "backend") == backend }) ||
		slices.ContainsFunc(c.table.Checks, func(check *pool.Check) bool {
			return !harness.Owns(check.Name) && record.Key(check.Name, "backend") == backend
		})
	if shown || m.Old.Outcome.Bad() == m.New.Outcome.Bad() {
		return
	}
	if m.Verdict, m.Reason = Broke, describe(m.New); m.Old.Outcome.Bad() {
		m.Verdict, m.Reason = Fixed, "was "+describe(m.Old)
	}
	c.rows = append(c.rows, m)
}

func measurement(c pool.Cell) Measurement {
	return Measurement{Run: c.Run, Outcome: c.Outcome, Reason: c.Reason, Median: math.NaN(), Samples: c.Samples}
}

// comparison lists the rows as they stand, with the findings and the settings that differ.
func (c *matching) comparison() (*Comparison, error) {
	result := &Comparison{Rows: make([]Row, 0, len(c.rows)), SameLibraries: pool.SameLibraries(c.old, c.new)}
	// The sides of one ab were asked the same, so what the new one lacks is an answer too.
	common, askedAlike := false, pool.LockStep(c.old, c.new)
	for _, m := range c.rows {
		common = common || m.Old.Run != nil && (m.New.Run != nil || askedAlike) || m.Verdict == Broke
		if attempted(m.Old) || attempted(m.New) {
			result.Rows = append(result.Rows, m.Row)
		}
	}
	for _, m := range c.controls {
		if m.comparable() {
			result.Controls = append(result.Controls, m.Row)
		}
	}
	for _, f := range append(c.lostDevices(), c.matchFindings()...) {
		common = common || f.Old.Run != nil && (f.New.Run != nil || askedAlike)
		if f.Old.supported() || f.New.supported() {
			result.Findings = append(result.Findings, *f)
		}
	}
	c.foldProgramFaults(result)
	result.Warnings = harness.Warnings(slices.Concat(c.old, c.new))
	for _, m := range c.controls {
		// A driver that did not load has its own warning.
		if cell := m.series.Cells[newSide]; m.Unit == record.Seconds && cell.Outcome.Bad() && cell.Result.Name == m.Name {
			result.Warnings = append(result.Warnings, fmt.Sprintf("%s does not work on the new side: %s", m.Name, describe(m.New)))
		}
	}
	if !common && len(result.Warnings) > 0 {
		return nil, fmt.Errorf("%w (%s)", ErrNothingInCommon, result.Warnings[0])
	}
	if !common {
		return nil, ErrNothingInCommon
	}
	for _, d := range pool.Differences(c.old, c.new) {
		result.Differences = append(result.Differences, Difference(d))
	}
	for _, d := range pool.DeviceChanges(c.old, c.new) {
		result.DeviceChanges = append(result.DeviceChanges, Difference(d))
	}
	return result, nil
}

// versionChange explains why the named row means different things in the two runs,
// or returns "". Where a run is nil, because its side lacks the row, the whole side is asked.
func (c *matching) versionChange(name string, old, new *record.Run) string {
	version := func(run *record.Run, side pool.Runs) int {
		if run != nil {
			return pool.CaseOf(name, run).Version
		}
		return pool.CaseOf(name, side...).Version
	}
	before, after := version(old, c.old), version(new, c.new)
	if before == 0 || after == 0 || before == after {
		return ""
	}
	return fmt.Sprintf("accelbench's case changed from version %d to %d; measure both sides with one accelbench", before, after)
}

// comparable reports whether both sides have samples with a ratio.
func (m *match) comparable() bool {
	return len(m.Old.Samples) > 0 && len(m.New.Samples) > 0 && !m.unusable
}

// constant reports whether all the samples of both sides are equal.
func (m *match) constant() bool {
	differs := func(v float64) bool { return v != m.Old.Samples[0] }
	return !slices.ContainsFunc(m.Old.Samples, differs) && !slices.ContainsFunc(m.New.Samples, differs)
}
