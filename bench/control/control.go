//go:build linux && cgo

// Package control holds the family Harness: the cost of measuring, and the controls that show how far the machine moved.
//
// Its API is no promise, and may change in any release.
package control

/*
#cgo CFLAGS: -O2 -Wall -Wextra -Wno-unused-parameter -I${SRCDIR}/.. -I${SRCDIR}/../../backends/driver -I${SRCDIR}/../../kernels/src
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "timing.h"

// Each control observes how many of its operations gave the right answer.

// Independent chains fill the core's issue slots, as an allocator's fast path does. A single
// chain would not feel a neighbour on the core's other hardware thread.
AB_LOOP ab_timed time_arithmetic(int64_t n) {
	enum { STEPS = 16 };
	uint64_t a = 0, b = 0, c = 0, d = 0, e = 0, f = 0;
	return AB_TIME(b == 2 * a && e == -3 * a ? a / STEPS : 0, for (int64_t i = 0; i < n * STEPS; i++) {
		a += 1, b += 2, c ^= a, d += c, e -= 3, f += b;
		AB_OPAQUE(a); AB_OPAQUE(b); AB_OPAQUE(c); AB_OPAQUE(d); AB_OPAQUE(e); AB_OPAQUE(f);
	});
}

// The memory is larger than a core's L1 cache and fits in its L2. The speed of the shared cache
// varies several times as much as any benchmark's, so as a control it would leave every row undecided.
enum { MEMORY_BYTES = 256 << 10, MEMORY_STRIDE = 64 << 10, FAULT_PAGES = 16 };

// One operation reads a word from each cache line of the next 64 KiB. The first word of each line holds 1.
AB_LOOP ab_timed time_memory(const uint64_t *words, uint64_t first, int64_t n) {
	uint64_t sum = 0;
	return AB_TIME(sum / (MEMORY_STRIDE / 64), for (int64_t i = 0; i < n; i++) {
		const volatile uint64_t *from = words + (first + i) * MEMORY_STRIDE % MEMORY_BYTES / 8;
		for (int word = 0; word < MEMORY_STRIDE / 8; word += 8)
			sum += from[word];
	});
}

AB_LOOP ab_timed time_syscall(int64_t n) {
	long parent = getppid();
	uint64_t right = 0;
	return AB_TIME(right, for (int64_t i = 0; i < n; i++) right += syscall(SYS_getppid) == parent);
}

// This uses raw system calls, since some allocators replace mmap.
AB_LOOP ab_timed time_page_faults(int64_t n) {
	long page = sysconf(_SC_PAGESIZE);
	uint64_t right = 0;
	return AB_TIME(right, for (int64_t i = 0; i < n; i++) {
		volatile char *map = (char *)syscall(SYS_mmap, NULL, FAULT_PAGES * page, (long)(PROT_READ | PROT_WRITE), (long)(MAP_PRIVATE | MAP_ANONYMOUS), -1L, 0L);
		if (map == MAP_FAILED)
			return (ab_timed){.status = errno};
		for (int at = 0; at < FAULT_PAGES; at++)
			map[at * page] = 1;
		right += syscall(SYS_munmap, map, FAULT_PAGES * page) == 0;
	});
}
*/
import "C"

import (
	"time"
	"unsafe"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/dispatch"
	"github.com/accelbench/accelbench/bench/internal/family"
	"github.com/accelbench/accelbench/bench/internal/grid"
	"github.com/accelbench/accelbench/bench/internal/loops"
	"github.com/accelbench/accelbench/bench/internal/mem"
	"github.com/accelbench/accelbench/bench/internal/persistent"
	"github.com/accelbench/accelbench/bench/internal/stepper"
	"github.com/accelbench/accelbench/kernels/catalog"
	"github.com/accelbench/accelbench/report/record/harness"
)

// Family is for the list in package families.
var Family = family.Family{Name: "Harness"}

func reportOf(t C.ab_timed) loops.Report { return *(*loops.Report)(unsafe.Pointer(&t)) }

func init() {
	family.Register(harness.Controls, "work that no driver touches", "work that no driver touches, to show how far the machine itself moved", controlPoints)
}

func controlPoints(plan bench.Plan) []bench.Point {
	if !plan.Device.Software && plan.Target == "" {
		return []bench.Point{{Keys: harness.DeviceChain.Keys(), Time: timeDeviceControl, Shared: true}}
	}
	return onHostOnly(
		bench.Point{Keys: harness.Arithmetic.Keys(), Time: timeOnHost(func(n C.int64_t) C.ab_timed { return C.time_arithmetic(n) })},
		bench.Point{Keys: harness.Memory.Keys(), Time: timeMemoryControl},
		bench.Point{Keys: harness.Syscall.Keys(), Time: timeOnHost(func(n C.int64_t) C.ab_timed { return C.time_syscall(n) })},
		bench.Point{Keys: harness.PageFault.Keys(), Time: timeOnHost(func(n C.int64_t) C.ab_timed { return C.time_page_faults(n) })},
		bench.Point{Keys: harness.PingPong.Keys(), Time: timePingPongControl, Unsupported: grid.CanOverlap(plan)},
	)(plan)
}

func timeMemoryControl(env bench.Env) (bench.Loop, error) {
	pages, err := mem.MapPages(env, C.MEMORY_BYTES)
	if err != nil {
		return nil, err
	}
	words := unsafe.Slice((*C.uint64_t)(unsafe.Pointer(&pages[0])), len(pages)/8)
	for i := 0; i < len(words); i += mem.CacheLine / 8 {
		words[i] = 1
	}
	var done C.int64_t
	return hostLoop(func(n C.int64_t) C.ab_timed {
		done += n
		return C.time_memory(&words[0], C.uint64_t(done-n), n)
	}), nil
}

// timeDeviceControl times one work-item through a chain of dependent operations, which follows the device's
// clock. The chain is long beside a launch, and short enough that no driver ends its loop early.
func timeDeviceControl(env bench.Env) (bench.Loop, error) {
	const iterations = 60_000
	memory, buffer, err := dispatch.Allocate(env, 8)
	if err != nil {
		return nil, err
	}
	kernel, err := env.Kernel(catalog.Step)
	if err != nil {
		return nil, err
	}
	return loops.RepeatedRuns(func() (time.Duration, error) {
		return bench.TimeCall(func() error { return dispatch.LaunchAndWait(kernel, memory, buffer, 1, stepper.CountArgs(iterations)) })
	}, func() error { return stepper.CountOnce(kernel, memory, buffer, 0) }), nil
}

func timePingPongControl(env bench.Env) (bench.Loop, error) {
	for _, info := range env.Device().Info().Memories {
		if info.Need(driver.Coherent) != nil {
			continue
		}
		memory, err := env.Device().Memory(info.Name)
		if err != nil {
			return nil, err
		}
		loop, err := persistent.PingPongLoop(env, memory)
		return func(n int) (bench.Batch, error) {
			batch, err := loop(n)
			batch.Metrics = nil
			return batch, err
		}, err
	}
	return nil, driver.Unsupported("the host has no memory to share with a thread")
}
