package verdict

import (
	"fmt"
	"slices"

	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/internal/stats"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/harness"
)

// This file judges the rows that lack samples on a side.

const endedEarly = "the run ended before it; run it to the end"

// judgeOutcomes returns an empty verdict for a row that has samples on both sides.
func (c *matching) judgeOutcomes(m *match) (Verdict, string) {
	old, new := m.Old, m.New
	switch {
	case len(old.Samples) > 0 && len(new.Samples) > 0:
		return "", ""
	case old.Outcome == record.OK && new.Outcome == record.OK:
		return Undecided, "a side has no samples"
	case old.Outcome.Bad() && new.Outcome == record.OK:
		return Fixed, "was " + describe(old)
	case old.Outcome.Bad():
		return Undecided, fmt.Sprintf("works on neither side: was %s, is %s", old.Outcome, describe(new))
	case new.Outcome.Bad() && (old.Run == nil && !c.oldSideAsked(m.Name) || harness.IsNotNow(old.Reason)):
		return New, describe(new)
	case new.Outcome.Bad():
		return Broke, describe(new)
	case harness.IsNotNow(old.Reason):
		return Undecided, "on the old side, " + old.Reason
	case harness.IsNotNow(new.Reason):
		return Undecided, "on the new side, " + new.Reason
	case new.Outcome == record.OK && old.Run == nil && c.old.Partial():
		return Undecided, endedEarly
	case new.Outcome == record.OK:
		return New, "was " + describe(old)
	case new.Run == nil && c.new.Partial():
		return Undecided, endedEarly
	}
	return Missing, describe(new)
}

// oldSideAsked reports whether the old side ran the named row's case to the end, on that backend.
// If it has no such row, its driver did not offer what the row needs.
func (c *matching) oldSideAsked(name string) bool {
	return !c.old.Partial() && (pool.Paired(c.old, c.new) || slices.ContainsFunc(c.old, func(run *record.Run) bool {
		return run.Device(name) != nil && pool.CaseOf(name, run).Name != "" && c.versionChange(name, run, nil) == "" &&
			slices.Equal(run.Flags, c.new[0].Flags)
	}))
}

func describe(m Measurement) string {
	switch {
	case m.Run == nil:
		return "absent"
	case m.Reason == "":
		return string(m.Outcome)
	}
	return fmt.Sprintf("%s: %s", m.Outcome, m.Reason)
}

func attempted(m Measurement) bool { return m.Run != nil && m.Outcome != record.Unsupported }

// judgeTallies judges a program that had a fault in some of its runs. It reports false if the sides were not tallied.
// One that fails now and then under any driver must not be blamed on one, so the two shares of faults are tested.
func (m *match) judgeTallies() bool {
	old, new := tallyOf(m.series.Cells[oldSide]), tallyOf(m.series.Cells[newSide])
	if old.Runs == 0 || new.Runs == 0 || old.Faults+new.Faults == 0 {
		return false
	}
	more := func(a, b record.Tally) bool {
		always := a.Faults == a.Runs && b.Faults == 0
		return always || stats.FisherExact(a.Faults, a.Runs, b.Faults, b.Runs) < FalseAlarmRate/lookDivisor(a.Runs)
	}
	counts := fmt.Sprintf("in %d of %d runs, against %d of %d before", new.Faults, new.Runs, old.Faults, old.Runs)
	switch {
	case more(new, old):
		m.Verdict, m.Reason = Broke, describe(m.New)+", "+counts
	case more(old, new) && new.Faults == 0:
		m.Verdict, m.Reason = Fixed, fmt.Sprintf("was %s, in %d of %d runs", describe(m.Old), old.Faults, old.Runs)
	case old.Faults > 0 && new.Faults > 0:
		m.Verdict, m.Reason = Undecided, "it fails under both drivers: "+counts
	default:
		m.Verdict, m.Reason = Undecided, "it fails "+counts+", which chance could explain"
	}
	m.Suspect = m.Verdict == Undecided && new.Faults*old.Runs > old.Faults*new.Runs
	return true
}

// tallyOf is zero for a fault that ended the measuring, as those of accelbench's own cases do.
func tallyOf(c pool.Cell) record.Tally {
	if c.Outcome.Bad() && c.Result != nil {
		return c.Result.Tally
	}
	return record.Tally{Runs: len(c.Samples)}
}
