//go:build linux && cgo

package worker

import (
	"cmp"
	"errors"

	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/internal/explain/trace"
)

// marked returns a loop that warms up, runs with the plan's marker in force, and fills in b's Usage and Peer.
func (s *server) marked(loop bench.Loop, plan BatchPlan, b *Batch) bench.Loop {
	return func(n int) (batch bench.Batch, err error) {
		if plan.WarmUp > 0 {
			if _, err := loop(plan.WarmUp); err != nil {
				return batch, err
			}
		}
		run := func() { batch, err = loop(n) }
		switch p := s.sharedPeer; plan.Peer {
		case 0:
			b.Usage = trace.Marked(plan.Marker, run)
		case s.peerID():
			p.marker, p.used = plan.Marker, trace.Usage{}
			run()
			p.marker, b.Usage = 0, p.used
		default:
			err = errors.New("the second process has been replaced")
		}
		b.Peer = s.peerID()
		return batch, err
	}
}

// peerID returns the process id of the shared peer, or 0 unless that is serving a point.
func (s *server) peerID() int {
	if p := s.sharedPeer; p != nil && p.child != nil && p.point != nil {
		return p.child.cmd.Process.Pid
	}
	return 0
}

// TracePeer makes the methods below apply to a batch's Peer, for a point that is timed there. Zero undoes that.
func (w *Worker) TracePeer(pid int) { w.tracedPeer = pid }

// Traced returns the id of the process to which the methods below apply.
func (w *Worker) Traced() int { return cmp.Or(w.tracedPeer, w.Pid()) }

// Account runs a batch of about n operations after warmUp others, and fills in its Usage. It needs no ptrace.
func (w *Worker) Account(warmUp, n int) (Batch, error) {
	return w.RunBatch(BatchPlan{N: n, CPU: -1, WarmUp: warmUp, Marker: trace.Account, Peer: w.tracedPeer})
}

// Trace follows a batch of about n operations, after warmUp others, and returns how many it had.
// After an error that wraps trace.ErrForbidden the worker is as it was.
func (w *Worker) Trace(warmUp, n int, method trace.Method, limits trace.Limits) (t *trace.Trace, ops int, err error) {
	return w.trace(BatchPlan{N: n, WarmUp: warmUp}, method, limits)
}

func (w *Worker) trace(plan BatchPlan, method trace.Method, limits trace.Limits) (t *trace.Trace, ops int, err error) {
	plan.CPU, plan.Marker, plan.Peer = -1, trace.Trap, w.tracedPeer
	if !w.Alive() {
		return nil, 0, errEnded
	}
	var batch Batch
	t, traceErr := trace.Follow(w.Traced(), method, limits, func() {
		batch, err = w.RunBatch(plan)
	})
	return t, batch.Ops, cmp.Or(traceErr, err)
}

// StepOperation counts what one operation of the begun point does, from the difference between two
// batches. The larger one has about steps more instructions, but at least one more operation. The
// limits apply to each batch. The result is not per operation if it is Incomplete or has no Regions.
func (w *Worker) StepOperation(steps int, limits trace.Limits) (*trace.Trace, error) {
	const warmUp, maxMore = 2, 64
	small, smallOps, err := w.Trace(warmUp, 1, trace.Step, limits)
	if err != nil || small.Incomplete != "" || small.Regions == 0 {
		return small, err
	}
	more := min(max(steps*smallOps/int(small.Total+1), 1), maxMore)
	large, largeOps, err := w.Trace(warmUp, smallOps+more, trace.Step, limits)
	switch {
	case err != nil || large.Incomplete != "":
		return large, err
	case largeOps <= smallOps:
		return large.Per(largeOps, nil), nil
	}
	return large.Per(largeOps-smallOps, small), nil
}
