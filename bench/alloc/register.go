//go:build linux && cgo

package alloc

/*
#include "timing.h"

// Observes how many of the pins covered the range.
AB_LOOP ab_timed time_pin(const ab_ops *ops, void *host, size_t size, int64_t n) {
	uint64_t covered = 0;
	return AB_TIME(covered, for (; n > 0; n--) {
		ab_buffer pinned = {0};
		AB_TRY("pin", ops->pin(ops->context, host, size, &pinned));
		covered += pinned.size >= size;
		AB_TRY("unpin", ops->unpin(ops->context, &pinned));
	});
}
*/
import "C"

import (
	"cmp"
	"fmt"
	"os"
	"unsafe"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/family"
	"github.com/accelbench/accelbench/bench/internal/grid"
	"github.com/accelbench/accelbench/bench/internal/loops"
	"github.com/accelbench/accelbench/bench/internal/mem"
)

func init() {
	family.Register("Alloc/register", "pinning host memory", "pin and unpin host memory, by size and by the number of ranges already pinned",
		grid.BenchmarksOn(driver.Pinnable, registerPoints))
}

func registerPoints(plan bench.Plan, m driver.MemoryInfo) (points []bench.Point) {
	const smallest = 64 * mem.KiB // a whole page on every architecture
	sizes, counts := []uint64{smallest, mem.MiB}, []int{1000}
	if plan.Full {
		sizes, counts = append(sizes, 8*mem.MiB, 64*mem.MiB), []int{100, 1000, 10000}
	}
	add := func(others int, size uint64) {
		points = append(points, bench.Point{
			Keys:        fmt.Sprintf("pinned=%d/size=%s", others, mem.SizeName(size)),
			Unsupported: cmp.Or(grid.Fits(plan, m, 1, size), grid.Fits(plan, m, others+1, uint64(os.Getpagesize()))),
			Time:        func(env bench.Env) (bench.Loop, error) { return pinLoop(env, others, size) },
		})
	}
	for _, size := range sizes {
		add(0, size)
	}
	for _, others := range counts {
		add(others, smallest)
	}
	return points
}

func pinLoop(env bench.Env, others int, size uint64) (bench.Loop, error) {
	m, page := env.Memory(), os.Getpagesize()
	// The other ranges are every second page, so that they cannot be merged into one.
	pages, err := mem.MapPages(env, 2*others*page+int(size))
	if err != nil {
		return nil, err
	}
	for i := range others {
		pinned, err := m.Pin(unsafe.Pointer(&pages[2*i*page]), uint64(page))
		if err != nil {
			return nil, fmt.Errorf("with %d ranges pinned: %w", i, err)
		}
		env.Cleanup(func() error { return m.Unpin(pinned) })
	}
	return func(n int) (bench.Batch, error) {
		timed := C.time_pin(cOps(m), unsafe.Pointer(&pages[2*others*page]), C.size_t(size), C.int64_t(n))
		return loops.CheckedBatch(m, n, reportOf(timed), "the number of pins that covered the range", uint64(n))
	}, nil
}
