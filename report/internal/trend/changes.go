package trend

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/internal/stats"
	"github.com/accelbench/accelbench/report/record"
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
			s := series.of(row)
			if s == nil || len(row.Old.Samples) == 0 || len(row.New.Samples) == 0 {
				continue
			}
			if t.Stepwise {
				if row.Verdict == verdict.Undecided {
					redefined[seriesPoint{s, i}] = row.Reason
				}
			} else if change := s.follow(i, row); moved(row) {
				s.Changes = append(s.Changes, change)
			} else if row.Verdict == verdict.Undecided && change.exceeds(row.Threshold) && (!row.Secondary || row.Suspect) {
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

// findSteps finds changes by change-point detection.
func (t *Track) findSteps(controls []*Series, redefined map[seriesPoint]string, threshold float64) {
	// A control's step may be placed one point away from a row's.
	drift := map[int]float64{}
	for _, control := range controls {
		for _, c := range control.steps(threshold).confirmed {
			for i := c.Index - 1; i <= c.Index+1; i++ {
				drift[i] = max(drift[i], math.Abs(math.Log(c.Ratio())))
			}
		}
	}
	for _, s := range t.Series {
		threshold := pool.Threshold(s.Unit, threshold)
		found := s.steps(threshold)
		if c := found.modes; c != nil && !s.pooled.Secondary {
			c.Reason = "the runs land on one of these two levels at random, so a move between them is no step"
			s.Unconfirmed = append(s.Unconfirmed, *c)
		}
		for _, c := range found.confirmed {
			row := t.decide(s, c, drift[c.Index], threshold)
			if c.Reason = cmp.Or(redefined[seriesPoint{s, c.Index}], row.Reason); c.Reason != "" {
				s.Unconfirmed = append(s.Unconfirmed, c)
				continue
			}
			if !s.pooled.Secondary {
				c.Reason = t.table.Counts(c.Index-1, s.pooled.Subject).Moved(t.table.Counts(c.Index, s.pooled.Subject), s.Worse(c), threshold)
			}
			s.Changes = append(s.Changes, c)
		}
		if found.overall != nil && found.modes == nil && len(s.Unconfirmed) == 0 {
			s.noteCreep(*found.overall, threshold)
		}
		if c := found.newest; c != nil {
			c.Reason = cmp.Or(redefined[seriesPoint{s, c.Index}], "only the newest run shows it")
			s.Unconfirmed = append(s.Unconfirmed, *c)
		}
	}
}

// decide gives the verdict on a step. The search has shown it to be beyond the series' noise, which holds what differs from
// run to run. What remains is a step of the machine, or of accelbench's own method, at the same point.
func (t *Track) decide(s *Series, c Change, drift, threshold float64) verdict.Row {
	e := verdict.Estimate{Size: stats.Log(math.Abs(c.After)) - stats.Log(math.Abs(c.Before)), Freedom: math.Inf(1)}
	if before, after := t.Points[c.Index-1].Runs[0], t.Points[c.Index].Runs[0]; s.pooled.Drifts() {
		if e.Drift = drift; before.Method != after.Method {
			e.Allowance = pool.MethodAllowance(pool.Runs{before, after})
		}
	}
	side := func(point int, level float64) verdict.Measurement {
		return verdict.Measurement{Run: t.Points[point].Runs[0], Median: level, Samples: []float64{level}}
	}
	row := verdict.Row{
		Subject: verdict.Subject{Name: s.Name}, Unit: s.Unit, HigherIsBetter: s.HigherIsBetter, GuessedDirection: s.pooled.GuessedDirection,
		Step: s.pooled.Step, Threshold: threshold, Old: side(c.Index-1, c.Before), New: side(c.Index, c.After),
	}
	row.Decide(e, 1)
	return row
}

// steps searches the points that have samples for change points.
func (s *Series) steps(threshold float64) steps {
	var points []int
	for i, median := range s.Medians {
		if !math.IsNaN(median) {
			points = append(points, i)
		}
	}
	found := detect(pick(s.Medians, points), stats.Median(s.errors), threshold)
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
