//go:build linux && cgo

package alloc

/*
#include <unistd.h>

#include "timing.h"

// Both loops observe the bitwise OR of all addresses, whose low bits show any misaligned one.
AB_LOOP ab_timed time_alloc(const ab_ops *table, size_t size, size_t align, int64_t n) {
	const ab_ops ops = *table;
	ab_buffer buffer = {0};
	uint64_t addresses = 0;
	return AB_TIME(addresses, for (; n > 0; n--) {
		AB_TRY("allocate", ops.alloc(ops.context, size, align, &buffer));
		addresses |= buffer.address;
		AB_TRY("free", ops.free(ops.context, &buffer));
	});
}

AB_LOOP ab_timed time_alloc_touch(const ab_ops *ops, size_t size, size_t align, int64_t n) {
	size_t page = sysconf(_SC_PAGESIZE);
	ab_buffer buffer = {0};
	uint64_t addresses = 0;
	return AB_TIME(addresses, for (; n > 0; n--) {
		AB_TRY("allocate", ops->alloc(ops->context, size, align, &buffer));
		addresses |= buffer.address;
		if (ops->touch)
			AB_TRY("touch", ops->touch(ops->context, &buffer));
		else
			for (size_t at = 0; at < size; at += page)
				((volatile char *)buffer.host)[at] = 1;
		AB_TRY("free", ops->free(ops->context, &buffer));
	});
}
*/
import "C"

import (
	"cmp"
	"fmt"
	"slices"
	"unsafe"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/family"
	"github.com/accelbench/accelbench/bench/internal/grid"
	"github.com/accelbench/accelbench/bench/internal/loops"
	"github.com/accelbench/accelbench/bench/internal/mem"
)

const largestAlign = 2 * mem.MiB

// An allocation is one request as the benchmark's name states it, before legalRequest adjusts it.
type allocation struct {
	touch       bool
	align, size uint64
}

func init() {
	family.RegisterCore("Alloc/aligned", "allocating memory", "allocate and free, by kind of memory, alignment and size, with and without first touch", alignedPoints)
}

func alignedPoints(plan bench.Plan) (points []bench.Point) {
	// Alignments are also swept on the first kind that takes them all. The main kind keeps
	// its sweep regardless, or a driver that gained such a kind would seem to lose benchmarks.
	takesAll := slices.IndexFunc(plan.Device.Memories, func(m driver.MemoryInfo) bool { return takesAlign(m, largestAlign) == nil })
	for i, m := range plan.Device.Memories {
		for _, a := range distinctOn(m, allocations(plan.Full, i == 0, i == 0 || i == takesAll)) {
			touch := "no"
			if a.touch {
				touch = "yes"
			}
			points = append(points, bench.Point{
				Memory:      m.Name,
				Keys:        fmt.Sprintf("touch=%s/align=%s/size=%s", touch, mem.SizeName(a.align), mem.SizeName(a.size)),
				Unsupported: cmp.Or(takesAlign(m, a.align), grid.Fits(plan, m, 1+anchors(plan, a), max(a.size, a.align))),
				Time:        func(env bench.Env) (bench.Loop, error) { return allocLoop(env, a, anchors(plan, a)) },
			})
		}
	}
	return points
}

// allocations lists a kind's requests. By default every kind gets a page and a megabyte,
// which most allocators serve from a pool and from the system, and the cost of touching.
func allocations(full, sweepSizes, sweepAligns bool) (all []allocation) {
	for _, touch := range []bool{false, true} {
		for _, align := range []uint64{8, mem.CacheLine, 256, 4 * mem.KiB, 64 * mem.KiB, largestAlign} {
			for _, size := range []uint64{64, 4 * mem.KiB, 64 * mem.KiB, mem.MiB, 8 * mem.MiB, 64 * mem.MiB} {
				plain := align == mem.CacheLine
				everyKind := plain && (size == mem.MiB || size == 4*mem.KiB && !touch)
				bySize := plain && (size == 64*mem.MiB || !touch && size != 8*mem.MiB)
				byAlign := !touch && size == 4*mem.KiB && align != 256 && align != 64*mem.KiB
				if full || everyKind || sweepSizes && bySize || sweepAligns && byAlign {
					all = append(all, allocation{touch, align, size})
				}
			}
		}
	}
	return all
}

