//go:build linux && cgo

// Package accelbench measures and compares drivers from a Go program, which may add cases with
// bench.Register, kernels with kernels.Register and backends with backends.Register. Package
// [github.com/accelbench/accelbench/report/record] reads the results. The examples folder has whole programs.
package accelbench

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/internal/measure"
	"github.com/accelbench/accelbench/internal/program"
	"github.com/accelbench/accelbench/internal/version"
	"github.com/accelbench/accelbench/internal/worker"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/verdict"
)

// ServeIfWorker must be the first call in main or TestMain. Drivers are loaded in
// workers, which are the running program started again; in those it never returns.
func ServeIfWorker() { worker.ServeIfChild() }

// Options say what to measure, as the flags of "accelbench run" do. The zero value is a default run.
type Options struct {
	// Bench selects benchmarks and checks as go test -bench does. The controls always run.
	Bench string
	// Backends limits the run to those named.
	Backends []string
	// Driver is [LABEL=]DRIVER, where DRIVER is "system", an install prefix, an ICD file or a shared library.
	Driver string
	// Rounds is how many samples to take of each benchmark, each in a fresh process.
	Rounds int
	// Device picks a device by its index in "accelbench devices", or by part of its name or bus id.
	Device string
	// Budget is about how long to take. If Rounds is set too, whichever is reached first ends the run.
	Budget time.Duration
	// KeepValues stores every variable's value, though it may be a secret. Anonymize leaves out the names of nodes, users and folders too.
	KeepValues, Anonymize bool
	// Only is "checks" or "timings", to keep only those.
	Only string
	// Full measures the whole grid, and Managed some managed memory too. KeepObjects stores the workloads' outputs.
	Full, Managed, KeepObjects bool
	// Targets are architectures to compile for offline, in place of using a device.
	Targets []string
	// Matrix is a Matrix Market file for the sparse workloads, and Kernels are files that describe your own OpenCL kernels.
	Matrix  string
	Kernels []string
	// Repeats is how often each reproducibility workload runs.
	Repeats int
	// Timeout limits one benchmark in one round, or one run of the Program.
	Timeout time.Duration
	// Program, if it is set, is measured in place of the cases.
	Program *Program
	// Warn, if it is set, receives each warning. It may be called from another goroutine.
	Warn func(message string)
}

// A Program is your own. Its fields are what follows "--" on the command line, and the flags of the same names.
type Program struct {
	Command               []string
	Setup, Prepare, Input string
	// Each of the Metrics is NAME=REGEXP, and each of the CheckFiles FILE[:TYPE].
	Metrics, CheckFiles []string
	// Tolerance is that of the checked outputs, or nil for that of their type.
	Tolerance *float64
}

func (p *Program) parse(timeout time.Duration) (*program.Program, error) {
	if len(p.Command) == 0 {
		return nil, errors.New("accelbench: a Program needs a Command")
	}
	parsed := &program.Program{Argv: p.Command, Setup: p.Setup, Prepare: p.Prepare, Input: p.Input, Tolerance: p.Tolerance, Timeout: timeout}
	return parsed, parsed.Watch(p.Metrics, p.CheckFiles)
}

// plan plans a run of the sides' drivers, or a paired run of two.
func (o Options) plan(ctx context.Context, paired bool, sides ...Side) (*measure.Job, error) {
	only := measure.Only(o.Only)
	switch {
	case o.Rounds < 0 || o.Budget < 0 || o.Timeout < 0:
		return nil, errors.New("accelbench: Timeout, Rounds and Budget must not be negative")
	case o.KeepValues && o.Anonymize:
		return nil, errors.New("accelbench: KeepValues cannot go with Anonymize")
	case only != "" && only != measure.OnlyChecks && only != measure.OnlyTimings:
		return nil, errors.New(`accelbench: Only must be "checks" or "timings"`)
	case o.Repeats != 0 && o.Repeats < 2:
		return nil, errors.New("accelbench: Repeats must be at least 2")
	}
	config := measure.Config{
		Pattern: o.Bench, Only: only, Device: o.Device, Targets: o.Targets, Managed: o.Managed, Rounds: o.Rounds, Budget: o.Budget, Timeout: o.Timeout,
		KeepValues: o.KeepValues, Anonymize: o.Anonymize, Warn: o.Warn, Version: version.String(),
		Plan: bench.Plan{Full: o.Full, Repeats: o.Repeats, KeepObjects: o.KeepObjects, Matrix: o.Matrix, Kernels: slices.Clone(o.Kernels)},
	}
	config.Backends = append(config.Backends, o.Backends...) // An empty list becomes nil, which selects all.
	_, err := config.ResolveInputs()
	parseDriver := measure.ParseDriver
	if err == nil && o.Program != nil {
		parseDriver = measure.ParseProgramDriver
		config.Program, err = o.Program.parse(o.Timeout)
	}
	if err != nil {
		return nil, err
	}
	for _, side := range sides {
		driver, err := parseDriver(cmp.Or(side.Driver, measure.System.Label))
		if err != nil {
			return nil, err
		}
		config.Drivers = append(config.Drivers, driver)
	}
	if paired {
		if err := config.Pair(sides[0].Env, sides[1].Env); err != nil {
			return nil, err
		}
	}
	return measure.Plan(ctx, config)
}

