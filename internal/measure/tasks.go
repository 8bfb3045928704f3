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

// A Task is one benchmark or check, with a measurement for each driver that has it.
type Task struct {
	Name         string
	Measurements []*Measurement
	// Point is that of the first driver that supports the task. The others agree with it.
	Point bench.Point
	// TwoSided is set if the host and the device work at the same time.
	TwoSided bool

	progress
	// Tasks that have the same group share a worker.
	group string
	// concurrent is set for a check that may run beside others.
	concurrent bool
	// aspect is set for a finding of a soak.
	aspect aspect
	// program is set on the task of a user's program, which has no measurements.
	program Program
}

// A Measurement is one task on one driver.
type Measurement struct {
	Side   *Side
	Device *Device
	Point  bench.Point

	// soak is that of the task's case on this device, or nil.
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
func (t *Task) Active() []*Measurement {
	return slices.DeleteFunc(slices.Clone(t.Measurements), func(m *Measurement) bool { return m.done })
}

// Timed reports whether the task takes rounds.
func (t *Task) Timed() bool { return t.Point.Check == nil && t.Point.Count == nil }

func (t *Task) ended() bool {
	if t.program != nil {
		return t.program.Ended()
	}
	return !slices.ContainsFunc(t.Measurements, func(m *Measurement) bool { return !m.done })
}

// fewest returns how many samples a task gets whatever the budget. It takes two to see whether a program's output is steady.
func (t *Task) fewest() int {
	if t.program != nil {
		return 2
	}
	return 1
}

// holds reports whether a result of that name comes from this task.
func (t *Task) holds(name string) bool {
	return name == t.Name || t.program != nil && strings.HasPrefix(name, t.Name+"/")
}

func (t *Task) on(side *Side) *Measurement {
	if at := slices.IndexFunc(t.Measurements, func(m *Measurement) bool { return m.Side == side }); at >= 0 {
		return t.Measurements[at]
	}
	return nil
}

func byGroup(tasks []*Task) (groups [][]*Task) {
	for _, t := range tasks {
		if at := slices.IndexFunc(groups, func(group []*Task) bool { return group[0].group == t.group }); at >= 0 {
			groups[at] = append(groups[at], t)
		} else {
			groups = append(groups, []*Task{t})
		}
	}
	return groups
}

// chooseTasks adds the controls and the tasks that the pattern selects. It reports whether the
// pattern selected any. If a driver failed to load that is unknown, and it reports true.
func (j *Job) chooseTasks(selected pattern.Pattern) (matched bool, err error) {
	matched = slices.ContainsFunc(j.Sides, func(side *Side) bool { return len(side.LoadFaults) > 0 })
	byName := map[string]*Task{}
	for _, c := range bench.Cases() {
		before := len(j.Tasks)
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
			t := byName[name]
			if t == nil {
				t = newTask(c, name, m)
				byName[name], j.Tasks = t, append(j.Tasks, t)
			}
			if t.on(m.Side) != nil {
				return false, fmt.Errorf("the case %s has two points named %s", c.Name, name)
			}
			if t.Point.Unsupported != nil {
				t.Point = m.Point
			}
			t.Measurements = append(t.Measurements, m)
		}
		if !j.Config.SkipSoak && j.Config.Only != OnlyTimings && !harness.Owns(c.Name) {
			soaks := soakTasks(c, measurements, selected)
			j.Tasks, matched = append(j.Tasks, soaks...), matched || len(soaks) > 0
		}
		if len(j.Tasks) > before {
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

func newTask(c bench.Case, name string, first *Measurement) *Task {
	t := &Task{Name: name, TwoSided: c.TwoSided, Point: first.Point, concurrent: c.Concurrent}
	p, backend := first.Point, first.Device.Session.Backend
	switch family, _, _ := strings.Cut(c.Name, "/"); {
	case p.WholeNode:
		t.group = "node " + backend
	case p.Alone, p.Once && !p.Shared:
		t.group = name
	case p.Once:
		// These have no warm-up, so they do not follow tasks that leave a driver's threads spinning.
		t.group = "once " + backend
	case p.Shared:
		t.group = "shared " + backend
	case t.Timed():
		// Kinds of memory stay apart: on PoCL 6.0, using one makes another 20 times slower.
		t.group = family + " " + backend + " " + p.Memory
	default:
		t.group = c.Name + " " + backend + " " + p.Memory
	}
	return t
}
