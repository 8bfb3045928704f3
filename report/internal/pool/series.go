package pool

import (
	"slices"

	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/harness"
)

// A Table lines up the results and findings of several groups of runs, such as two sides or many versions.
type Table struct {
	// Series are in the order in which they first worked, followed by those that never did.
	Series []*Series
	// Checks are in the order in which they first appear.
	Checks []*Check
	// failures holds how each subject ended in the runs of a group in which it did not work.
	failures map[groupSubject]*failure
	// counts holds the series of each subject that are counts.
	counts map[Subject][]*Series
}

type groupSubject struct {
	group int
	Subject
}

// A failure is the worst way in which a subject did not work, and how many runs ended in each way.
type failure struct {
	worst Cell
	runs  map[record.Outcome]int
	// series stands for the subject if it never worked.
	series *Series
}

// A Series is one benchmark in one unit, with a cell for each group of runs.
type Series struct {
	Subject
	Unit                  string
	HigherIsBetter, Exact bool
	// Advisory and GuessedDirection are as in [record.Result].
	Advisory, GuessedDirection bool
	// Step is the largest of the results'.
	Step float64
	// Secondary is set for a unit that adds to its benchmark's time. One that only says the time again is Advisory too.
	Secondary bool
	// Worked is set if the benchmark worked in any run.
	Worked bool
	Cells  []Cell
	// position counts the results that came before the first of this series.
	position int
	// successes counts the results that worked, including those that a fault outweighs.
	successes int
}

// A Cell is what one group of runs made of a series. It is zero where the group lacks the series.
type Cell struct {
	// Run is the first run that worked, or else the one that gave Outcome. Result is its result.
	Run     *record.Run
	Result  *record.Result
	Outcome record.Outcome
	Reason  string
	// Samples are those of all the runs, and Parts holds them run by run.
	Samples []float64
	Parts   []Part
}

// A Part is the samples that one run gave to a cell.
type Part struct {
	Run     *record.Run
	Samples []float64
}

// Align pools each group's results into series, and its findings into checks. A fault in
// any run of a group outweighs the other runs' samples, in every unit that the benchmark has.
func Align(scope Scope, groups ...Runs) *Table {
	type key struct {
		Subject
		unit string
	}
	t := &Table{failures: map[groupSubject]*failure{}, counts: map[Subject][]*Series{}}
	index, listed := map[key]*Series{}, map[Subject]bool{}
	var failed []*Series
	position := 0
	for g, runs := range groups {
		for _, run := range runs {
			for i := range run.Results {
				r := &run.Results[i]
				k := key{scope.Subject(run, r.Name, r.Package), r.Unit}
				position++
				if r.Outcome != record.OK {
					if f := t.addFailure(groupSubject{g, k.Subject}, run, r); f.series == nil {
						f.series = &Series{Subject: k.Subject, Unit: r.Unit, Exact: r.Exact, position: position}
						failed = append(failed, f.series)
					}
					continue
				}
				s := index[k]
				if s == nil {
					s = &Series{Subject: k.Subject, Unit: r.Unit, Exact: true, Worked: true, Cells: make([]Cell, len(groups)), position: position}
					index[k], listed[k.Subject], t.Series = s, true, append(t.Series, s)
				}
				s.HigherIsBetter, s.Exact = s.HigherIsBetter || r.HigherIsBetter, s.Exact && r.Exact
				s.Advisory, s.GuessedDirection = s.Advisory || r.Advisory, s.GuessedDirection || r.GuessedDirection
				s.Step = max(s.Step, r.Step)
				s.Cells[g].add(run, r)
				s.successes++
			}
		}
	}
	// A benchmark that never worked gets one series. A check that did not work is left to the findings.
	checks := t.alignChecks(scope, groups)
	for _, s := range failed {
		if !listed[s.Subject] && checks[s.Subject] == nil {
			listed[s.Subject], s.Cells, t.Series = true, make([]Cell, len(groups)), append(t.Series, s)
		}
	}
	for _, s := range t.Series {
		if s.Worked {
			first := slices.IndexFunc(s.Cells, func(c Cell) bool { return c.Run != nil })
			s.setRole(index[key{s.Subject, record.Seconds}] != nil, s.Cells[first].Run)
		}
		if IsCount(s.Unit, s.Advisory) {
			t.counts[s.Subject] = append(t.counts[s.Subject], s)
		}
		for g := range groups {
			if failure := t.Failure(g, s.Subject); s.Cells[g].Run == nil || failure.Outcome.Bad() {
				s.Cells[g] = failure
			}
		}
	}
	return t
}

func (c *Cell) add(run *record.Run, r *record.Result) {
	if c.Run == nil {
		// Clipping makes a later append copy, and so leaves the run's samples alone.
		c.Run, c.Result, c.Outcome, c.Samples = run, r, record.OK, slices.Clip(r.Samples)
	} else {
		c.Samples = append(c.Samples, r.Samples...)
	}
	c.Parts = append(c.Parts, Part{run, r.Samples})
}

func (t *Table) addFailure(at groupSubject, run *record.Run, r *record.Result) *failure {
	f, known := t.failures[at]
	if !known {
		f = &failure{runs: map[record.Outcome]int{}}
		t.failures[at] = f
	}
	f.runs[r.Outcome]++
	if !known || r.Outcome.Bad() && !f.worst.Outcome.Bad() {
		f.worst = Cell{Run: run, Result: r, Outcome: r.Outcome, Reason: r.Reason}
	}
	return f
}

// Failure says how a subject ended in a group where it did not work, and is zero otherwise.
// A driver that did not load counts as a fault of everything that it would have run.
func (t *Table) Failure(group int, s Subject) Cell {
	if len(t.failures) == 0 {
		return Cell{}
	}
	var own Cell
	if f := t.failures[groupSubject{group, s}]; f != nil {
		own = f.worst
	}
	loadRow := Subject{Name: harness.LoadRow(record.Key(s.Name, "backend")), Driver: s.Driver}
	if load := t.failures[groupSubject{group, loadRow}]; load != nil && load.worst.Outcome.Bad() && !own.Outcome.Bad() {
		own = load.worst
		own.Reason = "the driver did not load: " + own.Reason
	}
	return own
}
