//go:build linux && cgo

// Package copying makes the ends of a copy in host memory, and times copies that overlap.
package copying

/*
#cgo CFLAGS: -O2 -Wall -Wextra -Wno-unused-parameter -I${SRCDIR}/../.. -I${SRCDIR}/../../../backends/driver -I${SRCDIR}/../../../kernels/src
#include "device_ops.h"
#include "timing.h"

typedef struct lane {
	void *stream;
	ab_place to, from;
	size_t size;
} lane;

// Starts a copy on every lane, and only then waits for them, n times.
AB_LOOP ab_timed time_copies(const ab_device_ops *ops, const lane *lanes, size_t count, int64_t n) {
	return AB_TIME(0, for (; n > 0; n--) {
		for (const lane *l = lanes; l < lanes + count; l++) {
			AB_TRY("copy", ops->copy(ops->context, l->stream, &l->to, &l->from, l->size));
			if (count > 1)
				AB_TRY("flush stream", ops->stream_flush(ops->context, l->stream));
		}
		for (const lane *l = lanes; l < lanes + count; l++)
			AB_TRY("wait for stream", ops->stream_wait(ops->context, l->stream));
	});
}
*/
import "C"

import (
	"cmp"
	"unsafe"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/loops"
	"github.com/accelbench/accelbench/bench/internal/mem"
	"github.com/accelbench/accelbench/bench/internal/queues"
)

func cTable(ops driver.DeviceOps) *C.ab_device_ops { return (*C.ab_device_ops)(ops.Ops) }
func cPlace(p driver.Place) C.ab_place             { return *(*C.ab_place)(unsafe.Pointer(&p)) }
func reportOf(t C.ab_timed) loops.Report           { return *(*loops.Report)(unsafe.Pointer(&t)) }

// A End is the source or the target of a timed copy, with the means to set and check its bytes outside the time.
type End struct {
	Place driver.Place
	// Host is its bytes, if they are in host memory. Otherwise they are reached through write and read.
	Host        []byte
	Write, Read func(offset uint64, data []byte) error
}

func DeviceEnd(env bench.Env, m *driver.Memory, size uint64) (End, error) {
	ops := driver.OpsOf(env.Device())
	b, err := mem.Allocate(env, m, size)
	return End{
		Place: m.Place(b),
		Write: func(offset uint64, data []byte) error { return queues.Upload(ops, m, b, offset, data) },
		Read:  func(offset uint64, data []byte) error { return m.Read(b, offset, data) },
	}, err
}

func PageableEnd(env bench.Env, size uint64) (End, error) {
	pages, err := mem.MapPages(env, int(size))
	return End{Place: driver.Pageable(pages), Host: pages}, err
}

func PinnedEnd(env bench.Env, size uint64) (End, error) {
	ops := driver.OpsOf(env.Device())
	place, err := ops.AllocPinned(size)
	if err != nil {
		return End{}, err
	}
	env.Cleanup(func() error { return ops.FreePinned(place) })
	return End{Place: place, Host: unsafe.Slice((*byte)(place.Buffer.Host), size)}, nil
}

// A Lane is a copy that has a stream to itself.
type Lane struct {
	To, From driver.Place
	Size     uint64
}

// Overlapping returns a loop in which one operation makes all the copies at once. It checks no bytes.
func Overlapping(env bench.Env, copies []Lane) (bench.Loop, error) {
	ops := driver.OpsOf(env.Device())
	streams, err := queues.New(env, ops, len(copies))
	if err = cmp.Or(ops.Need(driver.Copies), err); err != nil {
		return nil, err
	}
	lanes := make([]C.lane, len(copies))
	for i, c := range copies {
		lanes[i] = C.lane{streams[i].Handle, cPlace(c.To), cPlace(c.From), C.size_t(c.Size)}
	}
	return func(n int) (bench.Batch, error) {
		return loops.Batch(ops, n, reportOf(C.time_copies(cTable(ops), &lanes[0], C.size_t(len(lanes)), C.int64_t(n))))
	}, nil
}
