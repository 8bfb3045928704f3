// Package trend follows benchmarks and findings through a sequence of runs, and says
// where they changed. It compares a few versions with their neighbours, and searches a
// long series for change points. It does no I/O. docs/method.md describes the method.
package trend

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/internal/stats"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/harness"
	"github.com/accelbench/accelbench/report/verdict"
)

// The orders that are not a key of the runs' configuration.
const (
	ByDriver = "driver"
	ByTime   = "time"
	ByFile   = "file"
)

// Options say how to line runs up.
type Options struct {
	// By is an order or a key. Left empty it is ByDriver if a driver has
	// several versions, else ByTime if every run has a date, else ByFile.
	By string
	// Merge joins the series of different machines and devices.
	Merge bool
	// Threshold is the smallest change that matters, as a fraction.
	Threshold float64
}

// A History is every track of some runs.
type History struct {
	Options
	Tracks []*Track
	// Losses are the devices that a run had and the next lacks. A track only ends there. Each has a warning.
	Losses   []pool.Loss
	Warnings []string
}

// A Track is the history of one driver on one device of one machine. Fields
// that the runs do not give, or that were merged, are empty.
type Track struct {
	Machine, Backend, Device, Driver string
	// Stepwise is set when changes were found in the series as a whole, and
	// not by comparing neighbours.
	Stepwise bool
	Points   []Point
	// Series leave out the Harness family, and the counts, which are only evidence for a change in a time.
	Series []*Series
	table  *pool.Table
}

// A Point is one version, time, file or value of the key.
type Point struct {
	Label string
	// Runs hold only what belongs to the track, and the controls.
	Runs pool.Runs
	// The other fields say what differs from the point before, apart from the measured values.

	// Outcomes are the benchmarks that broke, were fixed, went missing or are new, once each.
	Outcomes []verdict.Row
	// Findings are those that are not the same.
	Findings    []verdict.Finding
	Differences []verdict.Difference
	// Compared counts the rows that both points measured, and Undecided those of them without a verdict.
	Compared, Undecided int
}

// A Series is one benchmark in one unit.
type Series struct {
	Name, Package, Unit string
	HigherIsBetter      bool
	pooled              *pool.Series
	// Medians and Outcomes are indexed as the track's points. Where there are no samples the median is NaN, and where the benchmark is absent
	// the outcome is empty. Where neighbours were compared, a median is the one before times the ratio that their verdict used.
	Medians  []float64
	Outcomes []record.Outcome
	// intervals holds, by point, the interval of that ratio, in the series' own unit.
	intervals map[int][2]float64
	// errors holds the relative error of each median that has samples, as far as its own runs can tell.
	errors  []float64
	Changes []Change
	// Unconfirmed changes are beyond the threshold, but may be noise or not the driver's.
	Unconfirmed []Change
	// Creep goes from the first point to the last, when Changes do not account for that.
	Creep *Change
}

// Interval returns the 95% interval at a point: that of its comparison with the point before, or else that of its own median.
func (s *Series) Interval(point int) (low, high float64) {
	if s.intervals == nil {
		return stats.Interval(s.pooled.Cells[point].Samples)
	}
	if interval, compared := s.intervals[point]; compared {
		return interval[0], interval[1]
	}
	return math.NaN(), math.NaN()
}

// follow places a point by its comparison with the one before, and returns that change.
func (s *Series) follow(point int, row verdict.Row) Change {
	before := s.Medians[point-1]
	if s.intervals == nil {
		s.intervals = map[int][2]float64{}
	}
	if scale := before / row.Old.Median; scale > 0 && !math.IsInf(scale, 0) {
		s.Medians[point], s.intervals[point] = scale*row.New.Median, [2]float64{before * row.Low, before * row.High}
	}
	return Change{point, before, s.Medians[point], row.Reason}
}

// A Change is a move of a series.
type Change struct {
	// Index is that of the first point after the change.
	Index         int
	Before, After float64
	// Reason says why a change is unconfirmed, or what qualifies it.
	Reason string
}

// Ratio is after over before.
func (c Change) Ratio() float64 { return c.After / c.Before }

// Worse reports whether c is a change for the worse in this series.
func (s *Series) Worse(c Change) bool { return pool.Worse(c.After > c.Before, s.HigherIsBetter) }

// A key with at least longSeries values is taken for a time series, such as
// commits, and not for a list of versions.
const longSeries = 8

// Follow lines runs up and finds their changes. It does not modify them.
func Follow(runs []*record.Run, options Options) (*History, error) {
	if len(runs) == 0 {
		return nil, errors.New("there are no runs")
	}
	runs = pool.RespellEach(runs)
	if options.By == "" {
		options.By = defaultOrder(runs, options.Merge)
	}
	h := &History{Options: options}
	var unplaced []string
	h.Tracks, unplaced = arrange(runs, options)
	if len(h.Tracks) == 0 {
		return nil, fmt.Errorf("no run has %s; order by %s", describeKey(options.By), strings.Join(usableOrders(runs), ", "))
	}
	h.Losses = pool.LossesOverTime(runs, options.Merge)
	for _, loss := range h.Losses {
		h.Warnings = append(h.Warnings, fmt.Sprintf("%s, after %s: on %s, %s", loss.New.Source, loss.Old.Source, loss.Backend, loss))
	}
	for _, source := range unplaced {
		h.Warnings = append(h.Warnings, fmt.Sprintf("%s: results without %s are left out", source, describeKey(options.By)))
	}
	h.Warnings = append(h.Warnings, harness.LoadFaults(runs)...)
	warned := map[string]bool{}
	for _, warning := range h.Warnings {
		warned[warning] = true
	}
	for _, t := range h.Tracks {
		t.Stepwise = options.By == ByTime || options.By == ByFile || options.By != ByDriver && len(t.Points) >= longSeries
		for _, warning := range t.findChanges(options.Threshold) {
			if !warned[warning] {
				warned[warning], h.Warnings = true, append(h.Warnings, warning)
			}
		}
	}
	return h, nil
}

func describeKey(by string) string {
	switch by {
	case ByDriver:
		return "a driver version"
	case ByTime:
		return "a date"
	}
	return fmt.Sprintf("the key %q", by)
}

// collect fills in the series, and returns those of the controls of the machine's speed.
func (t *Track) collect() (controls []*Series) {
	groups := make([]pool.Runs, len(t.Points))
	for i, p := range t.Points {
		groups[i] = p.Runs
	}
	t.table = pool.Align(pool.Scope{Packages: true}, groups...)
	for _, pooled := range t.table.Series {
		if pool.IsCount(pooled.Unit, pooled.Advisory) {
			continue
		}
		s := &Series{Name: pooled.Name, Package: pooled.Package, Unit: pooled.Unit, HigherIsBetter: pooled.HigherIsBetter, pooled: pooled}
		for _, cell := range pooled.Cells {
			median, relativeError := stats.Level(cell.Samples)
			s.Medians, s.Outcomes = append(s.Medians, median), append(s.Outcomes, cell.Outcome)
			if len(cell.Samples) > 0 {
				s.errors = append(s.errors, relativeError)
			}
		}
		if pool.IsControlOf(t.Backend, s.Name, s.Unit) {
			controls = append(controls, s)
		} else if pooled.Worked && !harness.Owns(s.Name) {
			t.Series = append(t.Series, s)
		}
	}
	return controls
}