// Run measures, and writes a result file to w a round at a time. A benchmark that fails
// or crashes is recorded there, and is no error. After an error, or if ctx is
// cancelled, the finished rounds read as a partial run.
func Run(ctx context.Context, w io.Writer, options Options) error {
	side := Side{Driver: options.Driver, File: w}
	options.Driver = ""
	return RunAll(ctx, []Side{side}, options)
}

// RunAll is like Run for several drivers, which it interleaves.
func RunAll(ctx context.Context, sides []Side, options Options) error {
	var files []io.Writer
	for _, side := range sides {
		if side.File != nil && side.Env == nil && side.Saved == nil {
			files = append(files, side.File)
		}
	}
	if options.Driver != "" || len(sides) == 0 || len(files) < len(sides) {
		return errors.New("accelbench: RunAll needs an empty Options.Driver, and sides that each have a File and neither Env nor Saved")
	}
	job, err := options.plan(ctx, false, sides...)
	if err != nil {
		return err
	}
	defer job.Close()
	return job.Run(ctx, files)
}

// A Side is one driver, such as the old or the new one of a comparison.
type Side struct {
	// Driver has the same form as in Options.
	Driver string
	// Env holds KEY=VALUE entries for this driver's workers.
	Env []string
	// File receives this driver's result file, as in Run. It may be nil.
	File io.Writer
	// Saved is what File received in an earlier comparison, to add rounds to it. File then receives that again first.
	Saved []byte
}

// Compare does what "accelbench ab" does: it measures two drivers in alternating batches until
// each benchmark is decided or the budget ends, and judges the new one against the old.
// A regression is reported in the comparison, and is no error. A gate.Threshold of
// zero means zero; the command's default is [verdict.DefaultThreshold].
func Compare(ctx context.Context, old, new Side, options Options, gate verdict.Options) (*verdict.Comparison, error) {
	if options.Driver != "" || !(gate.Threshold >= 0) {
		return nil, errors.New("accelbench: Compare needs an empty Options.Driver, and a threshold that is not negative")
	}
	job, err := options.plan(ctx, true, old, new)
	if err != nil {
		return nil, err
	}
	defer job.Close()
	var oldCopy, newCopy bytes.Buffer
	oldFile, newFile := io.MultiWriter(cmp.Or(old.File, io.Discard), &oldCopy), io.MultiWriter(cmp.Or(new.File, io.Discard), &newCopy)
	if old.Saved != nil || new.Saved != nil {
		if err := resume(job, old.Saved, new.Saved, oldFile, newFile); err != nil {
			return nil, err
		}
	}
	if err := job.RunPair(ctx, oldFile, newFile, gate); err != nil {
		return nil, err
	}
	oldRuns, oldErr := record.Read(&oldCopy, "old")
	newRuns, newErr := record.Read(&newCopy, "new")
	if err := errors.Join(oldErr, newErr); err != nil {
		return nil, err
	}
	return verdict.Compare(oldRuns, newRuns, gate)
}

func resume(job *measure.Job, oldText, newText []byte, oldFile, newFile io.Writer) error {
	old, oldErr := record.ReadSaved(oldText, "the old side's Saved")
	new, newErr := record.ReadSaved(newText, "the new side's Saved")
	if err := errors.Join(oldErr, newErr); err != nil {
		return err
	}
	if err := job.Resume(old, new); err != nil {
		return err
	}
	_, oldErr = oldFile.Write(old.Text)
	_, newErr = newFile.Write(new.Text)
	return errors.Join(oldErr, newErr)
}
