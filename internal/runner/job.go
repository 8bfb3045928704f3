//go:build linux && cgo

package runner

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/accelbench/accelbench/backends"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/internal/harness"
	"github.com/accelbench/accelbench/internal/pattern"
	"github.com/accelbench/accelbench/internal/worker"
	"github.com/accelbench/accelbench/report/record"
)

// A Job is a run that is planned and ready.
type Job struct {
	config Config
	sides  []*side
	cases  []record.Case
	rows   []*row
	// started is when planning began, which a budget counts from.
	started       time.Time
	removeScratch func()
}

// A row is one name, with a task on each side that has it.
type row struct {
	name     string
	twoSided bool
	// point is the first side's; the sides agree on all but whether it is supported.
	point bench.Point
	// group is shared by the rows that one worker serves.
	group string
	tasks []*task

	// n is the batch size. The sides share it, so that a cost per batch weighs the same on each.
	n int
	// rounds counts those taken part in; last is the time of the latest, and spent of all.
	rounds      int
	last, spent time.Duration
}

type task struct {
	side   *side
	target *target
	point  bench.Point
	// over is set once the task has its answer or its fault; a fault is never retried.
	over bool
}

func (r *row) live() []*task {
	return slices.DeleteFunc(slices.Clone(r.tasks), func(t *task) bool { return t.over })
}

func (r *row) timed() bool { return r.point.Check == nil && r.point.Count == nil }

// Plan loads each driver in a worker and chooses the benchmarks. The caller must Close the job.
func Plan(ctx context.Context, config Config) (*Job, error) {
	j := &Job{config: config, started: time.Now()}
	j.config.Timeout = cmp.Or(config.Timeout, DefaultTimeout)
	j.config.Plan.Repeats = cmp.Or(config.Plan.Repeats, DefaultRepeats)
	selected, err := pattern.Compile(config.Pattern)
	if err != nil {
		return nil, err
	}
	if err := j.openSides(ctx); err != nil {
		return nil, err
	}
	if matched, err := j.chooseRows(selected); err != nil {
		return nil, err
	} else if !matched {
		return nil, fmt.Errorf(`--bench %q matches nothing on these devices; "accelbench list" shows the names, and a pattern has one expression per level, as in --bench Alloc/aligned//memory=mmap`, config.Pattern)
	}
	return j, j.shareScratch()
}

// Close removes the job's temporary files.
func (j *Job) Close() { j.removeScratch() }

// Labels returns each side's label, in the order of Config.Drivers.
func (j *Job) Labels() []string {
	var labels []string
	for _, s := range j.sides {
		labels = append(labels, s.Label)
	}
	return labels
}

// Names returns the name of every benchmark and check that the job will run.
func (j *Job) Names() []string {
	var names []string
	for _, r := range j.rows {
		names = append(names, r.name)
	}
	return names
}

func (j *Job) openSides(ctx context.Context) error {
	wanted := j.config.Backends
	for _, name := range wanted {
		if _, err := backends.Named(name); err != nil {
			return err
		}
	}
	drivers := j.config.Drivers
	if len(drivers) == 0 {
		drivers = []Driver{System}
	}
	if j.config.Paired && wanted == nil {
		// The system serves every backend, but only what both sides serve can be compared.
		old, new := drivers[0].backends(), drivers[1].backends()
		wanted = slices.DeleteFunc(slices.Clone(old), func(name string) bool { return !slices.Contains(new, name) })
		if len(wanted) == 0 {
			return fmt.Errorf("nothing to compare: %s serves %s, and %s serves %s", drivers[0].Label, strings.Join(old, ", "), drivers[1].Label, strings.Join(new, ", "))
		}
	}
	for _, d := range distinctLabels(drivers) {
		s, err := openSide(ctx, &j.config, d, wanted)
		if err != nil {
			return err
		}
		for backend, fault := range s.broken {
			j.config.warn(fmt.Sprintf("%s: %s did not load: %s", s.Label, backend, describe(fault)))
		}
		j.sides = append(j.sides, s)
	}
	return nil
}

// chooseRows reports whether the pattern selected anything, or a driver broke before it could.
func (j *Job) chooseRows(selected pattern.Pattern) (matched bool, err error) {
	byName := map[string]*row{}
	for _, c := range bench.Cases() {
		before := len(j.rows)
		control := c.Name == harness.Controls
		for _, s := range j.sides {
			matched = matched || len(s.broken) > 0
			for _, t := range s.all() {
				if !control && !slices.Contains(s.targets, t) {
					continue
				}
				for _, p := range c.Points(t.session.Plan) {
					name := worker.PointName(c, t.session.Backend, p)
					// go test knows the first level with its prefix.
					match := selected.Match(name) || selected.Match("Benchmark"+name)
					if !match && !control {
						continue
					}
					matched = matched || match
					if byName[name] == nil {
						byName[name] = newRow(c, p, name, t)
						j.rows = append(j.rows, byName[name])
					}
					r := byName[name]
					if slices.ContainsFunc(r.tasks, func(other *task) bool { return other.side == s }) {
						return false, fmt.Errorf("the case %s has two points named %s", c.Name, name)
					}
					if r.point.Unsupported != nil {
						r.point = p
					}
					r.tasks = append(r.tasks, &task{side: s, target: t, point: p})
				}
			}
		}
		if len(j.rows) > before {
			j.cases = append(j.cases, c.Case)
		}
	}
	return matched, nil
}

func newRow(c bench.Case, p bench.Point, name string, t *target) *row {
	group := worker.PointName(c, t.session.Backend, bench.Point{Memory: p.Memory})
	if p.Alone || p.Once {
		group = name + " alone"
	}
	return &row{name: name, twoSided: c.TwoSided, point: p, group: group, n: 1}
}

func (j *Job) shareScratch() error {
	scratch, remove, err := worker.NewScratch()
	if err != nil {
		return err
	}
	j.removeScratch = remove
	for i, s := range j.sides {
		for _, t := range s.all() {
			t.session.Scratch = filepath.Join(scratch, strconv.Itoa(i), t.session.Backend)
			if err := os.MkdirAll(t.session.Scratch, 0o700); err != nil {
				remove()
				return err
			}
		}
	}
	return nil
}
