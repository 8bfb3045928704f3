//go:build linux && cgo

// Package gotest serves a job's rows to `go test -bench`.
package gotest

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/internal/measure"
	"github.com/accelbench/accelbench/internal/worker"
	"github.com/accelbench/accelbench/report/record"
)

// A Suite runs a job's rows one at a time for `go test -bench`, which chooses
// the rows and their counts, and prints the samples. It serves the first driver only.
type Suite struct {
	job *measure.Job
	out *measure.ResultWriter
	// described holds the backends and the cases that have their records.
	described map[string]bool
}

// Start writes the start of a result file. The testing package prints the samples to the same writer.
func Start(job *measure.Job, to io.Writer) (*Suite, error) {
	out := job.OpenBareFile(func(header record.Header) *record.Writer {
		// The repetitions of a row follow each other, so they are no rounds. A comparison with a file from the run command mentions the other kind of sample.
		header.Method, header.Counter, header.Machine["sample"] = "", "", "mean under go test"
		return record.NewTestWriter(to, header)
	})
	return &Suite{job, out, map[string]bool{}}, errors.Join(explainBlindFlags(to), out.File.Flush())
}

// explainBlindFlags says once which of the flags given to go test watch only its own process.
func explainBlindFlags(to io.Writer) error {
	var blind []string
	flag.Visit(func(f *flag.Flag) {
		name, ours := strings.CutPrefix(f.Name, "test.")
		watches := name == "benchmem" || name == "trace" || strings.HasSuffix(name, "profile") && name != "coverprofile"
		if ours && watches && f.Value.String() != "false" {
			blind = append(blind, "-"+name)
		}
	})
	if blind == nil {
		return nil
	}
	_, err := fmt.Fprintf(to, "# %s cannot see the driver, which runs in worker processes. \"accelbench explain\" profiles it, and the Process family measures its memory.\n", strings.Join(blind, " and "))
	return err
}

// Close marks the output as a whole run. It also reports each driver that did not load, which has no row that could fail.
func (g *Suite) Close() error {
	errs := []error{g.out.File.Close()}
	faults := g.job.Sides[0].LoadFaults
	for _, backend := range slices.Sorted(maps.Keys(faults)) {
		errs = append(errs, fmt.Errorf("%s did not load: %s", backend, faults[backend].Describe()))
	}
	return errors.Join(errs...)
}

// Family returns the rows of one family, each by its name without the family's prefix.
func (g *Suite) Family(family string) iter.Seq2[string, Row] {
	return func(yield func(string, Row) bool) {
		for _, r := range g.job.Rows {
			if rest, ok := strings.CutPrefix(r.Name, family+"/"); ok && !yield(rest, Row{Suite: g, row: r}) {
				return
			}
		}
	}
}

// A Row is one benchmark or check.
type Row struct {
	*Suite
	row *measure.Row
}

// A Timer is the timer of a testing.B, which chooses the next count from it. It must run only during
// the operations. If it included loading the driver, that would fill -benchtime and leave the count at 1.
type Timer interface {
	StartTimer()
	StopTimer()
}

// Timed reports whether Measure's result depends on n.
func (r Row) Timed() bool { return r.row.Timed() }

// Measure does n operations on a fresh worker, and returns metrics per operation. A check
// returns none. Its finding, like any fault, is written to the output, and is a fault if it failed.
func (r Row) Measure(n int, timer Timer) ([]bench.Metric, *worker.Fault) {
	timer.StopTimer()
	defer r.out.File.Flush()
	m := r.row.Measurements[0]
	r.describe(m)
	finding, metrics, err := r.measure(m, n, timer)
	if err == nil && finding.Status == record.Fail {
		return nil, &worker.Fault{Outcome: record.Wrong, Reason: finding.Value, Log: finding.Detail}
	}
	if err == nil {
		// The testing package prints the values, but cannot say that a unit has no noise.
		for _, m := range metrics {
			if m.Exact {
				r.out.File.Exact(m.Unit)
			}
		}
		return metrics, nil
	}
	fault := worker.FaultOf(err)
	if fault.Harness {
		return nil, fault
	}
	r.out.Fault(r.row.Name, m.Point, fault)
	return nil, fault
}

// describe writes the records of the row's device and case, unless an earlier row did.
func (r Row) describe(m *measure.Measurement) {
	if backend := record.Key(r.row.Name, "backend"); !r.described[backend] {
		r.described[backend] = true
		r.out.DescribeDevice(m)
	}
	for _, c := range bench.Cases() {
		if c.Name == record.CaseOf(r.row.Name) && !r.described[c.Name] {
			r.described[c.Name] = true
			r.out.File.Case(c.Case)
		}
	}
}

func (r Row) measure(m *measure.Measurement, n int, timer Timer) (record.Finding, []bench.Metric, error) {
	if m.Point.Unsupported != nil {
		return record.Finding{}, nil, m.Point.Unsupported
	}
	if !r.Timed() {
		return r.job.Check(context.Background(), r.row)
	}
	metrics, err := r.sample(m, n, timer)
	return record.Finding{}, metrics, err
}

func (r Row) sample(m *measure.Measurement, n int, timer Timer) ([]bench.Metric, error) {
	processes := 1
	if m.Point.Once {
		processes, n = n, 1
	}
	var batches []worker.Batch
	for range processes {
		w, err := m.Device.Start(context.Background(), r.job.Config.Timeout)
		if err != nil {
			return nil, err
		}
		done, err := r.time(w, n, timer)
		w.Close()
		if err != nil {
			return nil, err
		}
		batches = append(batches, done...)
	}
	// The reported time is the mean, as it is for any Go benchmark.
	ops, metrics := measure.Summarize(batches)
	var elapsed time.Duration
	for _, b := range batches {
		elapsed += b.Elapsed
	}
	metrics[0].Value = elapsed.Seconds() / float64(ops)
	return metrics, nil
}

// time does n operations in batches of a few milliseconds, so that the time
// limit can catch a hang without limiting -benchtime.
func (r Row) time(w *worker.Worker, n int, timer Timer) (batches []worker.Batch, err error) {
	if err := w.Begin(r.row.Name); err != nil {
		return nil, err
	}
	size := 1
	for warming := !r.row.Point.Once; n > 0; {
		w.Allow(r.job.Config.Timeout)
		asked := min(size, n)
		if !warming {
			timer.StartTimer()
		}
		b, err := w.RunBatch(worker.BatchPlan{N: asked, CPU: -1, Spread: !r.row.TwoSided})
		if err != nil {
			return nil, err
		}
		if !warming {
			batches, n = append(batches, b), n-max(asked, b.Ops)
		}
		// The size may grow after the warm-up too, or one slow batch could leave millions of tiny ones to run.
		if short := size < n && b.Elapsed < 2*time.Millisecond && (r.row.TwoSided || b.Wall < 10*time.Millisecond); short {
			size *= 8
		} else {
			warming = false
		}
	}
	timer.StopTimer()
	return batches, w.End()
}
