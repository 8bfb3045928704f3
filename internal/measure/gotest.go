//go:build linux && cgo

package measure

import (
	"context"
	"io"
	"iter"
	"strings"
	"time"

	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/internal/worker"
	"github.com/accelbench/accelbench/report/record"
)

// A GoTest runs a job's rows one at a time for `go test -bench`, which chooses
// the rows and their counts, and prints the samples. It serves the first driver only.
type GoTest struct {
	job *Job
	out *resultWriter
}

// GoTest writes the start of a result file. The testing package prints the samples to the same writer.
func (j *Job) GoTest(to io.Writer) (*GoTest, error) {
	header := j.headers()[0]
	// This makes a comparison with a file from the run command mention the different method.
	header.Machine["sample"], header.Counter = "mean under go test", ""
	out := newResultWriter(record.NewTestWriter, to, header, j.config.Anonymize)
	j.runs[0].startFile(out, j.cases)
	return &GoTest{j, out}, out.file.Flush()
}

// Close marks the output as a whole run.
func (g *GoTest) Close() error { return g.out.file.Close() }

// Family returns the rows of one family, each by its name without the family's prefix.
func (g *GoTest) Family(family string) iter.Seq2[string, GoTestRow] {
	return func(yield func(string, GoTestRow) bool) {
		for _, r := range g.job.rows {
			if rest, ok := strings.CutPrefix(r.name, family+"/"); ok && !yield(rest, GoTestRow{GoTest: g, row: r}) {
				return
			}
		}
	}
}

// A GoTestRow is one benchmark or check.
type GoTestRow struct {
	*GoTest
	row *row
}

// A Timer is the timer of a testing.B, which chooses the next count from it. It must run only during
// the operations. If it included loading the driver, that would fill -benchtime and leave the count at 1.
type Timer interface {
	StartTimer()
	StopTimer()
}

// Timed reports whether Measure's result depends on n.
func (r GoTestRow) Timed() bool { return r.row.timed() }

// Measure does n operations on a fresh worker, and returns metrics per operation. A check
// returns none. Its finding, like any fault, is written to the output.
func (r GoTestRow) Measure(n int, timer Timer) ([]bench.Metric, *worker.Fault) {
	timer.StopTimer()
	defer r.out.file.Flush()
	m := r.row.measurements[0]
	metrics, err := r.measure(m, n, timer)
	if err == nil {
		// The testing package prints the values, but cannot say that a unit has no noise.
		for _, m := range metrics {
			if m.Exact {
				r.out.file.Exact(m.Unit)
			}
		}
		return metrics, nil
	}
	fault := worker.FaultOf(err)
	if fault.Harness {
		return nil, fault
	}
	r.out.fault(r.row.name, m.point, fault)
	if isFinding(m.point, fault) {
		return nil, nil
	}
	return nil, fault
}

func (r GoTestRow) measure(m *measurement, n int, timer Timer) ([]bench.Metric, error) {
	if m.point.Unsupported != nil {
		return nil, m.point.Unsupported
	}
	if r.row.aspect != "" {
		return nil, m.writeSoakFinding(r.row.aspect, newWorkerPool(context.Background(), &r.job.config), maxSoakTime)
	}
	processes := 1
	if m.point.Once {
		processes, n = n, 1
	}
	var batches []worker.Batch
	for range processes {
		w, err := m.device.start(context.Background(), r.job.config.Timeout)
		if err != nil {
			return nil, err
		}
		if !r.Timed() {
			defer w.Close()
			return m.runUntimed(w, r.row.name)
		}
		done, err := r.time(w, n, timer)
		w.Close()
		if err != nil {
			return nil, err
		}
		batches = append(batches, done...)
	}
	// The reported time is the mean, as it is for any Go benchmark.
	ops, metrics := summarize(batches)
	var elapsed time.Duration
	for _, b := range batches {
		elapsed += b.Elapsed
	}
	metrics[0].Value = elapsed.Seconds() / float64(ops)
	return metrics, nil
}

// time does n operations in batches of a few milliseconds, so that the time
// limit can catch a hang without limiting -benchtime.
func (r GoTestRow) time(w *worker.Worker, n int, timer Timer) (batches []worker.Batch, err error) {
	if err := w.Begin(r.row.name); err != nil {
		return nil, err
	}
	size := 1
	for warming := !r.row.point.Once; n > 0; {
		w.Allow(r.job.config.Timeout)
		asked := min(size, n)
		if !warming {
			timer.StartTimer()
		}
		b, err := w.RunBatch(worker.BatchPlan{N: asked, CPU: -1, Spread: !r.row.twoSided})
		if err != nil {
			return nil, err
		}
		if !warming {
			batches, n = append(batches, b), n-max(asked, b.Ops)
		}
		// The size may grow after the warm-up too, or one slow batch could leave millions of tiny ones to run.
		if short := size < n && b.Elapsed < 2*time.Millisecond && (r.row.twoSided || b.Wall < 10*time.Millisecond); short {
			size *= 8
		} else {
			warming = false
		}
	}
	timer.StopTimer()
	return batches, w.End()
}
