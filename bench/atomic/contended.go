//go:build linux && cgo

package atomic

/*
#include "await.h"

typedef struct contention {
	int64_t ns, timed; // of the additions made while the device was adding too
	uint32_t added;
} contention;

// Adds to the word at index mine in bursts. A burst counts only if the word at index theirs
// shows that the device was adding too, since otherwise there was no contention to measure.
AB_LOOP void time_contended(void *shared, uint32_t mine, uint32_t theirs, int64_t n, int64_t deadline, contention *c) {
	enum { BURST = 2048 };
	ab_word *words = shared;
	for (int64_t now = 0; c->timed < n && now < deadline; now = ab_now()) {
		uint32_t before = atomic_load(&words[theirs]);
		ab_timed burst = AB_TIME(0, for (int i = 0; i < BURST; i++) atomic_fetch_add(&words[mine], 1));
		c->added += BURST;
		uint32_t by_device = atomic_load(&words[theirs]) - before - (mine == theirs ? BURST : 0);
		if (ab_ended(words))
			return;
		if (by_device != 0)
			c->ns += burst.ns, c->timed += BURST;
		else // as in ab_await, the device's thread may need this CPU
			nanosleep(&(struct timespec){.tv_nsec = 1000}, NULL);
	}
}
*/
import "C"

import (
	"cmp"
	"fmt"
	"time"
	"unsafe"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/grid"
	"github.com/accelbench/accelbench/bench/internal/persistent"
	"github.com/accelbench/accelbench/kernels/catalog"
	"github.com/accelbench/accelbench/report/record"
)

const (
	hostCounter     = C.HANDSHAKE_DATA
	deviceAdditions = C.HANDSHAKE_DATA + 2*C.HANDSHAKE_LINE
)

func init() {
	bench.Register(bench.Case{
		Case:    record.Case{Name: "Atomic/contended", Title: "an atomic operation under contention", Version: 1, TwoSided: true},
		Summary: "the host's fetch-add while a kernel adds to the same word, the next one, or another cache line",
		Points:  grid.Shared(grid.BenchmarksOn(driver.SharedAtomics, contendedPoints)),
	})
}

func contendedPoints(plan bench.Plan, _ driver.MemoryInfo) []bench.Point {
	point := func(layout string, deviceCounter uint32) bench.Point {
		return bench.Point{
			Keys:        "layout=" + layout,
			Unsupported: cmp.Or(plan.Device.CanRun(catalog.Contended), grid.CanOverlap(plan)),
			Time:        func(env bench.Env) (bench.Loop, error) { return contendedLoop(env, deviceCounter) },
		}
	}
	return []bench.Point{point("same", hostCounter), point("neighbours", hostCounter+1), point("apart", hostCounter+C.HANDSHAKE_LINE)}
}

func contendedLoop(env bench.Env, deviceCounter uint32) (bench.Loop, error) {
	k, err := persistent.New(env, env.Memory(), catalog.Contended, 3*C.HANDSHAKE_LINE)
	if err != nil {
		return nil, err
	}
	return func(n int) (bench.Batch, error) {
		var c C.contention
		err := persistent.RepeatUntil(n, func(deadline int64) (int, error) {
			k.Reset()
			c.added = 0
			err := k.RunBeside(deviceCounter, deviceAdditions, 0, func(words unsafe.Pointer) {
				C.time_contended(words, hostCounter, C.uint32_t(deviceCounter), C.int64_t(n), C.int64_t(deadline), &c)
			})
			if err != nil {
				return 0, err
			}
			want := map[uint32]uint32{hostCounter: uint32(c.added)}
			want[deviceCounter] += k.Words[deviceAdditions]
			for counter, count := range want {
				if k.Words[counter] != count {
					return 0, bench.Wrong(fmt.Sprintf("a counter holds %d after %d additions", k.Words[counter], count))
				}
			}
			return int(c.timed), nil
		})
		return bench.Batch{Ops: int(c.timed), Elapsed: time.Duration(c.ns)}, err
	}, nil
}
