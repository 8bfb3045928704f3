//go:build linux && cgo

package measure

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/internal/explain/trace"
	"github.com/accelbench/accelbench/internal/worker"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/harness"
)

const (
	// A row is counted in countRepeats processes, which shows whether its counts repeat. An allocator's can take one of two values, by its heap's state.
	countRepeats = 3
	// firstCountedRound is the round from which rows are counted. The first has to be quick, and fewer counts than that are not stored.
	firstCountedRound = 2
	// One part in steppingShare of a run's planned length may go to single-stepping.
	steppingShare = 5
	// Rows whose operation takes under quickOperation are counted first, since they are cheap to step through.
	quickOperation = 5 * time.Microsecond
	// An operation that takes longer than longOperation without a page fault has too many instructions to step through.
	longOperation = 25 * time.Microsecond
	// System calls and page faults are counted over manyOperations, so that one that happens once does not count for each.
	// An operation that takes over a millisecond gets fewOperations, and one that takes over slowBatch is not counted.
	manyOperations, fewOperations = 16, 4
)

// counts are those of one operation in one process. A count that could not be taken is NaN.
type counts struct{ instructions, syscalls, faults float64 }

func (c counts) differFrom(other counts) bool {
	differ := func(a, b float64) bool { return math.Abs(a-b) >= max(0.5, 0.02*min(a, b)) }
	return differ(c.instructions, other.instructions) || differ(c.syscalls, other.syscalls) || differ(c.faults, other.faults)
}

// A counter counts what operations do, after a sample's timed batches and in the same worker.
type counter struct {
	config *Config
	// stepping is the time that may still be spent on single-stepping.
	stepping time.Duration
	// untraceable is set once ptrace has been refused.
	untraceable bool
}

// isDue reports whether a row is to be counted after this round's sample, whose operation took that many seconds.
// A paired run counts only the rows that look changed, and repeats only counts that differ, since they can only help to confirm a change.
func (c *counter) isDue(r *row, m *measurement, operation float64) bool {
	round := r.rounds + 1
	switch {
	case m.counted || operation > slowBatch.Seconds() || r.twoSided || r.point.Once || harness.Owns(r.name):
		return false
	case c.config.Paired && len(m.counts) == 0:
		return r.looksChanged
	case c.config.Paired:
		return slices.ContainsFunc(r.measurements, func(other *measurement) bool { return len(other.counts) > 0 && other.counts[0].differFrom(m.counts[0]) })
	case operation < quickOperation.Seconds():
		return round >= firstCountedRound
	}
	return round >= firstCountedRound+countRepeats
}

// count takes one set of counts, and writes them once they have been repeated. A fault during counting ends
// the counting and perhaps the worker, but is not the driver's: its own deadlines need not survive being traced.
func (c *counter) count(r *row, m *measurement, w *worker.Worker, operation float64) {
	w.Allow(c.config.Timeout)
	defer w.TracePeer(0)
	found, ok := c.take(m, w, operation)
	if m.counted = !ok; !ok {
		return
	}
	if m.counts = append(m.counts, found); len(m.counts) == countRepeats {
		m.counted = true
		m.writeCounts(r.name)
	}
}

func (c *counter) take(m *measurement, w *worker.Worker, operation float64) (found counts, ok bool) {
	n := manyOperations
	if operation > time.Millisecond.Seconds() {
		n = fewOperations
	}
	b, own, err := w.OwnWork(max(m.batchSize, n))
	if !own {
		return found, false
	}
	found = counts{math.NaN(), math.NaN(), float64(b.Usage.Faults) / float64(b.Ops)}
	if !c.untraceable {
		found.syscalls, err = w.CountSyscalls(n)
	}
	if errors.Is(err, trace.ErrForbidden) {
		c.untraceable = true
		missing := "instructions and system calls"
		if trace.HasCounter() {
			missing = "system calls"
		}
		c.config.warn(fmt.Sprintf("%s are not counted, so compare decides fewer rows: %v", missing, err))
	} else if err != nil {
		return found, false
	}
	if err = nil; trace.HasCounter() {
		found.instructions, err = w.CountInstructions(m.batchSize)
	} else if c.shouldStep(m, found, operation) {
		start := worker.Now()
		found.instructions, err = m.stepper.Count(w)
		c.stepping -= worker.Now().Sub(start)
	}
	return found, err == nil
}

// shouldStep reports whether to step through an operation. A first count is always repeated, since it is useless alone.
func (c *counter) shouldStep(m *measurement, found counts, operation float64) bool {
	if len(m.counts) > 0 {
		return !math.IsNaN(m.counts[0].instructions)
	}
	return !c.untraceable && c.stepping > 0 && (operation < longOperation.Seconds() || found.faults >= 1)
}

// writeCounts writes a sample for each repeat, with the units that all of them have. A count is rounded
// so that what happens once in a batch, such as the heap growing by a page, does not make it vary.
func (m *measurement) writeCounts(name string) {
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
		m.run.out.sample(name, 1, metrics)
	}
}
