//go:build linux && cgo

package measure

import (
	"fmt"
	"slices"
	"strings"

	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/internal/worker"
	"github.com/accelbench/accelbench/report/record/harness"
	"github.com/accelbench/accelbench/report/record/pattern"
)

// A Row is one benchmark or check, with a measurement for each driver that has it.
type Row struct {
	Name         string
	Measurements []*Measurement
	// Point is that of the first driver that supports the row. The others agree with it.
	Point bench.Point
	// TwoSided is set if the host and the device work at the same time.
	TwoSided bool

	progress
	// Rows that have the same group share a worker.
	group string
	// concurrent is set for a check that may run beside others.
	concurrent bool
	// aspect is set for a finding of a soak.
	aspect aspect
	// program is set on the row of a user's program, which has no measurements.
	program Program
}

// A Measurement is one row on one driver.
type Measurement struct {
	Side   *Side
	Device *Device
	Point  bench.Point

	// soak is that of the row's case on this device, or nil.
	soak *soak
	// ahead is an answer that waits to be written.
	ahead *answer
	// counts holds the counts so far. counted is set once no more are to be taken.
	counts  []counts
	counted bool
	// uncountable is the number of rounds that gave no counts.
	uncountable int
	stepper     worker.Stepper
	// repeats counts the tries that failed while accelbench was stopped.
	repeats int
	// done is set once there is a final result or a fault. A fault is never retried.
	done bool
}

// Active returns the measurements that have no final result and no fault.
func (r *Row) Active() []*Measurement {
	return slices.DeleteFunc(slices.Clone(r.Measurements), func(m *Measurement) bool { return m.done })
}

// Timed reports whether the row takes rounds.
func (r *Row) Timed() bool { return r.Point.Check == nil && r.Point.Count == nil }

func (r *Row) ended() bool {
	if r.program != nil {
		return r.program.Ended()
	}
	return !slices.ContainsFunc(r.Measurements, func(m *Measurement) bool { return !m.done })
}

// fewest returns how many samples a row gets whatever the budget. It takes two to see whether a program's output is steady.
func (r *Row) fewest() int {
	if r.program != nil {
		return 2
	}
	return 1
}

// holds reports whether a result of that name comes from this row.
func (r *Row) holds(name string) bool {
	return name == r.Name || r.program != nil && strings.HasPrefix(name, r.Name+"/")
}

func (r *Row) on(side *Side) *Measurement {
	if at := slices.IndexFunc(r.Measurements, func(m *Measurement) bool { return m.Side == side }); at >= 0 {
		return r.Measurements[at]
	}
	return nil
}

func byGroup(rows []*Row) (groups [][]*Row) {
	for _, r := range rows {
		if at := slices.IndexFunc(groups, func(group []*Row) bool { return group[0].group == r.group }); at >= 0 {
			groups[at] = append(groups[at], r)
		} else {
			groups = append(groups, []*Row{r})
		}
	}
	return groups
}

// chooseRows adds the controls and the rows that the pattern selects. It reports whether the
// pattern selected any. If a driver failed to load that is unknown, and it reports true.
func (j *Job) chooseRows(selected pattern.Pattern) (matched bool, err error) {
	matched = slices.ContainsFunc(j.Sides, func(side *Side) bool { return len(side.LoadFaults) > 0 })
	byName := map[string]*Row{}
	for _, c := range bench.Cases() {
		before := len(j.Rows)
		measurements := j.measurementsOf(c)
		for _, m := range measurements {
			if only := j.Config.Only; only != "" && (only == OnlyChecks) != (m.Point.Check != nil) {
				continue
			}
			name := worker.PointName(c, m.Device.Session.Backend, m.Point)
			if selected.Match(name) {
				matched = true
			} else if c.Name != harness.Controls {
				continue
			}
			r := byName[name]
			if r == nil {
				r = newRow(c, name, m)
				byName[name], j.Rows = r, append(j.Rows, r)
			}
			if r.on(m.Side) != nil {
				return false, fmt.Errorf("the case %s has two points named %s", c.Name, name)
			}
			if r.Point.Unsupported != nil {
				r.Point = m.Point
			}
			r.Measurements = append(r.Measurements, m)
		}
		if !j.Config.SkipSoak && j.Config.Only != OnlyTimings && !harness.Owns(c.Name) {
			soaks := soakRows(c, measurements, selected)
			j.Rows, matched = append(j.Rows, soaks...), matched || len(soaks) > 0
		}
		if len(j.Rows) > before {
			j.cases = append(j.cases, c.Case)
		}
	}
	return matched, nil
}

// measurementsOf lists the points of a case on every device of every driver.
func (j *Job) measurementsOf(c bench.Case) (all []*Measurement) {
	for _, side := range j.Sides {
		devices := side.Devices
		if c.Name == harness.Controls && j.Config.Program != nil {
			devices = slices.DeleteFunc(slices.Clone(side.devicesWithHost()), func(d *Device) bool { return d != side.Host })
		} else if c.Name == harness.Controls {
			devices = side.devicesWithHost()
		}
		for _, d := range devices {
			for _, p := range c.Points(d.Session.Plan) {
				all = append(all, &Measurement{Side: side, Device: d, Point: p})
			}
		}
	}
	return all
}

func newRow(c bench.Case, name string, first *Measurement) *Row {
	r := &Row{Name: name, TwoSided: c.TwoSided, Point: first.Point, concurrent: c.Concurrent}
	p, backend := first.Point, first.Device.Session.Backend
	switch family, _, _ := strings.Cut(c.Name, "/"); {
	case p.WholeNode:
		r.group = "node " + backend
	case p.Alone, p.Once && !p.Shared:
		r.group = name
	case p.Once:
		// These have no warm-up, so they do not follow rows that leave a driver's threads spinning.
		r.group = "once " + backend
	case p.Shared:
		r.group = "shared " + backend
	case r.Timed():
		// Kinds of memory stay apart: on PoCL 6.0, using one makes another 20 times slower.
		r.group = family + " " + backend + " " + p.Memory
	default:
		r.group = c.Name + " " + backend + " " + p.Memory
	}
	return r
}
