//go:build linux && cgo

// Package gotest serves a job's tasks to `go test -bench`.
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

// A Suite runs a job's tasks one at a time for `go test -bench`, which chooses
// the tasks and their counts, and prints the samples. It serves the first driver only.
type Suite struct {
	job *measure.Job
	out *measure.ResultWriter
	// described holds the backends and the cases that have their records.
	described map[string]bool
}

// Start writes the start of a result file. The testing package prints the samples to the same writer.
func Start(job *measure.Job, to io.Writer) (*Suite, error) {
	out := job.OpenBareFile(func(header record.Header) *record.Writer {
		// The repetitions of a task follow each other, so they are no rounds. A comparison with a file from the run command mentions the other kind of sample.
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

// Close marks the output as a whole run. It also reports each driver that did not load, which has no task that could fail.
func (g *Suite) Close() error {
	errs := []error{g.out.File.Close()}
	faults := g.job.Sides[0].LoadFaults
	for _, backend := range slices.Sorted(maps.Keys(faults)) {
		errs = append(errs, fmt.Errorf("%s did not load: %s", backend, faults[backend].Describe()))
	}
	return errors.Join(errs...)
}

// Family returns the tasks of one family, each by its name without the family's prefix.
func (g *Suite) Family(family string) iter.Seq2[string, Task] {
	return func(yield func(string, Task) bool) {
		for _, t := range g.job.Tasks {
			if rest, ok := strings.CutPrefix(t.Name, family+"/"); ok && !yield(rest, Task{Suite: g, task: t}) {
				return
			}
		}
	}
}

// A Task is one benchmark or check.
type Task struct {
	*Suite
	task *measure.Task
}

// A Timer is the timer of a testing.B, which chooses the next count from it. It must run only during
// the operations. If it included loading the driver, that would fill -benchtime and leave the count at 1.
type Timer interface {
	StartTimer()
	StopTimer()
}

// Timed reports whether Measure's result depends on n.
func (t Task) Timed() bool { return t.task.Timed() }

// Measure does n operations on a fresh worker, and returns metrics per operation. A check
// returns none. Its finding, like any fault, is written to the output, and is a fault if it failed.
func (t Task) Measure(n int, timer Timer) ([]bench.Metric, *worker.Fault) {
	timer.StopTimer()
	defer t.out.File.Flush()
	m := t.task.Measurements[0]
	t.describe(m)
	finding, metrics, err := t.measure(m, n, timer)
	if err == nil && finding.Status == record.Fail {
		return nil, &worker.Fault{Outcome: record.Wrong, Reason: finding.Value, Log: finding.Detail}
	}
	if err == nil {
		// The testing package prints the values, but cannot say that a unit has no noise.
		for _, m := range metrics {
			if m.Exact {
				t.out.File.Exact(m.Unit)
			}
		}
		return metrics, nil
	}
	fault := worker.FaultOf(err)
	if fault.Harness {
		return nil, fault
	}
	t.out.Fault(t.task.Name, m.Point, fault)
	return nil, fault
}

// describe writes the records of the task's device and case, unless an earlier task did.
func (t Task) describe(m *measure.Measurement) {
	if backend := record.Key(t.task.Name, "backend"); !t.described[backend] {
		t.described[backend] = true
		t.out.DescribeDevice(m)
	}
	for _, c := range bench.Cases() {
		if c.Name == record.CaseOf(t.task.Name) && !t.described[c.Name] {
			t.described[c.Name] = true
			t.out.File.Case(c.Case)
		}
	}
}

func (t Task) measure(m *measure.Measurement, n int, timer Timer) (record.Finding, []bench.Metric, error) {
	if m.Point.Unsupported != nil {
		return record.Finding{}, nil, m.Point.Unsupported
	}
	if !t.Timed() {
		return t.job.Check(context.Background(), t.task)
	}
	metrics, err := t.sample(m, n, timer)
	return record.Finding{}, metrics, err
}

func (t Task) sample(m *measure.Measurement, n int, timer Timer) ([]bench.Metric, error) {
	processes := 1
	if m.Point.Once {
		processes, n = n, 1
	}
	var batches []worker.Batch
	for range processes {
		w, err := m.Device.Start(context.Background(), t.job.Config.Timeout)
		if err != nil {
			return nil, err
		}
		done, err := t.time(w, n, timer)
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
func (t Task) time(w *worker.Worker, n int, timer Timer) (batches []worker.Batch, err error) {
	if err := w.Begin(t.task.Name); err != nil {
		return nil, err
	}
	size := 1
	for warming := !t.task.Point.Once; n > 0; {
		w.Allow(t.job.Config.Timeout)
		asked := min(size, n)
		if !warming {
			timer.StartTimer()
		}
		b, err := w.RunBatch(worker.BatchPlan{N: asked, CPU: -1, Spread: !t.task.TwoSided})
		if err != nil {
			return nil, err
		}
		if !warming {
			batches, n = append(batches, b), n-max(asked, b.Ops)
		}
		// The size may grow after the warm-up too, or one slow batch could leave millions of tiny ones to run.
		if short := size < n && b.Elapsed < 2*time.Millisecond && (t.task.TwoSided || b.Wall < 10*time.Millisecond); short {
			size *= 8
		} else {
			warming = false
		}
	}
	timer.StopTimer()
	return batches, w.End()
}
