//go:build linux && cgo

package control

/*
#include "timing.h"

static void nothing(void) {}

AB_LOOP ab_timed time_empty(int64_t n) {
	void (*call)(void) = nothing;
	AB_OPAQUE(call);
	uint64_t calls = 0;
	return AB_TIME(calls, for (; calls < (uint64_t)n; calls++) call());
}

static uint64_t successor(uint64_t x) { return x + 1; }
*/
import "C"

import (
	"fmt"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/family"
	"github.com/accelbench/accelbench/bench/internal/grid"
	"github.com/accelbench/accelbench/bench/internal/loops"
)

func init() {
	family.Register("Harness/empty", "an empty call", "a call through the C table that does nothing: the floor under every other number",
		grid.Shared(onHostOnly(bench.Point{Time: timeOnHost(func(n C.int64_t) C.ab_timed { return C.time_empty(n) })})))
	family.Register("Harness/cgo", "calling C from Go", "one call from Go to C, which is why the timed loops are in C", grid.Shared(onHostOnly(bench.Point{Time: timeOnHost(timeCgo)})))
}

func onHostOnly(points ...bench.Point) func(bench.Plan) []bench.Point {
	return func(plan bench.Plan) []bench.Point {
		if !grid.OnHost(plan) {
			return nil
		}
		return slices.Clone(points)
	}
}

// timeOnHost returns the Time function for a loop that needs no set-up.
func timeOnHost(loop func(C.int64_t) C.ab_timed) func(bench.Env) (bench.Loop, error) {
	return func(bench.Env) (bench.Loop, error) { return hostLoop(loop), nil }
}

// hostLoop wraps a loop that uses no driver. Its status is an errno, and it observes how many operations gave the right answer.
func hostLoop(loop func(C.int64_t) C.ab_timed) bench.Loop {
	return func(n int) (bench.Batch, error) {
		timed := loop(C.int64_t(n))
		if timed.status != 0 {
			return bench.Batch{}, fmt.Errorf("control: %w", unix.Errno(timed.status))
		}
		return loops.CheckedBatch(nil, n, reportOf(timed), "the number of right answers", uint64(n))
	}
}

func timeCgo(n C.int64_t) C.ab_timed {
	var calls C.uint64_t
	elapsed, _ := bench.TimeCall(func() error {
		for range n {
			calls = C.successor(calls)
		}
		return nil
	})
	return C.ab_timed{ns: C.int64_t(elapsed), observed: calls}
}
