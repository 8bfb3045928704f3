//go:build linux && cgo

package measure

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/internal/explain/trace"
	"github.com/accelbench/accelbench/internal/worker"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/harness"
)

const (
	// A task is counted in countRepeats processes, which shows whether its counts repeat. An allocator's can take one of two values, by its heap's state.
	countRepeats = 3
	// An operation that takes longer than longOperation without a page fault has too many instructions to step through.
	longOperation = 25 * time.Microsecond
	// System calls and page faults are counted over manyOperations, so that one that happens once does not count for each.
	// An operation that takes over a millisecond gets fewOperations, and one that takes over slowBatch is not counted.
	manyOperations, fewOperations = 16, 4
)

// counts are those of one operation in one process. A count that could not be taken is NaN.
type counts struct{ instructions, syscalls, faults float64 }

// A counter counts what operations do, after a sample's timed batches and in the same worker.
type counter struct {
	config *Config
	// untraceable is set once ptrace has been refused.
	untraceable bool
}

// count takes one set of counts, if the task needs one, and writes them once they have been repeated. An operation
// took that many seconds, in batches of that size. A fault during counting ends
// the counting and perhaps the worker, but is not the driver's: its own deadlines need not survive being traced.
func (c *counter) count(t *Task, m *Measurement, w *worker.Worker, size int, operation float64) {
	if m.counted || operation > slowBatch.Seconds() || t.TwoSided || t.Point.Once || harness.Owns(t.Name) {
		return
	}
	w.Allow(c.config.Timeout)
	defer w.TracePeer(0)
	found, ok := c.take(m, w, size, operation)
	if !ok {
		// Any batch may sleep once, or meet a thread of Go's. So one round does not settle it, and one count shows that it can be done.
		m.uncountable++
		m.counted = m.uncountable == countRepeats && m.counts == nil || !w.Alive()
		return
	}
	if m.counts = append(m.counts, found); len(m.counts) == countRepeats {
		m.counted = true
		m.writeCounts(t.Name)
	}
}

func (c *counter) take(m *Measurement, w *worker.Worker, size int, operation float64) (found counts, ok bool) {
	n := manyOperations
	if operation > time.Millisecond.Seconds() {
		n = fewOperations
	}
	b, own, err := w.OwnWork(max(size, n))
	if !own {
		return found, false
	}
	found = counts{math.NaN(), math.NaN(), float64(b.Usage.Faults) / float64(b.Ops)}
	if !c.untraceable {
		found.syscalls, err = w.CountSyscalls(n)
	}
	if errors.Is(err, trace.ErrForbidden) {
		c.untraceable = true
		c.config.Warning(fmt.Sprintf("system calls are not counted: %v", err))
	} else if err != nil {
		return found, false
	}
	if err = nil; trace.HasCounter() {
		found.instructions, err = w.CountInstructions(size)
	} else if c.shouldStep(m, found, operation) {
		found.instructions, err = m.stepper.Count(w)
	}
	return found, err == nil
}

// shouldStep reports whether to step through an operation, which is too slow for a default run. A first count is always repeated, since it is useless alone.
func (c *counter) shouldStep(m *Measurement, found counts, operation float64) bool {
	if len(m.counts) > 0 {
		return !math.IsNaN(m.counts[0].instructions)
	}
	return !c.untraceable && c.config.Plan.Full && (operation < longOperation.Seconds() || found.faults >= 1)
}

// writeCounts writes a sample for each repeat, with the units that all of them have. A count is rounded
// so that what happens once in a batch, such as the heap growing by a page, does not make it vary.
func (m *Measurement) writeCounts(name string) {
	samples := make([][]bench.Metric, len(m.counts))
	add := func(unit string, precision float64, of func(counts) float64) {
		for _, c := range m.counts {
			if math.IsNaN(of(c)) {
				return
			}
		}
		for i, c := range m.counts {
			samples[i] = append(samples[i], bench.Metric{Unit: unit, Value: math.Round(of(c)*precision) / precision, Exact: true})
		}
	}
	add(record.Instructions, 1, func(c counts) float64 { return c.instructions })
	add(record.Syscalls, 4, func(c counts) float64 { return c.syscalls })
	add(record.Faults, 1, func(c counts) float64 { return c.faults })
	for _, metrics := range samples {
		m.Side.Out.Sample(name, 1, metrics)
	}
}
