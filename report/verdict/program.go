package verdict

import (
	"slices"
	"strings"

	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/record"
)

// This file judges what only a user's program has: the content of its outputs, and its faults as a whole.

// judgeContent revises the verdict on an output that is the same or changed as far as its digests tell.
func (c *matching) judgeContent(f *Finding, old, new *pool.Answer) {
	if f.Verdict != Same && f.Verdict != Changed || old.Content == nil || new.Content == nil {
		return
	}
	lacks := func(run *record.Finding) bool { return run.Content == nil }
	olds, news := slices.DeleteFunc(slices.Clone(old.All), lacks), slices.DeleteFunc(slices.Clone(new.All), lacks)
	paired, checked := pool.Paired(c.old, c.new), new.Content.Checked
	erratic := slices.ContainsFunc(olds, func(run *record.Finding) bool {
		return run.Content.Erratic || !paired && run.Content.Against(olds[0].Content) != ""
	})
	var beyond string
	for _, run := range news {
		if paired && beyond == "" {
			beyond = run.Content.Beyond
		} else if !erratic && beyond == "" {
			beyond = run.Content.Against(olds[0].Content)
		}
	}
	switch {
	case beyond != "" && checked:
		f.Verdict, f.Reason = Broke, beyond
	case beyond != "":
		// It may only name the driver, so it does not fail the gate by itself.
		f.Verdict, f.Reason, f.Suspect = Changed, beyond, true
	case erratic && checked:
		f.Verdict, f.Reason, f.Suspect = Undecided, "it varies too much under the old driver to be checked; give its type, or have the program repeat its results", true
	case f.Verdict != Changed:
	case paired:
		f.Reason = "within the tolerance"
	case old.Content.Withheld || new.Content.Withheld:
		f.Reason, f.Suspect = "an anonymous file has no numbers to tell rounding by", true
	default:
		f.Reason = "within the tolerance, as far as a summary of its values shows"
	}
}

// foldProgramFaults leaves one row of a program that failed, and no finding that a side did not come to.
func (c *matching) foldProgramFaults(result *Comparison) {
	for _, m := range c.rows {
		if !m.Tallied || m.Secondary {
			continue
		}
		// The program's own name ends with its first key.
		own := record.CaseOf(m.Name) + "/backend=" + record.Key(m.Name, "backend")
		belongs := func(s Subject) bool {
			return s.Driver == m.Driver && s.Device == m.Device && strings.HasPrefix(s.Name+"/", own+"/")
		}
		if !slices.ContainsFunc(result.Rows, func(r Row) bool { return r.Subject == m.Subject && r.Unit == m.Unit }) {
			continue
		}
		result.Rows = slices.DeleteFunc(result.Rows, func(r Row) bool { return belongs(r.Subject) && (r.Subject != m.Subject || r.Unit != m.Unit) })
		result.Findings = slices.DeleteFunc(result.Findings, func(f Finding) bool {
			return belongs(f.Subject) && (f.New.Fault.Bad() || f.Verdict != Broke && f.Verdict != Changed)
		})
	}
}

// failsUnderBoth reports whether the row is a program's that neither driver can be blamed for.
func (r *Row) failsUnderBoth() bool {
	return r.Verdict == Undecided && r.Old.Outcome.Bad() && r.New.Outcome.Bad() && r.Tallied
}
