package trend

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/internal/stats"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/harness"
	"github.com/accelbench/accelbench/report/verdict"
)

// findChanges compares each point with the one before, finds the changes of the series, and returns warnings.
func (t *Track) findChanges(threshold float64) (warnings []string) {
	controls := t.collect()
	series := t.index()
	// redefined says why a series' values at a point do not compare with those before it.
	redefined := map[seriesPoint]string{}
	for i := 1; i < len(t.Points); i++ {
		comparison, err := t.compare(i-1, i, threshold)
		if err != nil {
			warnings = append(warnings, fmt.Sprintf("%s and %s: %v", t.Points[i-1].Label, t.Points[i].Label, err))
			continue
		}
		if !t.Stepwise {
			warnings = append(warnings, comparison.Warnings...)
		}
		t.Points[i].noteOutcomes(comparison)
		for _, row := range comparison.Rows {
			change := Change{i, row.Old.Median, row.New.Median, row.Reason}
			switch s := series.of(row); {
			case s == nil:
			case moved(row):
				s.Changes = append(s.Changes, change)
			case row.Verdict != verdict.Undecided || len(row.Old.Samples) == 0 || len(row.New.Samples) == 0:
			case t.Stepwise:
				redefined[seriesPoint{s, i}] = row.Reason
			case change.exceeds(row.Threshold) && (!row.Secondary || row.Suspect):
				s.Unconfirmed = append(s.Unconfirmed, change)
			}
		}
	}
	if t.Stepwise {
		t.findSteps(controls, redefined, threshold)
	} else {
		t.findCreep(series, threshold)
	}
	return warnings
}

type seriesPoint struct {
	series *Series
	index  int
}

// compare only matches the rows of a stepwise track, since findSteps tests their values.
func (t *Track) compare(i, j int, threshold float64) (*verdict.Comparison, error) {
	if t.Stepwise {
		return verdict.Match(t.Points[i].Runs, t.Points[j].Runs)
	}
	return verdict.Compare(t.Points[i].Runs, t.Points[j].Runs, verdict.Options{Threshold: threshold})
}

// findCreep compares the last point with the first.
func (t *Track) findCreep(series seriesIndex, threshold float64) {
	last := len(t.Points) - 1
	if last < 2 {
		return
	}
	if overall, err := t.compare(0, last, threshold); err == nil {
		for _, row := range overall.Rows {
			if s := series.of(row); s != nil && moved(row) {
				s.noteCreep(Change{Index: last, Before: row.Old.Median, After: row.New.Median}, row.Threshold)
			}
		}
	}
}

func moved(row verdict.Row) bool {
	return row.Verdict == verdict.Slower || row.Verdict == verdict.Faster
}

type seriesKey struct{ name, pkg, unit string }

type seriesIndex map[seriesKey]*Series

// index also lists each series without its package, which a comparison drops when a side names none.
func (t *Track) index() seriesIndex {
	index := seriesIndex{}
	for _, s := range t.Series {
		index[seriesKey{s.Name, "", s.Unit}] = s
	}
	for _, s := range t.Series {
		index[seriesKey{s.Name, s.Package, s.Unit}] = s
	}
	return index
}

func (index seriesIndex) of(row verdict.Row) *Series {
	return index[seriesKey{row.Name, row.Package, row.Unit}]
}

// noteOutcomes keeps what a comparison with the point before says, apart from the measured values.
func (p *Point) noteOutcomes(comparison *verdict.Comparison) {
	listed := map[verdict.Subject]bool{}
	for _, row := range comparison.Rows {
		if row.Secondary {
			continue
		}
		if row.Old.Outcome == record.OK && row.New.Outcome == record.OK {
			p.Compared++
			if row.Verdict == verdict.Undecided {
				p.Undecided++
			}
		} else if row.Verdict != verdict.Undecided && !listed[row.Subject] {
			listed[row.Subject] = true
			p.Outcomes = append(p.Outcomes, row)
		}
	}
	p.Findings = slices.DeleteFunc(comparison.Findings, func(f verdict.Finding) bool { return f.Verdict == verdict.Same })
	p.Differences = comparison.Differences
}

// noteCreep keeps an overall change that the series' steps do not add up to.
func (s *Series) noteCreep(overall Change, threshold float64) {
	rest := overall
	for _, c := range s.Changes {
		rest.Before *= c.Ratio()
	}
	if overall.exceeds(threshold) && rest.exceeds(threshold) && s.Worse(rest) == s.Worse(overall) {
		s.Creep = &overall
	}
}

// A controlStep is the unit and the index of a control's step.
type controlStep struct {
	unit  string
	index int
}

