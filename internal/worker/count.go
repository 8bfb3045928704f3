//go:build linux && cgo

package worker

import (
	"math"
	"time"

	"github.com/accelbench/accelbench/internal/explain/trace"
)

// countLimits bound one traced batch.
var countLimits = trace.Limits{Stops: 50_000, Time: 2 * time.Second}

// countWarmUp operations run before each counted batch, since the first after a change of layout may do more.
// A batch that may be long gets only one.
const countWarmUp = 16

// OwnWork runs a batch of about n operations, and reports whether one thread did all its timed work without
// sleeping. If that thread is the shared peer's, later traces follow the peer until TracePeer undoes that.
func (w *Worker) OwnWork(n int) (b Batch, own bool, err error) {
	if b, err = w.Account(0, n); err == nil && b.Usage.Regions == 0 && b.Peer != 0 {
		w.TracePeer(b.Peer)
		b, err = w.Account(0, n)
	}
	u := b.Usage
	return b, err == nil && u.Regions > 0 && u.Sleeps == 0 && u.Others <= u.Working/4, err
}

// CountSyscalls returns the system calls of one operation, from a batch of about n. It returns NaN if they are too many to follow.
func (w *Worker) CountSyscalls(n int) (float64, error) {
	t, ops, err := w.Trace(0, n, trace.Syscalls, countLimits)
	if err != nil || t.Incomplete != "" {
		return math.NaN(), err
	}
	total := 0.0
	for _, calls := range t.Syscalls {
		total += calls
	}
	return total / float64(ops), nil
}

// CountInstructions returns the instructions of one operation by the hardware's counter, or NaN if that gave none.
// It takes the difference between batches of n and 2n, which leaves out what reading the counter costs.
func (w *Worker) CountInstructions(n int) (float64, error) {
	small, err := w.Account(1, n)
	if err != nil {
		return math.NaN(), err
	}
	large, err := w.Account(1, 2*n)
	more := large.Usage.Instructions - small.Usage.Instructions
	if err != nil || small.Usage.Instructions == 0 || more <= 0 || large.Ops <= small.Ops {
		return math.NaN(), err
	}
	return float64(more) / float64(large.Ops-small.Ops), nil
}

// A Stepper counts one benchmark's instructions by single-stepping. It keeps what its first count learned, to save steps in the next.
type Stepper struct {
	// long is set for an operation beside which the cost of a batch is not worth the time that it takes to leave out.
	known, long bool
	// overhead is what a batch of a shorter operation runs whatever its size.
	overhead float64
}

// Count returns the instructions of one operation, or NaN if they are too many.
func (s *Stepper) Count(w *Worker) (float64, error) {
	const longOperation, mostOverhead = 1500, 100
	if !s.known || s.long {
		one, ops, err := w.step(BatchPlan{N: 1, WarmUp: 1})
		if s.long = s.long || !(one < longOperation); s.long || err != nil {
			return one / ops, err
		}
		small, smallOps, _ := w.step(BatchPlan{N: 1, WarmUp: countWarmUp})
		large, largeOps, err := w.step(BatchPlan{N: 2, WarmUp: countWarmUp})
		if err != nil || !(largeOps > smallOps) {
			return math.NaN(), err
		}
		// Operations that differ from each other would give any figure here.
		s.known, s.overhead = true, min(max(small-smallOps*(large-small)/(largeOps-smallOps), 0), mostOverhead)
	}
	// An allocator takes other paths at other offsets of its heap, so a short operation is counted in every layout.
	total, ops, err := w.step(BatchPlan{N: layouts, WarmUp: countWarmUp, Spread: true})
	return max(total-layouts*s.overhead, 0) / ops, err
}

// step returns the instructions and the operations of a batch. The first is NaN if it could not be followed to its end.
func (w *Worker) step(plan BatchPlan) (instructions, ops float64, err error) {
	t, n, err := w.trace(plan, trace.Step, countLimits)
	if err != nil || t.Incomplete != "" {
		return math.NaN(), 0, err
	}
	return t.Total, float64(n), nil
}
