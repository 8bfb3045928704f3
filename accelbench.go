//go:build linux && cgo

// Package accelbench measures from a Go program, which may add cases with
// bench.Register and backends with backends.Register. Package
// [github.com/accelbench/accelbench/report/record] reads the results.
// examples/owncase is a whole program.
package accelbench

import (
	"context"
	"errors"
	"io"

	"github.com/accelbench/accelbench/internal/runner"
	"github.com/accelbench/accelbench/internal/version"
	"github.com/accelbench/accelbench/internal/worker"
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
}

// Run measures, and writes a result file to w a round at a time. A benchmark that fails
// or crashes is recorded there, and is no error. After an error, or if ctx is
// cancelled, the finished rounds read as a partial run.
func Run(ctx context.Context, w io.Writer, options Options) error {
	if options.Rounds < 0 {
		return errors.New("accelbench: a negative number of rounds")
	}
	config := runner.Config{Pattern: options.Bench, Rounds: options.Rounds, Version: version.String()}
	if len(options.Backends) > 0 {
		config.Backends = options.Backends
	}
	if options.Driver != "" {
		driver, err := runner.ParseDriver(options.Driver)
		if err != nil {
			return err
		}
		config.Drivers = []runner.Driver{driver}
	}
	job, err := runner.Plan(ctx, config)
	if err != nil {
		return err
	}
	defer job.Close()
	return job.Run(ctx, []io.Writer{w})
}
