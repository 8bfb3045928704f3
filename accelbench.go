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
	"time"

	"github.com/accelbench/accelbench/internal/measure"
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
}

// plan plans a run of one driver, or a paired run of two.
func (o Options) plan(ctx context.Context, sides ...Side) (*measure.Job, error) {
	if o.Rounds < 0 || o.Budget < 0 {
		return nil, errors.New("accelbench: Rounds and Budget must not be negative")
	}
	if o.KeepValues && o.Anonymize {
		return nil, errors.New("accelbench: KeepValues cannot go with Anonymize")
	}
	config := measure.Config{Pattern: o.Bench, Device: o.Device, Rounds: o.Rounds, Budget: o.Budget, Version: version.String()}
	config.KeepValues, config.Anonymize = o.KeepValues, o.Anonymize
	config.Backends = append(config.Backends, o.Backends...) // An empty list becomes nil, which selects all.
	for _, side := range sides {
		driver, err := measure.ParseDriver(cmp.Or(side.Driver, measure.System.Label))
		if err != nil {
			return nil, err
		}
		config.Drivers = append(config.Drivers, driver)
	}
	if len(sides) == 2 {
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
	job, err := options.plan(ctx, Side{Driver: options.Driver})
	if err != nil {
		return err
	}
	defer job.Close()
	return job.Run(ctx, []io.Writer{w})
}

// A Side is the old or the new driver of a comparison.
type Side struct {
	// Driver has the same form as in Options.
	Driver string
	// Env holds KEY=VALUE entries for this driver's workers.
	Env []string
	// File receives this driver's result file, as in Run. It may be nil.
	File io.Writer
}

// Compare does what "accelbench ab" does: it measures two drivers in alternating batches until
// each benchmark is decided or the budget ends, and judges the new one against the old.
// A regression is reported in the comparison, and is no error. A gate.Threshold of
// zero means zero; the command's default is [verdict.DefaultThreshold].
func Compare(ctx context.Context, old, new Side, options Options, gate verdict.Options) (*verdict.Comparison, error) {
	if options.Driver != "" || !(gate.Threshold >= 0) {
		return nil, errors.New("accelbench: Compare needs an empty Options.Driver, and a threshold that is not negative")
	}
	job, err := options.plan(ctx, old, new)
	if err != nil {
		return nil, err
	}
	defer job.Close()
	var oldCopy, newCopy bytes.Buffer
	oldFile, newFile := io.MultiWriter(cmp.Or(old.File, io.Discard), &oldCopy), io.MultiWriter(cmp.Or(new.File, io.Discard), &newCopy)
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