// findSteps finds changes by change-point detection.
func (t *Track) findSteps(controls []*Series, redefined map[seriesPoint]string, threshold float64) {
	machine := map[controlStep][]Change{}
	for _, control := range controls {
		for _, c := range control.steps(threshold).confirmed {
			at := controlStep{control.Unit, c.Index}
			machine[at] = append(machine[at], c)
		}
	}
	for _, s := range t.Series {
		threshold := pool.Threshold(s.Unit, threshold)
		found := s.steps(threshold)
		if c := found.modes; c != nil && s.Unit != harness.Mean {
			c.Reason = "the runs land on one of these two levels at random, so a move between them is no step"
			s.Unconfirmed = append(s.Unconfirmed, *c)
		}
		for i, c := range found.confirmed {
			if t.confirmByCount(s, &c, redefined, threshold) {
				s.Changes = append(s.Changes, c)
			} else if c.Reason = cmp.Or(redefined[seriesPoint{s, c.Index}], s.explainedByMachine(c, machine), t.changedMethod(c), t.explainedByNeighbour(s, found.confirmed, i)); c.Reason == "" {
				s.Changes = append(s.Changes, c)
			} else {
				s.Unconfirmed = append(s.Unconfirmed, c)
			}
		}
		if found.overall != nil && found.modes == nil && len(s.Unconfirmed) == 0 {
			s.noteCreep(*found.overall, threshold)
		}
		if c := found.newest; c != nil && t.confirmByCount(s, c, redefined, threshold) {
			s.Changes = append(s.Changes, *c)
		} else if c != nil && (s.Unit != harness.Mean || c.exceeds(math.Expm1(pool.Large(threshold)))) {
			c.Reason = cmp.Or(redefined[seriesPoint{s, c.Index}], "only the newest run shows it")
			s.Unconfirmed = append(s.Unconfirmed, *c)
		}
	}
}

// confirmByCount reports whether a count moved with a time at its step, and then gives that as the reason.
func (t *Track) confirmByCount(s *Series, c *Change, redefined map[seriesPoint]string, threshold float64) bool {
	if s.Unit == harness.Mean || redefined[seriesPoint{s, c.Index}] != "" {
		return false
	}
	direction := -1
	if s.Worse(*c) {
		direction = 1
	}
	c.Reason = t.table.Counts(c.Index-1, s.subject).Moved(t.table.Counts(c.Index, s.subject), direction, threshold)
	return c.Reason != ""
}

// changedMethod returns a reason if accelbench's own way of measuring changed at c, and could have moved a time that far.
func (t *Track) changedMethod(c Change) string {
	if pool.MethodChanged(t.Points[c.Index-1].Runs[0], t.Points[c.Index].Runs[0]) && math.Abs(math.Log(c.Ratio())) <= pool.MethodMargin {
		return "accelbench's way of measuring changed there"
	}
	return ""
}

// explainedByNeighbour returns a reason if only the better level beside steps[i] had a quiet core,
// and the step is no larger than other work on the core can make it.
func (t *Track) explainedByNeighbour(s *Series, steps []Change, i int) string {
	const largest = 2
	c, from, to := steps[i], 0, len(s.quiet)
	if i > 0 {
		from = steps[i-1].Index
	}
	if i+1 < len(steps) {
		to = steps[i+1].Index
	}
	better, worse := s.quiet[from:c.Index], s.quiet[c.Index:to]
	if !s.Worse(c) {
		better, worse = worse, better
	}
	// A run with no yardsticks has no quiet samples either, which changedMethod allows for.
	sameMethod := !pool.MethodChanged(t.Points[c.Index-1].Runs[0], t.Points[c.Index].Runs[0])
	if sameMethod && slices.Contains(better, true) && !slices.Contains(worse, true) && max(c.Ratio(), 1/c.Ratio()) <= largest {
		return "other work shared the core in every run of the slower level"
	}
	return ""
}

// steps searches the points that have samples for change points.
func (s *Series) steps(threshold float64) steps {
	var points []int
	var noise []float64
	for i, samples := range s.Samples {
		if len(samples) > 0 {
			_, relativeError := stats.Level(samples)
			points, noise = append(points, i), append(noise, relativeError)
		}
	}
	found := detect(pick(s.Medians, points), stats.Median(noise), threshold)
	for i := range found.confirmed {
		found.confirmed[i].Index = points[found.confirmed[i].Index]
	}
	for _, c := range []*Change{found.newest, found.overall, found.modes} {
		if c != nil {
			c.Index = points[c.Index]
		}
	}
	return found
}

// explainedByMachine returns a reason if a control stepped beside c, the same way and at least half as far.
func (s *Series) explainedByMachine(c Change, machine map[controlStep][]Change) string {
	var beside []Change
	for i := c.Index - 1; i <= c.Index+1; i++ {
		if beside = append(beside, machine[controlStep{record.Seconds, i}]...); s.Unit == harness.Mean {
			beside = append(beside, machine[controlStep{s.Unit, i}]...)
		}
	}
	for _, m := range beside {
		if s.Worse(c) == (m.Ratio() > 1) && 2*math.Abs(math.Log(m.Ratio())) >= math.Abs(math.Log(c.Ratio())) {
			return fmt.Sprintf("a control moved by %+.0f%% too, so the machine may have changed", 100*(m.Ratio()-1))
		}
	}
	return ""
}
