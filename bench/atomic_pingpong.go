//go:build linux && cgo

package bench

/*
#include "await.h"

enum { PING = HANDSHAKE_DATA, PONG = HANDSHAKE_DATA + HANDSHAKE_LINE, WARM_UP_TRIPS = 16 };

// Stores the time of up to n round trips, and returns how many it finished. The clock is
// read while a ping is in flight, which hides its cost.
AB_LOOP int64_t time_trips(void *shared, double *seconds, int64_t n, int64_t deadline) {
	ab_word *words = shared;
	int64_t done = 0, now = 0;
	for (uint32_t ping = 1;; ping++) {
		atomic_store_explicit(&words[PING], ping, memory_order_release);
		int64_t trip = ab_lap(&now);
		if (ping > WARM_UP_TRIPS || (ping > 1 && now > deadline))
			seconds[done++] = trip * 1e-9;
		if (done == n || now > deadline || !ab_await(words, PONG, ping, deadline + 1000000000))
			return done;
	}
}
*/
import "C"

import (
	"cmp"
	"fmt"
	"slices"
	"time"
	"unsafe"

	"github.com/montanaflynn/stats"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/kernels/catalog"
	"github.com/accelbench/accelbench/report/record"
)

func init() {
	Register(Case{
		Case:    record.Case{Name: "Atomic/pingpong", Version: 1, TwoSided: true},
		Summary: "a flag's round trip from the host to a running kernel and back, with its p99",
		Points:  shared(benchmarksOn(driver.Coherent, pingPongPoints)),
	})
}

func pingPongPoints(plan Plan, _ driver.MemoryInfo) []Point {
	return []Point{{
		Unsupported: cmp.Or(plan.Device.CanRun(catalog.PingPong), plan.canOverlap()),
		Time:        func(env Env) (Loop, error) { return pingPongLoop(env, env.Memory()) },
	}}
}

func pingPongLoop(env Env, memory *driver.Memory) (Loop, error) {
	k, err := newPersistentKernel(env, memory, catalog.PingPong, 2*C.HANDSHAKE_LINE)
	if err != nil {
		return nil, err
	}
	return func(n int) (Batch, error) {
		const minTripsForP99 = 100
		trips, done := make([]float64, max(n, minTripsForP99)), 0
		err := repeatUntil(len(trips), func(deadline C.int64_t) (int, error) {
			k.reset()
			err := k.runBeside(0, 0, 0, func(words unsafe.Pointer) {
				done += int(C.time_trips(words, (*C.double)(&trips[done]), C.int64_t(len(trips)-done), deadline))
			})
			// The last ping may be unanswered, but no other.
			if ping, pong := k.words[C.PING], k.words[C.PONG]; err == nil && ping-pong > 1 {
				err = wrong(fmt.Sprintf("ping %d was answered with %d", ping, pong))
			}
			return done, err
		})
		if err != nil {
			return Batch{}, err
		}
		trips = trips[:done]
		slices.Sort(trips)
		// The median would jump with the clock's ticks, so the typical trip is the mean of the middle half.
		typical, _ := stats.Mean(trips[done/4 : done-done/4])
		tail, err := stats.Percentile(trips, 99)
		return Batch{
			Ops:     done,
			Elapsed: time.Duration(typical * float64(done) * float64(time.Second)),
			Metrics: []Metric{{Unit: "p99-" + record.Seconds, Value: tail}},
		}, err
	}, nil
}
