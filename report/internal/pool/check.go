package pool

import (
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/bits"
)

// A Check is one finding, with an answer for each group of runs.
type Check struct {
	Subject
	Answers []Answer
}

// An Answer is what one group of runs found. It is zero where the group lacks the finding.
type Answer struct {
	// Finding is the most severe of the runs', and Run gave it.
	record.Finding
	Run *record.Run
	// Fault is how a check that gave no answer ended, if it failed, crashed or timed out. Status is then the same word.
	Fault record.Outcome
	// Disagree is set if runs that are equally severe gave different values or objects.
	Disagree bool
	// All holds the finding of every run.
	All []*record.Finding
}

// Answered reports whether the check came to an answer, good or bad.
func (a *Answer) Answered() bool {
	return a.Run != nil && a.Status != record.NotChecked && !a.Fault.Bad()
}

// Bad reports whether the check found a promise broken, or had a fault itself.
func (a *Answer) Bad() bool { return a.Status == record.Fail || a.Fault.Bad() }

// Alike counts the runs that gave this answer.
func (a *Answer) Alike() (runs int) {
	for _, f := range a.All {
		if f.Status == a.Status && (f.Value == a.Value || a.Varies) {
			runs++
		}
	}
	return runs
}

// alignChecks fills in the checks, once the failures are known.
func (t *Table) alignChecks(scope Scope, groups []Runs) map[Subject]*Check {
	index := map[Subject]*Check{}
	for g, runs := range groups {
		for _, run := range runs {
			for i := range run.Findings {
				subject := scope.Subject(run, run.Findings[i].Name, "")
				if index[subject] == nil {
					index[subject] = &Check{subject, make([]Answer, len(groups))}
					t.Checks = append(t.Checks, index[subject])
				}
				index[subject].Answers[g].add(run, &run.Findings[i])
			}
		}
	}
	for _, c := range t.Checks {
		for g := range groups {
			// A check that crashed in any run outweighs the other runs' answers, unless one is a failure.
			if a, failure := &c.Answers[g], t.Failure(g, c.Subject); failure.Outcome.Bad() && a.Status != record.Fail {
				a.Finding = record.Finding{Name: c.Name, Status: record.Status(failure.Outcome), Detail: failure.Reason}
				a.Run, a.Fault, a.Disagree = failure.Run, failure.Outcome, false
			}
		}
	}
	return index
}

func (a *Answer) add(run *record.Run, f *record.Finding) {
	a.All = append(a.All, f)
	switch {
	case a.Run == nil || severity(f) > severity(&a.Finding):
		a.Finding, a.Run, a.Disagree = *f, run, false
	case severity(f) == severity(&a.Finding) && a.Answered():
		a.Varies = a.Varies || f.Varies
		a.Disagree = a.Disagree || a.Value != f.Value || bits.Compare(a.Objects, f.Objects) != nil
	}
}

// severity ranks a failure above an answer, that above an attempt, and that above a refusal.
func severity(f *record.Finding) int {
	switch {
	case f.Status == record.Fail:
		return 3
	case f.Status != record.NotChecked:
		return 2
	case f.Inconclusive:
		return 1
	}
	return 0
}
