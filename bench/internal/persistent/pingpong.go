//go:build linux && cgo

package persistent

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
	"fmt"
	"slices"
	"time"
	"unsafe"

	"github.com/montanaflynn/stats"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/kernels/catalog"
	"github.com/accelbench/accelbench/report/record"
)

// PingPongLoop times a flag's round trips to a running kernel, and reports their p99 too.
func PingPongLoop(env bench.Env, memory *driver.Memory) (bench.Loop, error) {
	k, err := New(env, memory, catalog.PingPong, 2*C.HANDSHAKE_LINE)
	if err != nil {
		return nil, err
	}
	return func(n int) (bench.Batch, error) {
		const minTripsForP99 = 100
		trips, done := make([]float64, max(n, minTripsForP99)), 0
		err := RepeatUntil(len(trips), func(deadline int64) (int, error) {
			k.Reset()
			err := k.RunBeside(0, 0, 0, func(words unsafe.Pointer) {
				done += int(C.time_trips(words, (*C.double)(&trips[done]), C.int64_t(len(trips)-done), C.int64_t(deadline)))
			})
			// The last ping may be unanswered, but no other.
			if ping, pong := k.Words[C.PING], k.Words[C.PONG]; err == nil && ping-pong > 1 {
				err = bench.Wrong(fmt.Sprintf("ping %d was answered with %d", ping, pong))
			}
			return done, err
		})
		if err != nil {
			return bench.Batch{}, err
		}
		trips = trips[:done]
		slices.Sort(trips)
		// The median would jump with the clock's ticks, so the typical trip is the mean of the middle half.
		typical, _ := stats.Mean(trips[done/4 : done-done/4])
		tail, err := stats.Percentile(trips, 99)
		return bench.Batch{
			Ops:     done,
			Elapsed: time.Duration(typical * float64(done) * float64(time.Second)),
			Metrics: []bench.Metric{{Unit: "p99-" + record.Seconds, Value: tail}},
		}, err
	}, nil
}
