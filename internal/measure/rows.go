//go:build linux && cgo

package measure

import (
	"fmt"
	"slices"
	"time"

	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/internal/worker"
	"github.com/accelbench/accelbench/report/record/harness"
	"github.com/accelbench/accelbench/report/record/pattern"
)

// A row is one benchmark or check, with a measurement for each driver that has it.
type row struct {
	name         string
	measurements []*measurement
	// point is that of the first driver that supports the row. The others agree with it.
	point bench.Point
	// twoSided is set if the host and the device work at the same time.
	twoSided bool
	// Rows that have the same group share a worker.
	group string
	// rounds counts the rounds that included this row. The latest took last, and all together took spent.
	rounds      int
	last, spent time.Duration
	// start is the row's share of starting and ending workers in a round. It is not part of last or spent.
	start time.Duration
	// looksChanged is set in a paired run while the rounds so far suggest a change.
	looksChanged bool
	// aspect is set for a finding of a soak.
	aspect aspect
}

// A measurement is one row on one driver.
type measurement struct {
	run    *driverRun
	device *device
	point  bench.Point
	// soak is that of the row's case on this device, or nil.
	soak *soak
	// batchSize is how many operations fill a batch on this driver. It is 0 before the first round.
	batchSize int
	// contentions holds that of each sample.
	contentions []float64
	// counts holds the counts so far. counted is set once no more are to be taken.
	counts  []counts
	counted bool
	stepper worker.Stepper
	// repeats counts the tries that failed while accelbench was stopped.
	repeats int
	// done is set once there is a final result or a fault. A fault is never retried.
	done bool
}

func (r *row) active() []*measurement {
	return slices.DeleteFunc(slices.Clone(r.measurements), func(m *measurement) bool { return m.done })
}

func (r *row) onHardware() bool { return !r.measurements[0].device.info.Software }

func (r *row) timed() bool { return r.point.Check == nil && r.point.Count == nil }

// chooseRows adds the controls and the rows that the pattern selects. It reports whether the
// pattern selected any. If a driver failed to load that is unknown, and it reports true.
func (j *Job) chooseRows(selected pattern.Pattern) (matched bool, err error) {
	matched = slices.ContainsFunc(j.runs, func(run *driverRun) bool { return len(run.loadFaults) > 0 })
	byName := map[string]*row{}
	for _, c := range bench.Cases() {
		before := len(j.rows)
		measurements := j.measurementsOf(c)
		for _, m := range measurements {
			name := worker.PointName(c, m.device.session.Backend, m.point)
			if selected.Match(name) {
				matched = true
			} else if c.Name != harness.Controls {
				continue
			}
			r := byName[name]
			if r == nil {
				r = newRow(c, name, m)
				byName[name], j.rows = r, append(j.rows, r)
			}
			if slices.ContainsFunc(r.measurements, func(other *measurement) bool { return other.run == m.run }) {
				return false, fmt.Errorf("the case %s has two points named %s", c.Name, name)
			}
			if r.point.Unsupported != nil {
				r.point = m.point
			}
			r.measurements = append(r.measurements, m)
		}
		if !j.config.SkipSoak && !harness.Owns(c.Name) {
			soaks := soakRows(c, measurements, j.rows[before:], selected)
			j.rows, matched = append(j.rows, soaks...), matched || len(soaks) > 0
		}
		if len(j.rows) > before {
			j.cases = append(j.cases, c.Case)
		}
	}
	return matched, nil
}

// measurementsOf lists the points of a case on every device of every driver.
func (j *Job) measurementsOf(c bench.Case) (all []*measurement) {
	for _, run := range j.runs {
		devices := run.devices
		if c.Name == harness.Controls && j.config.Command != nil {
			devices = slices.DeleteFunc(slices.Clone(run.devicesWithHost()), func(d *device) bool { return d != run.host })
		} else if c.Name == harness.Controls {
			devices = run.devicesWithHost()
		}
		for _, d := range devices {
			for _, p := range c.Points(d.session.Plan) {
				all = append(all, &measurement{run: run, device: d, point: p})
			}
		}
	}
	return all
}

func newRow(c bench.Case, name string, first *measurement) *row {
	group := worker.PointName(c, first.device.session.Backend, bench.Point{Memory: first.point.Memory})
	if first.point.Alone || first.point.Once && !first.point.Shared {
		group = name + " alone"
	} else if first.point.Once {
		// These have no warm-up, so they do not follow rows that leave a driver's threads spinning.
		group = first.device.session.Backend + " shared once"
	} else if first.point.Shared {
		group = first.device.session.Backend + " shared"
	} else if first.point.Time != nil && first.point.Peer != nil && !first.device.info.Software {
		// A peer cannot be started ahead, and on a GPU it is too costly to have one for each kind of memory.
		group = c.Name + " " + first.device.session.Backend + " with a peer"
	}
	return &row{name: name, twoSided: c.TwoSided, point: first.point, group: group}
}