// distinctOn leaves out each request that the memory turns into the same operation as an earlier one.
func distinctOn(m driver.MemoryInfo, all []allocation) []allocation {
	if m.Granule == 0 || m.Need(driver.Reserved) != nil {
		return all
	}
	seen := map[allocation]bool{}
	return slices.DeleteFunc(all, func(a allocation) bool {
		a.size, _ = mem.RoundUp(a.size, m.Granule)
		a.align = max(a.align, m.Granule)
		repeated := seen[a]
		seen[a] = true
		return repeated
	})
}

// sharedBlock is the size of the blocks from which GPU drivers cut small buffers.
const sharedBlock = 2 * mem.MiB

// anchors returns how many buffers like a stay alive while it is timed. A GPU's driver drops a block with
// its last buffer, so without one, each operation would make and drop a block, as it does in no real program.
func anchors(p bench.Plan, a allocation) int {
	if p.Device.Software || max(a.size, a.align) >= sharedBlock {
		return 0
	}
	return 1
}

func takesAlign(m driver.MemoryInfo, align uint64) error {
	if m.MaxAlign != 0 && align > max(m.MaxAlign, m.MinAlign) {
		return driver.Unsupported(fmt.Sprintf("%s memory takes no alignment above %s", m.Name, mem.SizeName(max(m.MaxAlign, m.MinAlign))))
	}
	return nil
}

func allocLoop(env bench.Env, a allocation, anchors int) (bench.Loop, error) {
	m := env.Memory()
	size, align, err := legalRequest(a.size, a.align)
	if err != nil {
		return nil, err
	}
	if a.touch && cOps(m).touch == nil {
		if err := m.Need(driver.HostVisible); err != nil {
			return nil, err
		}
	}
	for range anchors {
		anchor, err := m.Alloc(size, align)
		if err != nil {
			return nil, err
		}
		env.Cleanup(func() error { return m.Free(anchor) })
	}
	if a.touch {
		// An allocator takes new memory for its first few requests, unless an earlier benchmark has made it settle.
		const settling = 32
		if _, err := loops.Batch(m, settling, reportOf(C.time_alloc(cOps(m), C.size_t(size), C.size_t(align), settling))); err != nil {
			return nil, err
		}
	}
	return func(n int) (bench.Batch, error) {
		var timed C.ab_timed
		if a.touch {
			timed = C.time_alloc_touch(cOps(m), C.size_t(size), C.size_t(align), C.int64_t(n))
		} else {
			timed = C.time_alloc(cOps(m), C.size_t(size), C.size_t(align), C.int64_t(n))
		}
		if low := uint64(timed.observed) & (align - 1); low != 0 {
			return bench.Batch{}, bench.Wrong(fmt.Sprintf("asked for an alignment of %s, and got a pointer aligned to %s only", mem.SizeName(align), mem.SizeName(low&-low)))
		}
		return loops.Batch(m, n, reportOf(timed))
	}, nil
}

const pointerSize = uint64(unsafe.Sizeof(uintptr(0)))

// legalRequest adjusts a request to what every allocator must accept: aligned_alloc wants a
// size that is a multiple of the alignment, and posix_memalign no alignment below a pointer's.
func legalRequest(size, align uint64) (legalSize, legalAlign uint64, err error) {
	if align&(align-1) != 0 {
		return 0, 0, fmt.Errorf("alignment %d is no power of two", align)
	}
	legalAlign = max(align, pointerSize)
	legalSize, err = mem.RoundUp(size, legalAlign)
	return legalSize, legalAlign, err
}
