//go:build linux && cgo

// Package atomic holds the family Atomic: atomic operations on memory that host and device share.
//
// Its API is no promise, and may change in any release.
package atomic

/*
#cgo CFLAGS: -O2 -Wall -Wextra -Wno-unused-parameter -I${SRCDIR}/.. -I${SRCDIR}/../../backends/driver -I${SRCDIR}/../../kernels/src
#include <stdatomic.h>

#include "timing.h"

// Each loop starts from a word that holds 1. It observes what the last operation
// returned plus what the word then holds.
#define ATOMIC_LOOP(name, type, operation) \
	AB_LOOP ab_timed time_##name(void *shared, uint64_t n) { \
		_Atomic type *word = shared; \
		type zero = 0, seen = 0; \
		AB_OPAQUE(zero); \
		atomic_store(word, 1); \
		return AB_TIME((uint64_t)seen + atomic_load(word), for (uint64_t i = 1; i <= n; i++) { \
			operation; \
			AB_OPAQUE(seen); \
		}); \
	}

ATOMIC_LOOP(load32, uint32_t, seen = atomic_load(word))
ATOMIC_LOOP(add_zero32, uint32_t, seen = atomic_fetch_add(word, zero))
ATOMIC_LOOP(add32, uint32_t, seen = atomic_fetch_add(word, 1))
ATOMIC_LOOP(add64, uint64_t, seen = atomic_fetch_add(word, 1))
ATOMIC_LOOP(exchange32, uint32_t, seen = atomic_exchange(word, i + 1))
ATOMIC_LOOP(exchange64, uint64_t, seen = atomic_exchange(word, i + 1))
ATOMIC_LOOP(cas_hit64, uint64_t, seen = i; atomic_compare_exchange_strong(word, &seen, i + 1))
ATOMIC_LOOP(cas_miss64, uint64_t, seen = 0; atomic_compare_exchange_strong(word, &seen, i + 1))

static ab_timed time_atomic(int which, void *shared, uint64_t n) {
	static ab_timed (*const loops[])(void *, uint64_t) = {
		time_add32, time_add64, time_add_zero32, time_load32,
		time_exchange32, time_exchange64, time_cas_hit64, time_cas_miss64,
	};
	return loops[which](shared, n);
}
*/
import "C"

import (
	"slices"
	"unsafe"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/family"
	"github.com/accelbench/accelbench/bench/internal/grid"
	"github.com/accelbench/accelbench/bench/internal/loops"
	"github.com/accelbench/accelbench/bench/internal/mem"
)

// Family is for the list in package families.
var Family = family.Family{Name: "Atomic"}

func reportOf(t C.ab_timed) loops.Report { return *(*loops.Report)(unsafe.Pointer(&t)) }

// atomicOps are in the order of time_atomic's loops.
var atomicOps = []struct {
	name string
	// step is how much one operation raises the word.
	step uint64
}{
	{"add32", 1}, // The first stands for the case in a report's first picture.
	{"add64", 1},
	{"add_zero32", 0},
	{"load32", 0},
	{"exchange32", 1},
	{"exchange64", 1},
	{"cas_hit64", 1},
	{"cas_miss64", 0},
}

func init() {
	family.RegisterCore("Atomic/op", "an atomic operation", "one uncontended atomic operation by the host on memory shared with the device",
		grid.Shared(func(plan bench.Plan) []bench.Point {
			return grid.BenchmarksOn(mostShared(plan.Device), atomicOpPoints)(plan)
		}))
}

// mostShared prefers memory that a running kernel could share. The host works alone here, so any that it can see will do.
func mostShared(device driver.Info) driver.Capability {
	if slices.ContainsFunc(device.Memories, func(m driver.MemoryInfo) bool { return m.Need(driver.Coherent) == nil }) {
		return driver.Coherent
	}
	return driver.HostVisible
}

func atomicOpPoints(_ bench.Plan, _ driver.MemoryInfo) (points []bench.Point) {
	for which, op := range atomicOps {
		points = append(points, bench.Point{
			Keys: "op=" + op.name,
			Time: func(env bench.Env) (bench.Loop, error) {
				buffer, err := mem.Allocate(env, env.Memory(), 4*mem.KiB)
				return func(n int) (bench.Batch, error) {
					last := 1 + op.step*uint64(n)
					timed := C.time_atomic(C.int(which), buffer.Host, C.uint64_t(n))
					return loops.CheckedBatch(nil, n, reportOf(timed), "the last value returned plus the one stored", 2*last-op.step)
				}, err
			},
		})
	}
	return points
}
