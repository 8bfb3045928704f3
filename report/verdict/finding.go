package verdict

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/bits"
	"github.com/accelbench/accelbench/report/record/harness"
)

// muchWorse is the factor from which a fault that both sides have, such as a leak, has become a new one.
// Its amount is read once in a run, so nothing measures its noise.
const muchWorse = 3

// matchFindings judges the findings of both sides.
func (c *matching) matchFindings() []*Finding {
	var findings []*Finding
	for _, check := range c.table.Checks {
		old, new := &check.Answers[oldSide], &check.Answers[newSide]
		// Runs of an earlier release have no soak, and a new one that found nothing is no news.
		soak := harness.IsSoak(check.Name)
		if harness.Owns(check.Name) || soak && old.Run == nil && !new.Bad() {
			continue
		}
		f := &Finding{Subject: Subject(check.Subject), Old: answer(old), New: answer(new)}
		f.Verdict, f.Reason = c.judgeAnswers(f, old, new)
		c.judgeContent(f, old, new)
		if record.CaseOf(f.Name) == harness.DeviceErrors && pool.Paired(c.old, c.new) && new.Status == record.Fail {
			f.Verdict, f.Reason, f.Suspect = Undecided, "either driver may have caused it, since both ran at once: "+new.Value, true
		}
		if soak && f.Verdict == Missing && c.newSidePredatesSoaks() {
			f.Verdict, f.Reason = Undecided, "the new side was measured by a release without soaks"
		}
		if reason := c.versionChange(f.Name, old.Run, new.Run); reason != "" && f.Verdict != Same && f.Verdict != New && !new.Fault.Bad() {
			f.Verdict, f.Reason = Undecided, reason
		}
		findings = append(findings, f)
	}
	return findings
}

func (c *matching) newSidePredatesSoaks() bool {
	return !slices.ContainsFunc(c.new, func(run *record.Run) bool {
		return run.Method != "" || slices.ContainsFunc(run.Findings, func(f record.Finding) bool { return harness.IsSoak(f.Name) })
	})
}

// answer takes runs of one side that answer differently to show that the value varies.
func answer(a *pool.Answer) Answer {
	side := Answer{a.Finding, a.Run, a.Fault}
	side.Varies = side.Varies || a.Disagree
	return side
}

// isUnconfirmedFault reports whether the check fails on the new side only, while the old side cannot say whether it would have.
func (f *Finding) isUnconfirmedFault() bool {
	return f.Verdict == Undecided && f.New.Bad() && !f.Old.Bad()
}

func (a *Answer) supported() bool {
	return a.Run != nil && (a.Status != record.NotChecked || a.Inconclusive)
}

func (c *matching) judgeAnswers(f *Finding, old, new *pool.Answer) (Verdict, string) {
	const unchecked = "a run could not check it; repeat that run"
	switch {
	case old.Fault.Bad() && new.Bad(), old.Bad() && new.Fault.Bad():
		return Undecided, strings.TrimSuffix("works on neither side: "+new.Detail, ": ")
	case new.Fault.Bad() && (old.Run != nil || pool.Paired(c.old, c.new)):
		return Broke, new.Detail
	case old.Fault.Bad() && new.Answered():
		return Fixed, ""
	case new.Inconclusive:
		return Undecided, cmp.Or(new.Detail, unchecked)
	case old.Inconclusive:
		return Undecided, cmp.Or(old.Detail, unchecked)
	case old.Run == nil && c.old.Partial(), new.Run == nil && c.new.Partial():
		return Undecided, endedEarly
	case !new.Answered() && old.Bad():
		return Undecided, "it failed, and is no longer checked"
	case !old.Answered() && new.Bad() && (old.Run != nil || pool.Paired(c.old, c.new)):
		return Broke, new.Detail // The old side was asked too, and refused.
	case !old.Answered():
		return New, new.Detail
	case !new.Answered():
		return Missing, new.Detail
	}
	if items := onlyFailedIn(new, old); items != "" {
		return Broke, items
	}
	switch mended := onlyFailedIn(old, new); {
	case new.Status == record.Fail && old.Status != record.Fail:
		return Broke, new.Detail
	case mended != "":
		return Fixed, "no longer fails on " + mended
	case old.Status == record.Fail && new.Status != record.Fail:
		return Fixed, ""
	case old.Amount > 0 && old.Value == new.Value && new.Amount > muchWorse*old.Amount:
		return Broke, fmt.Sprintf("it was wrong before, and is now %.0f times as bad: %s", new.Amount/old.Amount, new.Detail)
	case f.Old.Varies || f.New.Varies:
		return Same, ""
	}
	if difference := bits.Compare(old.Objects, new.Objects); difference != nil {
		f.ULPs = difference.Histogram
		return Changed, difference.String()
	}
	if old.Value != new.Value {
		return Changed, ""
	}
	return Same, ""
}

// onlyFailedIn describes the items that failed in every run of one side and in no run of the other, or returns "".
func onlyFailedIn(side, other *pool.Answer) string {
	if other.Status == record.Fail && len(other.Failed) == 0 {
		return "" // That side failed as a whole, so any item may have.
	}
	here, there := failingRuns(side), failingRuns(other)
	items := slices.DeleteFunc(slices.Clone(side.Failed), func(item record.FailedItem) bool {
		return here[item.Name] < len(side.All) || there[item.Name] > 0
	})
	if len(items) == 0 {
		return ""
	}
	return items[0].Name + ": " + items[0].Reason + andMore(len(items)-1)
}

func failingRuns(a *pool.Answer) map[string]int {
	runs := map[string]int{}
	for _, f := range a.All {
		for _, item := range f.Failed {
			runs[item.Name]++
		}
	}
	return runs
}

func andMore(n int) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprintf(" (and %d more)", n)
}
