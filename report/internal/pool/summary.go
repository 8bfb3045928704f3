package pool

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/accelbench/accelbench/report/internal/stats"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/harness"
)

// A Summary has one row for each name, unit, package and source, in the order first seen.
type Summary struct {
	Sources  []*Source
	Rows     []*Row
	Findings []*Finding
}

// A Row is a pooled result. Its figures are NaN where the samples give none.
type Row struct {
	record.Result
	Source            *Source
	Median, Low, High float64
	// Spread is the interquartile range as a fraction of the median.
	Spread float64
	// OfCheck is set on a row that only holds the fault and the log of a check, and so is no benchmark's.
	OfCheck bool
}

// A Finding is the most severe answer that a source's runs gave.
type Finding struct {
	record.Finding
	// Fault is how a check that gave no answer ended, if it failed, crashed or timed out. Status is then the same word.
	Fault  record.Outcome
	Source *Source
}

// Summarize pools runs by their source, and reduces each benchmark to a few figures.
func Summarize(runs Runs) *Summary {
	type part struct {
		run     *record.Run
		backend string
	}
	finder := sourceFinder{variables: steeringVariables(runs), groups: map[[2]string]*sourceGroup{}}
	// A subject names its source by an id, since the labels are not known until all are found.
	sourceOf, ids, byID := map[part]*Source{}, map[*Source]string{}, map[string]*Source{}
	idOf := func(run *record.Run, name string) string {
		at := part{run, record.Key(name, "backend")}
		if sourceOf[at] == nil {
			sourceOf[at] = finder.add(run, name)
		}
		source := sourceOf[at]
		if ids[source] == "" {
			ids[source] = strconv.Itoa(len(ids))
			byID[ids[source]] = source
		}
		source.ControlsOnly = source.ControlsOnly && harness.IsControl(name)
		return ids[source]
	}
	table := Align(Scope{Packages: true, driverOf: idOf}, runs)

	s, series, ofCheck := &Summary{Sources: finder.finish()}, table.Series, map[*Series]bool{}
	for _, c := range table.Checks {
		f := poolFinding(&c.Answers[0], byID[c.Driver])
		s.Findings, f.Source.Findings = append(s.Findings, f), append(f.Source.Findings, f)
		if failure := table.failures[groupSubject{0, c.Subject}]; failure != nil && failure.series.Cells == nil {
			failure.series.Cells, series = []Cell{failure.worst}, append(series, failure.series)
			ofCheck[failure.series] = true
		}
	}
	slices.SortFunc(series, func(a, b *Series) int { return cmp.Compare(a.position, b.position) })
	for _, one := range series {
		row := table.poolRow(one, byID[one.Driver])
		row.OfCheck = ofCheck[one]
		s.Rows, row.Source.Rows = append(s.Rows, row), append(row.Source.Rows, row)
	}
	return s
}

// poolRow reduces a series of one group to its figures, and says if only some runs had its outcome.
func (t *Table) poolRow(s *Series, source *Source) *Row {
	cell := s.Cells[0]
	row := &Row{Result: *cell.Result, Source: source}
	row.Name, row.Package, row.Unit, row.HigherIsBetter, row.Exact = s.Name, s.Package, s.Unit, s.HigherIsBetter, s.Exact
	row.Samples, row.Reason = cell.Samples, cmp.Or(cell.Reason, row.Reason)
	if f := t.failures[groupSubject{0, s.Subject}]; f != nil {
		alike, all := cmp.Or(f.runs[row.Outcome], s.successes), s.successes
		for _, runs := range f.runs {
			all += runs
		}
		if alike < all {
			row.Reason = qualify(row.Reason, string(row.Outcome), alike, all)
		}
	}
	row.Median = stats.Median(row.Samples)
	row.Low, row.High = stats.Interval(row.Samples)
	row.Spread = stats.RelativeIQR(row.Samples, row.Median)
	return row
}

func poolFinding(a *Answer, source *Source) *Finding {
	f := &Finding{a.Finding, a.Fault, source}
	if alike := a.Alike(); alike < len(a.All) && !a.Fault.Bad() {
		f.Detail = qualify(f.Detail, "this answer", alike, len(a.All))
	}
	return f
}

func qualify(text, what string, some, all int) string {
	share := fmt.Sprintf("%s in %d of %d runs", what, some, all)
	if text == "" {
		return share
	}
	return text + " (" + share + ")"
}

// Measured reports whether the row has a median.
func (r *Row) Measured() bool { return !math.IsNaN(r.Median) }
