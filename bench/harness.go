//go:build linux && cgo

package bench

/*
#include "timing.h"

static void nothing(void) {}

AB_LOOP ab_timed time_empty(int64_t n) {
	void (*call)(void) = nothing;
	AB_OPAQUE(call);
	uint64_t calls = 0;
	int64_t start = ab_now();
	for (; calls < (uint64_t)n; calls++)
		call();
	return (ab_timed){.ns = ab_now() - start, .witness = calls};
}

static uint64_t successor(uint64_t x) { return x + 1; }
*/
import "C"

import (
	"time"

	"github.com/accelbench/accelbench/report/record"
)

func init() {
	registerFloor("Harness/empty", "a call through the C table that does nothing: the floor under every other number",
		func(n int) C.ab_timed { return C.time_empty(C.int64_t(n)) })
	registerFloor("Harness/cgo", "one call from Go to C, which is why the timed loops are in C", timeCgo)
}

func registerFloor(name, summary string, loop func(n int) C.ab_timed) {
	point := Point{Time: func(Env) (Loop, error) {
		return func(n int) (Batch, error) {
			return checkedBatch(nil, n, loop(n), "the number of calls", uint64(n))
		}, nil
	}}
	Register(Case{
		Case:    record.Case{Name: name, Version: 1},
		Summary: summary,
		Points: func(plan Plan) []Point {
			if !plan.onHost() {
				return nil
			}
			return []Point{point}
		},
	})
}

func timeCgo(n int) C.ab_timed {
	var calls C.uint64_t
	start := time.Now()
	for range n {
		calls = C.successor(calls)
	}
	return C.ab_timed{ns: C.int64_t(time.Since(start)), witness: calls}
}
