//go:build linux && cgo

package ipc

/*
#include <stdlib.h>

#include "timing.h"

// Observes how often the driver knew the address.
AB_LOOP ab_timed time_query(const ab_ops *ops, uint64_t address, int64_t n) {
	uint64_t answers = 0;
	return AB_TIME(answers, for (; n > 0; n--) {
		int known = 0;
		AB_TRY("query pointer", ops->query(ops->context, address, &known));
		answers += known != 0;
	});
}
*/
import "C"

import (
	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/family"
	"github.com/accelbench/accelbench/bench/internal/grid"
	"github.com/accelbench/accelbench/bench/internal/loops"
	"github.com/accelbench/accelbench/bench/internal/mem"
)

const querySize = 4 * mem.KiB

func init() {
	family.Register("IPC/query", "asking what a pointer points to", "ask the driver what kind of pointer this is, as an MPI library does for every message", grid.Shared(queryPoints))
}

func queryPoints(plan bench.Plan) []bench.Point {
	points := grid.EachKind(plan, driver.Queryable, true, grid.AbsentBenchmark, func(bench.Plan, driver.MemoryInfo) []bench.Point {
		return []bench.Point{{Keys: "pointer=own", Shared: true, Time: timeOwnQuery}}
	})
	if len(points) == 0 || points[0].Unsupported != nil {
		return points
	}
	points = append(points, bench.Point{Memory: points[0].Memory, Keys: "pointer=malloc", Shared: true, Time: timeMallocQuery})
	return append(points, identifiedPoints(plan, bufferQueryPoints)...)
}

func timeOwnQuery(env bench.Env) (bench.Loop, error) {
	buffer, err := mem.Allocate(env, env.Memory(), querySize)
	if err != nil {
		return nil, err
	}
	return queryLoop(env.Memory(), buffer.Address, 1), nil
}

func timeMallocQuery(env bench.Env) (bench.Loop, error) {
	// The driver has a buffer of its own to search past, as it would in a real program.
	if _, err := mem.Allocate(env, env.Memory(), querySize); err != nil {
		return nil, err
	}
	plain := C.malloc(querySize)
	env.Cleanup(func() error {
		C.free(plain)
		return nil
	})
	return queryLoop(env.Memory(), uint64(uintptr(plain)), 0), nil
}

func queryLoop(m *driver.Memory, address, known uint64) bench.Loop {
	return func(n int) (bench.Batch, error) {
		timed := C.time_query(cOps(m), C.uint64_t(address), C.int64_t(n))
		return loops.CheckedBatch(m, n, reportOf(timed), "the number of times that the driver knew the pointer", known*uint64(n))
	}
}
