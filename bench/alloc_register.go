//go:build linux && cgo

package bench

/*
#include "timing.h"

// The witness is how many of the pins covered the range.
AB_LOOP ab_timed time_pin(const ab_ops *ops, void *host, size_t size, int64_t n) {
	uint64_t covered = 0;
	int64_t start = ab_now();
	for (; n > 0; n--) {
		ab_buffer pinned = {0};
		AB_TRY("pin", ops->pin(ops->context, host, size, &pinned));
		covered += pinned.size >= size;
		AB_TRY("unpin", ops->unpin(ops->context, &pinned));
	}
	return (ab_timed){.ns = ab_now() - start, .witness = covered};
}
*/
import "C"

import (
	"cmp"
	"fmt"
	"os"
	"unsafe"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/report/record"
)

func init() {
	Register(Case{
		Case:    record.Case{Name: "Alloc/register", Version: 1},
		Summary: "pin and unpin host memory, by size and by the number of ranges already pinned",
		Points: func(plan Plan) []Point {
			return plan.eachKind(driver.Pinnable, plan.Full, absentBenchmark, func(m driver.MemoryInfo) []Point {
				return registerPoints(plan, m)
			})
		},
	})
}

func registerPoints(plan Plan, m driver.MemoryInfo) (points []Point) {
	const smallest = 64 * kib // a whole page on every architecture
	sizes, crowds := []uint64{smallest, mib}, []int{1000}
	if plan.Full {
		sizes, crowds = append(sizes, 8*mib, 64*mib), []int{100, 1000, 10000}
	}
	add := func(others int, size uint64) {
		points = append(points, Point{
			Keys:        fmt.Sprintf("pinned=%d/size=%s", others, sizeName(size)),
			Unsupported: cmp.Or(plan.fits(m, 1, size), plan.fits(m, others+1, uint64(os.Getpagesize()))),
			Time:        func(env Env) (Loop, error) { return pinLoop(env, others, size) },
		})
	}
	for _, size := range sizes {
		add(0, size)
	}
	for _, others := range crowds {
		add(others, smallest)
	}
	return points
}

func pinLoop(env Env, others int, size uint64) (Loop, error) {
	m, page := env.Memory(), os.Getpagesize()
	// The other ranges are every second page, so that they cannot be merged into one.
	pages, err := mapPages(env, 2*others*page+int(size))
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
	return func(n int) (Batch, error) {
		timed := C.time_pin(cOps(m), unsafe.Pointer(&pages[2*others*page]), C.size_t(size), C.int64_t(n))
		return checkedBatch(m, n, timed, "the number of pins that covered the range", uint64(n))
	}, nil
}
