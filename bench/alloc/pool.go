//go:build linux && cgo

package alloc

/*
#include "device_ops.h"
#include "timing.h"

// Allocates and frees n times. It waits after each pair, or else only at the end. The last
// buffer carries a word from one place to another, outside the time.
AB_LOOP ab_timed time_pool(const ab_device_ops *ops, void *stream, size_t size, int wait_each, ab_place to, ab_place from, size_t word, int64_t n) {
	ab_place pooled = {.offset = size - word, .region = AB_REGION_POOL};
	return AB_TIME(0, for (; n > 0; n--) {
		AB_TRY("allocate from the pool", ops->pool_alloc(ops->context, stream, size, &pooled.buffer));
		if (n == 1) {
			AB_TRY("wait for stream", ops->stream_wait(ops->context, stream));
			AB_UNTIMED(AB_TRY("copy", ops->copy(ops->context, stream, &pooled, &from, word));
			           AB_TRY("copy", ops->copy(ops->context, stream, &to, &pooled, word));
			           AB_TRY("wait for stream", ops->stream_wait(ops->context, stream)));
		}
		AB_TRY("free to the pool", ops->pool_free(ops->context, stream, &pooled.buffer));
		if (wait_each || n == 1)
			AB_TRY("wait for stream", ops->stream_wait(ops->context, stream));
	});
}
*/
import "C"

import (
	"fmt"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/grid"
	"github.com/accelbench/accelbench/bench/internal/loops"
	"github.com/accelbench/accelbench/bench/internal/mem"
	"github.com/accelbench/accelbench/bench/internal/queues"
	"github.com/accelbench/accelbench/report/record"
)

func init() {
	bench.Register(bench.Case{
		Case: record.Case{Name: "Alloc/pool", Title: "allocating from a pool", Version: 2}, Points: grid.OnDrivers(poolPoints),
		Summary: "allocate and free in a stream's order, from the device's default pool",
	})
}

func poolPoints(plan bench.Plan) (points []bench.Point) {
	// By default a pool gives its memory back whenever the host waits, so waiting after each free is the slow path.
	for waitEach, wait := range []string{"last", "each"} {
		for _, size := range grid.Either(plan, [][]uint64{{64, mem.MiB}, {mem.MiB}}[waitEach], []uint64{64, 4 * mem.KiB, mem.MiB, 64 * mem.MiB}) {
			points = append(points, bench.Point{
				Keys:        fmt.Sprintf("wait=%s/size=%s", wait, mem.SizeName(size)),
				Unsupported: grid.Fits(plan, plan.Device.Memories[0], 1, size),
				Time:        func(env bench.Env) (bench.Loop, error) { return poolLoop(env, size, C.int(waitEach)) },
			})
		}
	}
	return points
}

func poolLoop(env bench.Env, size uint64, waitEach C.int) (bench.Loop, error) {
	t, err := queues.NewToken(env, driver.Pools)
	if err != nil {
		return nil, err
	}
	streams, err := queues.New(env, t.Ops, 1)
	if err == nil && waitEach == 0 {
		// Otherwise each batch would begin by growing an empty pool, and end by trimming it.
		var held driver.Place
		if held, err = streams[0].Alloc(queues.TokenSize); err == nil {
			env.Cleanup(func() error { return streams[0].Free(held) })
		}
	}
	return func(n int) (bench.Batch, error) {
		if err := t.Renew(); err != nil {
			return bench.Batch{}, err
		}
		timed := C.time_pool(cTable(t.Ops), streams[0].Handle, C.size_t(size), waitEach, cPlace(t.To), cPlace(t.From), queues.TokenSize, C.int64_t(n))
		return loops.VerifiedBatch(t.Ops, n, reportOf(timed), t.Arrived("a buffer from the pool did not keep what was copied to its end"))
	}, err
}
