//go:build linux && cgo

package ipc

/*
#include "timing.h"

// Opens the handle n times, and closes it in between, since opening an open handle would only
// count a reference. The last mapping stays open, so that the caller can verify it.
AB_LOOP ab_timed time_opens(const ab_ops *ops, const ab_handle *handle, int64_t n, ab_buffer *opened) {
	return AB_TIME(0, for (;;) {
		AB_TRY("open handle", ops->open_handle(ops->context, handle, opened));
		if (--n == 0)
			break;
		AB_TRY("close handle", ops->close_handle(ops->context, opened));
	});
}

AB_LOOP ab_timed time_close(const ab_ops *ops, ab_buffer *opened) {
	return AB_TIME(0, AB_TRY("close handle", ops->close_handle(ops->context, opened)));
}
*/
import "C"

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/family"
	"github.com/accelbench/accelbench/bench/internal/grid"
	"github.com/accelbench/accelbench/bench/internal/loops"
	"github.com/accelbench/accelbench/bench/internal/mem"
	"github.com/accelbench/accelbench/bench/internal/peers"
)

func init() {
	family.RegisterCore("IPC/open", "opening another process's memory", "open and close a handle in a second process: for the first time, again, and on another GPU", openPoints)
}

func openPoints(plan bench.Plan) []bench.Point {
	return slices.Concat(
		sizedIPCPoints(plan, true, "open=first/", firstOpenLoop),
		supportedOnly(sizedIPCPoints(plan, true, "open=again/", laterOpenLoop)),
		neighborPoints(plan))
}

// sizedIPCPoints gives points for every kind of memory that can be exported, with an opener as their peer.
// A default plan has one size, or a sweep of sizes on the first such kind.
func sizedIPCPoints(plan bench.Plan, sweep bool, keys string, loop func(bench.Env, uint64) (bench.Loop, error)) []bench.Point {
	return grid.EachKind(plan, driver.Exportable, true, grid.AbsentBenchmark, func(plan bench.Plan, m driver.MemoryInfo) (points []bench.Point) {
		for _, size := range ipcSizes(plan, sweep) {
			points = append(points, bench.Point{
				Keys:        keys + "size=" + mem.SizeName(size),
				Unsupported: grid.Fits(plan, m, 1, size),
				Time:        func(env bench.Env) (bench.Loop, error) { return loop(env, size) },
				Peer:        opener,
			})
		}
		sweep = false
		return points
	})
}

// neighborPoints open a handle on another GPU. A device whose API knows of no such thing has none.
func neighborPoints(plan bench.Plan) []bench.Point {
	return supportedOnly(grid.EachKind(plan, driver.Exportable, plan.Full, grid.AbsentBenchmark, func(plan bench.Plan, m driver.MemoryInfo) []bench.Point {
		refusal := m.Need(driver.NeighborOpens)
		if refusal != nil && m.WhyNot[driver.NeighborOpens] == "" {
			return nil
		}
		return []bench.Point{{
			Keys:        "open=neighbor/size=" + mem.SizeName(mem.MiB),
			Unsupported: cmp.Or(refusal, grid.Fits(plan, m, 1, mem.MiB)),
			Time:        func(env bench.Env) (bench.Loop, error) { return laterOpenLoop(env, mem.MiB) },
			Peer:        neighborOpener,
		}}
	}))
}

// firstOpenLoop has the peer open a new buffer each time. The peer verifies each one.
func firstOpenLoop(env bench.Env, size uint64) (bench.Loop, error) {
	peer, err := env.Peer()
	return loops.RepeatedRuns(func() (time.Duration, error) {
		s, err := share(env.Memory(), size)
		if err != nil {
			return 0, err
		}
		elapsed, err := s.openIn(peer, 1)
		return elapsed, cmp.Or(err, s.free())
	}, func() error { return nil }), err
}

func laterOpenLoop(env bench.Env, size uint64) (bench.Loop, error) {
	s, peer, err := shareWithPeer(env, size)
	return func(n int) (bench.Batch, error) {
		elapsed, err := s.openIn(peer, n)
		return bench.Batch{Ops: n, Elapsed: elapsed}, err
	}, err
}

// shareWithPeer returns a buffer that the peer has opened once and found right.
func shareWithPeer(env bench.Env, size uint64) (*sharedBuffer, bench.Peer, error) {
	s, err := shareUntilEnd(env, size)
	if err != nil {
		return nil, nil, err
	}
	peer, err := soundPeer(env, s.checkIn)
	return s, peer, err
}

// checkIn has an opener verify the buffer.
func (s *sharedBuffer) checkIn(peer bench.Peer) error {
	_, err := s.openIn(peer, 1)
	return err
}

// openIn has an opener open and close the buffer n times, and returns the time that took there.
func (s *sharedBuffer) openIn(peer bench.Peer, n int) (time.Duration, error) {
	return peers.TimeIn(peer.Call(s.message("open", n)))
}

// opener is the peer's side of openIn.
func opener(env bench.Env) (bench.Handler, error) { return openerOn(env.Memory()), nil }

// neighborOpener is an opener that works on another GPU.
func neighborOpener(env bench.Env) (bench.Handler, error) {
	device, ok := env.Device().(driver.NeighborOpener)
	if !ok {
		return nil, errors.New("the backend advertises a second GPU, and cannot open it")
	}
	neighbor, err := device.OpenNeighbor()
	if err != nil {
		return nil, err
	}
	env.Cleanup(neighbor.Close)
	m, err := neighbor.Memory(env.Memory().Name)
	if err != nil {
		return nil, err
	}
	return openerOn(m), m.Need(driver.Exportable)
}

func openerOn(m *driver.Memory) bench.Handler {
	return func(message bench.Message) (bench.Message, error) {
		r := receivedIn(message)
		defer dropDescriptor(r.handle)
		var opened driver.Buffer
		opening, err := loops.Batch(m, r.n, reportOf(C.time_opens(cOps(m), cHandle(r.handle), C.int64_t(r.n), cBuffer(&opened))))
		if err != nil {
			return bench.Message{}, err
		}
		mismatch := r.verify(m, &opened)
		closing, err := loops.Batch(m, 1, reportOf(C.time_close(cOps(m), cBuffer(&opened))))
		return peers.TimeReply(opening.Elapsed + closing.Elapsed), cmp.Or(mismatch, err)
	}
}
