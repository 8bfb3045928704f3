//go:build linux && cgo

package bench

/*
#include "timing.h"

// Opens n times, closing between opens: a second open would only count a reference.
// The last stays open, for the caller to look into.
AB_LOOP ab_timed time_opens(const ab_ops *ops, const ab_handle *handle, int64_t n, ab_buffer *opened) {
	int64_t start = ab_now();
	for (;;) {
		AB_TRY("open handle", ops->open_handle(ops->context, handle, opened));
		if (--n == 0)
			return (ab_timed){.ns = ab_now() - start};
		AB_TRY("close handle", ops->close_handle(ops->context, opened));
	}
}

AB_LOOP ab_timed time_close(const ab_ops *ops, ab_buffer *opened) {
	int64_t start = ab_now();
	AB_TRY("close handle", ops->close_handle(ops->context, opened));
	return (ab_timed){.ns = ab_now() - start};
}
*/
import "C"

import (
	"cmp"
	"time"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/report/record"
)

func init() {
	Register(Case{
		Case:    record.Case{Name: "IPC/open", Version: 1},
		Summary: "open and close a handle in a second process, for the first time and again",
		Points: func(plan Plan) []Point {
			return plan.eachKind(driver.Exportable, plan.Full, absentBenchmark, func(m driver.MemoryInfo) []Point {
				return append(sizedIPCPoints(plan, m, "open=first/", firstOpenLoop), sizedIPCPoints(plan, m, "open=again/", laterOpenLoop)...)
			})
		},
	})
}

// sizedIPCPoints gives one point for each size, with an opener as its peer.
func sizedIPCPoints(plan Plan, m driver.MemoryInfo, keys string, loop func(Env, uint64) (Loop, error)) (points []Point) {
	for _, size := range ipcSizes(plan) {
		points = append(points, Point{
			Keys:        keys + "size=" + sizeName(size),
			Unsupported: plan.fits(m, 1, size),
			Time:        func(env Env) (Loop, error) { return loop(env, size) },
			Peer:        opener,
		})
	}
	return points
}

func firstOpenLoop(env Env, size uint64) (Loop, error) {
	peer, err := env.Peer()
	return func(n int) (Batch, error) {
		batch := Batch{Ops: n}
		for range n {
			s, err := share(env.Memory(), size)
			if err != nil {
				return Batch{}, err
			}
			elapsed, err := s.openIn(peer, 1)
			if err = cmp.Or(err, s.free()); err != nil {
				return Batch{}, err
			}
			batch.Elapsed += elapsed
		}
		return batch, nil
	}, err
}

func laterOpenLoop(env Env, size uint64) (Loop, error) {
	s, peer, err := shareWithPeer(env, size)
	return func(n int) (Batch, error) {
		elapsed, err := s.openIn(peer, n)
		return Batch{Ops: n, Elapsed: elapsed}, err
	}, err
}

// shareWithPeer returns a buffer that the peer has opened once and found right.
func shareWithPeer(env Env, size uint64) (*shared, Peer, error) {
	s, err := shareUntilEnd(env, size)
	if err != nil {
		return nil, nil, err
	}
	peer, err := env.Peer()
	if err == nil {
		_, err = s.openIn(peer, 1)
	}
	return s, peer, err
}

// openIn has an opener open and close the buffer n times, and returns the time that took there.
func (s *shared) openIn(peer Peer, n int) (time.Duration, error) {
	answer, err := peer.Call(s.message("open", n))
	if err != nil {
		return 0, err
	}
	return time.Duration(answer.Words[0]), nil
}

// opener is the peer's side of openIn.
func opener(env Env) (Handler, error) {
	m := env.Memory()
	return func(message Message) (Message, error) {
		o := offerIn(message)
		defer dropDescriptor(o.handle)
		var opened driver.Buffer
		opening, err := batchOf(m, o.n, C.time_opens(cOps(m), cHandle(o.handle), C.int64_t(o.n), cBuffer(&opened)))
		if err != nil {
			return Message{}, err
		}
		mismatch := o.verify(m, &opened)
		closing, err := batchOf(m, 1, C.time_close(cOps(m), cBuffer(&opened)))
		return Message{Words: []uint64{uint64(opening.Elapsed + closing.Elapsed)}}, cmp.Or(mismatch, err)
	}, nil
}
