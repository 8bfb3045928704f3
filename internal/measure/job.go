//go:build linux && cgo

// Package measure decides what to measure and when. [Plan] turns a Config into tasks,
// one for each benchmark and check. [Job.Run] and [Job.RunPair] then sample the tasks
// in rounds, and write one result file for each driver.
//
// It never loads a driver itself. Every sample comes from a new worker process, and while one
// is timed nothing else runs. Judging and showing the results is left to the report packages.
package measure

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/accelbench/accelbench/backends"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/internal/private"
	"github.com/accelbench/accelbench/internal/worker"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/harness"
	"github.com/accelbench/accelbench/report/record/pattern"
)

// Defaults for the fields of Config that are left zero.
const (
	DefaultTimeout = time.Minute
	DefaultRepeats = 10
)

// A Config says what to measure.
type Config struct {
	// Drivers run interleaved, and each gets a result file. The default is System.
	Drivers []Driver
	// Backends limits the run to those named. The default is all that a driver serves.
	Backends []string
	// Device picks among a backend's devices: an index, or part of a name or bus id.
	Device string
	// Targets are architectures to compile for offline, in place of using a device.
	Targets []string
	// Pattern selects benchmarks and checks as `go test -bench` does.
	Pattern string
	// Only, unless it is empty, keeps one kind of task.
	Only Only
	// Program, if it is not nil, is measured in place of the cases.
	Program Program
	// Plan holds the choices that cases see. The job fills Device and Target.
	Plan    bench.Plan
	Managed bool
	// SkipSoak leaves out the soaks of the selected cases.
	SkipSoak bool

	// Rounds and Budget end a run, whichever comes first. Both are optional.
	Rounds int
	Budget time.Duration
	// Timeout is the time limit for one benchmark in one round.
	Timeout time.Duration

	// Paired marks the two drivers' files as one comparison. Pair sets it.
	Paired bool
	// Anonymize and KeepValues are as in [private.Options].
	Anonymize, KeepValues bool
	// Version is the version of accelbench to record.
	Version string

	// Warn and Progress may be nil.
	Warn     func(message string)
	Progress func(Progress)
}

// An Only names one kind of task.
type Only string

// OnlyChecks keeps what gives a finding, and OnlyTimings what gives a number.
const (
	OnlyChecks  Only = "checks"
	OnlyTimings Only = "timings"
)

// A Program is the user's own. To the schedule it is one task, whatever results and findings it writes below that name.
type Program interface {
	// Describe adds the program to a file's header.
	Describe(h *record.Header)
	// WarmUp runs it once under each driver, before the files are opened. It returns the name of its task, and the time taken.
	WarmUp(context.Context, *Job) (name string, took time.Duration, err error)
	// Begin writes what the warm-up showed.
	Begin()
	// Sample runs it once under each driver, and writes the results.
	Sample(context.Context) error
	// Ended reports whether no driver is worth running it under again.
	Ended() bool
}

// Pair makes the two Drivers the old and the new driver of a paired run, and gives each its KEY=VALUE entries.
func (c *Config) Pair(oldEnv, newEnv []string) error {
	for _, entry := range slices.Concat(oldEnv, newEnv) {
		if strings.Index(entry, "=") < 1 {
			return fmt.Errorf("%q sets no variable; type --old-env or --new-env KEY=VALUE", entry)
		}
	}
	old, new := &c.Drivers[0], &c.Drivers[1]
	c.Paired, old.Env, new.Env = true, oldEnv, newEnv
	if old.Label == new.Label {
		old.Label, new.Label = old.Label+"-old", new.Label+"-new"
	}
	return nil
}

// Progress says how far a run has come.
type Progress struct {
	// Round counts from 1, and is 0 while the checks run.
	Round int
	Name  string
	// Left estimates the time that remains. It is 0 while that is unknown.
	Left time.Duration
}

// Warning passes a message to Warn.
func (c *Config) Warning(message string) {
	if c.Warn != nil {
		c.Warn(message)
	}
}

