package verdict

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/accelbench/accelbench/internal/harness"
	"github.com/accelbench/accelbench/report/internal/infer"
	"github.com/accelbench/accelbench/report/record"
)

// alpha is the chance that any row of a comparison is significant by luck, and
// the chance that one row's interval misses.
const alpha = 0.05

// A comparer holds what all the rows of one comparison share.
type comparer struct {
	Options
	old, new               side
	apart                  distinction
	paired                 bool
	oldEndings, newEndings endings
	// rows are judged; controls, with the other Harness rows, only describe the machine.
	rows, controls []*match
	// corrected is alpha shared among the rows that could be significant.
	corrected float64
	// These serve unpaired comparisons.
	plainTest, correctedTest *infer.RankSum
	machine                  machine
	oldSorter, newSorter     sorter
}

// Compare judges every row and finding of new against old. Each side is one run,
// or several that stand for the same thing. It does not modify the runs.
func Compare(old, new []*record.Run, options Options) (*Comparison, error) {
	if !(options.Threshold >= 0) || math.IsInf(options.Threshold, 0) {
		return nil, fmt.Errorf("the threshold must be a finite number that is not negative, not %v", options.Threshold)
	}
	c := newComparer(old, new, options)
	result := &Comparison{Threshold: options.Threshold, Method: Paired, Rows: make([]Row, 0, len(c.rows))}
	if !c.paired {
		c.machine = c.observeMachine()
		result.Method, result.Drift = c.machine.method, math.Expm1(c.machine.moved())
	}
	common := false
	for _, m := range c.rows {
		common = common || m.Old.Run != nil && m.New.Run != nil
		if !attempted(m.Old) && !attempted(m.New) {
			result.Unsupported++
			continue
		}
		c.judge(m)
		result.Rows = append(result.Rows, m.Row)
	}
	for _, m := range c.controls {
		if m.comparable() {
			result.Controls = append(result.Controls, m.Row)
		}
	}
	for _, f := range c.matchFindings() {
		common = common || f.Old.Run != nil && f.New.Run != nil
		if !f.Old.supported() && !f.New.supported() {
			result.Unsupported++
			continue
		}
		c.judgeFinding(f)
		result.Findings = append(result.Findings, *f)
	}
	unloaded := harness.LoadFaults(slices.Concat(old, new))
	if !common && len(unloaded) > 0 {
		return nil, fmt.Errorf("%w (%s)", ErrNothingInCommon, unloaded[0])
	}
	if !common {
		return nil, ErrNothingInCommon
	}
	result.Differences, result.SameLibraries = differences(old, new), sameLibraries(old, new)
	result.Warnings = append(unloaded, c.warnings(result)...)
	c.decide(result)
	return result, nil
}

// Pending returns the names that more rounds of a lock-step comparison could
// still decide, given its two runs so far. It is cheap enough for every round.
// Harness rows are never among them.
func Pending(old, new *record.Run, options Options) []string {
	c := newComparer([]*record.Run{old}, []*record.Run{new}, options)
	var names []string
	for _, m := range c.rows {
		if !m.comparable() || m.Exact || c.versionChange(m.Name, m.Old.Run, m.New.Run) != "" {
			continue
		}
		if verdict, _ := c.judgeSequence(m, m.sequence()); verdict == Undecided {
			names = append(names, m.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func newComparer(old, new []*record.Run, options Options) *comparer {
	if options.Now.IsZero() {
		options.Now = time.Now()
	}
	c := &comparer{Options: options, old: old, new: new, apart: distinguish(old, new), paired: arePaired(old, new)}
	c.oldEndings, c.newEndings = c.apart.endingsOf(old), c.apart.endingsOf(new)
	tests := 0
	for _, m := range c.matchRows() {
		m.Threshold = c.Rules.threshold(m.Name, c.Threshold)
		if harness.Owns(m.Name) {
			c.controls = append(c.controls, m)
			continue
		}
		c.rows = append(c.rows, m)
		if m.comparable() && !m.Exact && !m.constant() {
			tests++
		}
	}
	c.corrected = alpha / float64(max(tests, 1))
	c.plainTest, c.correctedTest = infer.NewRankSum(alpha), infer.NewRankSum(c.corrected)
	return c
}

func (c *comparer) warnings(result *Comparison) []string {
	var warnings []string
	if result.Method == SamplesOnly && slices.ContainsFunc(c.rows, func(m *match) bool { return m.comparable() && m.drifts() }) {
		warnings = append(warnings, fmt.Sprintf("drift is unknown: with no controls and under %d timed rows, a change in the machine looks like a change in the code", driftRows))
	}
	// The names match only because their suffixes were dropped, so this must not go unsaid.
	if before, after := joinValues(c.old.facts()["gomaxprocs"]), joinValues(c.new.facts()["gomaxprocs"]); before != "" && after != "" && before != after {
		warnings = append(warnings, fmt.Sprintf("GOMAXPROCS differs: %s on the old side and %s on the new", before, after))
	}
	if !c.apart.drivers {
		for _, s := range []side{c.old, c.new} {
			if labels := s.labels(); len(labels) > 1 {
				warnings = append(warnings, "one side pools runs of different drivers: "+strings.Join(labels, ", "))
			}
		}
	}
	return append(warnings, c.Rules.expired(c.Now)...)
}
