//go:build linux && cgo

package alloc

/*
#include <string.h>

#include "timing.h"

// Copies a message into the buffer in chunks, one for each lane, n times.
AB_LOOP ab_timed time_lanes(const ab_ops *ops, ab_buffer *to, size_t base, const char *from, size_t size, size_t chunk, int64_t n) {
	return AB_TIME(0, for (; n > 0; n--) {
		for (size_t at = 0; at < size; at += chunk) {
			size_t length = size - at < chunk ? size - at : chunk;
			if (ops->write)
				AB_TRY("write", ops->write(ops->context, to, base + at, from + at, length));
			else
				memcpy((char *)to->host + base + at, from + at, length);
		}
		__asm__ volatile("" ::: "memory");
	});
}
*/
import "C"

import (
	"bytes"
	"fmt"
	"os"
	"unsafe"

	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/copying"
	"github.com/accelbench/accelbench/bench/internal/family"
	"github.com/accelbench/accelbench/bench/internal/grid"
	"github.com/accelbench/accelbench/bench/internal/loops"
	"github.com/accelbench/accelbench/bench/internal/mem"
)

func init() {
	family.Register("Alloc/lanes", "copying a message in chunks", "copy a message split over lanes, with every chunk on a page boundary and without", lanePoints)
}

func lanePoints(plan bench.Plan) (points []bench.Point) {
	if len(plan.Device.Memories) == 0 {
		return nil
	}
	m := plan.Device.Memories[0]
	add := func(form string, overlap bool, counts []uint64) {
		for _, split := range []struct {
			name string
			unit uint64
		}{{"rounded", uint64(os.Getpagesize())}, {"unrounded", 1}} {
			for _, lanes := range counts {
				points = append(points, bench.Point{
					Memory:      m.Name,
					Keys:        fmt.Sprintf("%ssplit=%s/lanes=%d", form, split.name, lanes),
					Unsupported: grid.Fits(plan, m, 1, 2*mem.LaneMessage),
					Time:        func(env bench.Env) (bench.Loop, error) { return laneLoop(env, lanes, split.unit, overlap) },
				})
			}
		}
	}
	all := []uint64{1, 2, 3, 4, 6}
	add("", false, all)
	if !grid.OnHost(plan) {
		add("form=overlapped/", true, grid.Either(plan, []uint64{3}, all))
	}
	return points
}

// laneLoop makes each chunk a multiple of unit. The buffer is then a multiple of
// unit × lanes, which for 3 or 6 lanes is no power of two. With overlap, each lane is a stream
// that copies from pinned memory. Without it, the chunks are blocking copies, one after another.
func laneLoop(env bench.Env, lanes, unit uint64, overlap bool) (bench.Loop, error) {
	m := env.Memory()
	padded, err := mem.RoundUp(mem.LaneMessage, unit*lanes)
	if err != nil {
		return nil, err
	}
	// Both splits start on a page, even where the allocator takes no such alignment.
	page := uint64(os.Getpagesize())
	whole, err := mem.Allocate(env, m, padded+page)
	if err != nil {
		return nil, err
	}
	start := -whole.Address % page
	newSource := copying.PageableEnd
	if overlap {
		newSource = copying.PinnedEnd
	}
	source, err := newSource(env, mem.LaneMessage)
	if err != nil {
		return nil, err
	}
	message := source.Host
	for i := range message {
		message[i] = byte(i % 251)
	}
	arrived := make([]byte, mem.LaneMessage)
	chunk := padded / lanes
	send := func(n int) (bench.Batch, error) {
		return loops.Batch(m, n, reportOf(C.time_lanes(cOps(m), cBuffer(whole), C.size_t(start), (*C.char)(unsafe.Pointer(&message[0])), mem.LaneMessage, C.size_t(chunk), C.int64_t(n))))
	}
	if overlap {
		var copies []copying.Lane
		for at := uint64(0); at < mem.LaneMessage; at += chunk {
			copies = append(copies, copying.Lane{To: m.Place(whole).At(start + at), From: source.Place.At(at), Size: min(chunk, mem.LaneMessage-at)})
		}
		if send, err = copying.Overlapping(env, copies); err != nil {
			return nil, err
		}
	}
	return func(n int) (bench.Batch, error) {
		for at := uint64(0); at < mem.LaneMessage; at += chunk {
			message[at]++ // so that an earlier batch's copy does not pass for this one's
		}
		batch, err := send(n)
		if err == nil {
			err = m.Read(whole, start, arrived)
		}
		if err == nil && !bytes.Equal(arrived, message) {
			err = bench.Wrong("the message did not arrive whole")
		}
		if unit > 1 {
			batch.Metrics = []bench.Metric{{Unit: "wasted-bytes", Value: float64(padded - mem.LaneMessage), Exact: true}}
		}
		return batch, err
	}, nil
}