// A Job is a run that has been planned and can start.
type Job struct {
	Config Config
	Sides  []*Side
	Tasks  []*Task

	cases []record.Case
	// started is when planning began, by worker.Now. A budget counts from then.
	started       time.Time
	removeScratch func()
	// saved holds both sides of the comparison that the job resumes, or nothing.
	saved []*record.Saved
	// files are where the results go, as the caller gave them.
	files []io.Writer
	// headers calls newHeaders once, so that one filter serves all that the job writes.
	headers func() (*private.Filter, []record.Header)
}

// Plan loads each driver in a worker and chooses the benchmarks. The caller must Close the job.
func Plan(ctx context.Context, config Config) (*Job, error) {
	j := &Job{Config: config, started: worker.Now()}
	j.headers = sync.OnceValues(j.newHeaders)
	j.Config.Timeout = cmp.Or(config.Timeout, DefaultTimeout)
	j.Config.Plan.Repeats = cmp.Or(config.Plan.Repeats, DefaultRepeats)
	if config.Program != nil {
		config.Pattern = harness.Controls
	}
	selected, err := pattern.Compile(config.Pattern)
	if err != nil {
		return nil, err
	}
	if err := j.openDrivers(ctx); err != nil {
		return nil, err
	}
	if matched, err := j.chooseTasks(selected); err != nil {
		return nil, err
	} else if !matched && config.Only != "" {
		return nil, fmt.Errorf(`--only %s leaves nothing of --bench %q on these devices; "accelbench list" shows the names`, config.Only, config.Pattern)
	} else if !matched {
		return nil, fmt.Errorf(`--bench %q matches nothing on these devices; "accelbench list" shows the names, and a pattern has one expression per level, as in --bench Alloc/aligned//memory=mmap`, config.Pattern)
	}
	return j, j.makeScratch()
}

// Close ends the job's spare workers and removes its temporary files.
func (j *Job) Close() {
	j.closeSpares()
	j.removeScratch()
}

func (j *Job) closeSpares() {
	for _, side := range j.Sides {
		for _, d := range side.devicesWithHost() {
			d.closeSpares()
		}
	}
}

// Labels returns each driver's label, in the order of Config.Drivers.
func (j *Job) Labels() (labels []string) {
	for _, side := range j.Sides {
		labels = append(labels, side.Label)
	}
	return labels
}

// Names returns the name of every benchmark and check that the job will run.
func (j *Job) Names() (names []string) {
	for _, t := range j.Tasks {
		names = append(names, t.Name)
	}
	return names
}

// Task returns the task with that name, or nil.
func (j *Job) Task(name string) *Task {
	if at := slices.IndexFunc(j.Tasks, func(t *Task) bool { return t.Name == name }); at >= 0 {
		return j.Tasks[at]
	}
	return nil
}

func (j *Job) openDrivers(ctx context.Context) error {
	wanted := j.Config.Backends
	for _, name := range wanted {
		if _, err := backends.Named(name); err != nil {
			return err
		}
	}
	drivers := j.Config.Drivers
	if len(drivers) == 0 {
		drivers = []Driver{System}
	}
	if j.Config.Anonymize {
		drivers = AnonymousLabels(drivers)
	}
	if j.Config.Paired && wanted == nil {
		var err error
		if wanted, err = j.Config.comparedBackends(drivers[0], drivers[1]); err != nil {
			return err
		}
	}
	for _, d := range DistinctLabels(drivers) {
		side, err := OpenDriver(ctx, &j.Config, d, wanted)
		if err != nil {
			return err
		}
		for backend, fault := range side.LoadFaults {
			j.Config.Warning(fmt.Sprintf("%s: %s did not load: %s", side.Label, backend, fault.Describe()))
		}
		j.Sides = append(j.Sides, side)
	}
	j.planSpares()
	return nil
}

// makeScratch gives each device a temporary folder, which all its workers share.
func (j *Job) makeScratch() error {
	scratch, remove, err := worker.NewScratch()
	if err != nil {
		return err
	}
	j.removeScratch = remove
	for i, side := range j.Sides {
		for _, d := range side.devicesWithHost() {
			d.Session.Scratch = filepath.Join(scratch, strconv.Itoa(i), d.Session.Backend)
			if err := os.MkdirAll(d.Session.Scratch, 0o700); err != nil {
				remove()
				return err
			}
		}
	}
	return nil
}
