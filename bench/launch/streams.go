//go:build linux && cgo

package launch

/*
#include "device_ops.h"
#include "timing.h"

// Creates and destroys n streams. The last makes one copy, outside the time.
AB_LOOP ab_timed time_streams(const ab_device_ops *ops, ab_place to, ab_place from, size_t size, int64_t n) {
	return AB_TIME(0, for (; n > 0; n--) {
		void *stream;
		AB_TRY("create stream", ops->stream_create(ops->context, &stream));
		if (n == 1)
			AB_UNTIMED(AB_TRY("copy", ops->copy(ops->context, stream, &to, &from, size));
			           AB_TRY("wait for stream", ops->stream_wait(ops->context, stream)));
		AB_TRY("destroy stream", ops->stream_destroy(ops->context, stream));
	});
}

// Records an event and waits for it n times, on each stream in turn.
AB_LOOP ab_timed time_events(const ab_device_ops *ops, void *event, void **streams, size_t count, size_t at, int64_t n) {
	return AB_TIME(0, for (; n > 0; n--, at = at + 1 == count ? 0 : at + 1) {
		AB_TRY("record event", ops->event_record(ops->context, streams[at], event));
		AB_TRY("wait for event", ops->event_wait(ops->context, event));
	});
}
*/
import "C"

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/family"
	"github.com/accelbench/accelbench/bench/internal/grid"
	"github.com/accelbench/accelbench/bench/internal/loops"
	"github.com/accelbench/accelbench/bench/internal/queues"
)

func init() {
	family.Register("Launch/stream", "creating a stream", "create and destroy a stream or queue, by the number of others alive", grid.OnDrivers(streamPoints))
	registerTwoSided("Launch/event", "waiting for an event", "record an event and wait for it, by the number of streams", eventPoints)
}

func streamPoints(plan bench.Plan) (points []bench.Point) {
	for _, alive := range grid.Either(plan, []int{0}, []int{0, 10, 100}) {
		points = append(points, bench.Point{Keys: fmt.Sprintf("alive=%d", alive), Time: func(env bench.Env) (bench.Loop, error) { return streamLoop(env, alive) }})
	}
	return points
}

// usedStreams returns streams that have each made a copy, since a driver may set a stream up at its first use.
func usedStreams(env bench.Env, t *queues.Token, count int) ([]driver.Stream, error) {
	streams, err := queues.New(env, t.Ops, count)
	for _, s := range streams {
		if err := errors.Join(s.Copy(t.To, t.From, queues.TokenSize), s.Wait()); err != nil {
			return nil, err
		}
	}
	return streams, err
}

func streamLoop(env bench.Env, alive int) (bench.Loop, error) {
	t, err := queues.NewToken(env)
	if err == nil {
		_, err = usedStreams(env, t, alive)
	}
	return func(n int) (bench.Batch, error) {
		if err := t.Renew(); err != nil {
			return bench.Batch{}, err
		}
		timed := C.time_streams(cTable(t.Ops), cPlace(t.To), cPlace(t.From), queues.TokenSize, C.int64_t(n))
		return loops.VerifiedBatch(t.Ops, n, reportOf(timed), t.Arrived("a copy on a new stream did not arrive"))
	}, err
}

func eventPoints(plan bench.Plan) (points []bench.Point) {
	for _, count := range grid.Either(plan, []int{1, 100}, []int{1, 10, 100}) {
		points = append(points, bench.Point{Keys: fmt.Sprintf("streams=%d", count), Time: func(env bench.Env) (bench.Loop, error) { return eventLoop(env, count) }})
	}
	return points
}

func eventLoop(env bench.Env, count int) (bench.Loop, error) {
	t, err := queues.NewToken(env, driver.Events)
	if err != nil {
		return nil, err
	}
	event, err := t.Ops.NewEvent()
	if err != nil {
		return nil, err
	}
	env.Cleanup(event.Close)
	streams, err := usedStreams(env, t, count)
	next := 0
	return func(n int) (bench.Batch, error) {
		timed := C.time_events(cTable(t.Ops), event.Handle, streamHandles(streams), C.size_t(count), C.size_t(next), C.int64_t(n))
		next = (next + n) % count
		return loops.VerifiedBatch(t.Ops, n, reportOf(timed), func() error { return t.PassesEvent(streams[next], event) })
	}, err
}

func streamHandles(streams []driver.Stream) *unsafe.Pointer {
	handles := make([]unsafe.Pointer, len(streams))
	for i, s := range streams {
		handles[i] = s.Handle
	}
	return &handles[0]
}
