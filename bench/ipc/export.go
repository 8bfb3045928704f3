//go:build linux && cgo

package ipc

/*
#include "timing.h"

// Releases the handle and exports the buffer again, n times.
AB_LOOP ab_timed time_export(const ab_ops *ops, ab_buffer *buffer, ab_handle *handle, int64_t n) {
	return AB_TIME(0, for (; n > 0; n--) {
		if (ops->release_handle)
			AB_TRY("release handle", ops->release_handle(ops->context, handle));
		AB_TRY("export", ops->export_handle(ops->context, buffer, 0, handle));
	});
}

AB_LOOP ab_timed time_first_export(const ab_ops *ops, ab_buffer *buffer, ab_handle *handle) {
	return AB_TIME(0, AB_TRY("export", ops->export_handle(ops->context, buffer, 0, handle)));
}
*/
import "C"

import (
	"cmp"
	"time"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/family"
	"github.com/accelbench/accelbench/bench/internal/loops"
)

func init() {
	family.RegisterCore("IPC/export", "getting a handle to share memory", "get a handle to a buffer, for the first time and again; a second process checks the handle", exportPoints)
}

func exportPoints(plan bench.Plan) []bench.Point {
	return append(
		sizedIPCPoints(plan, true, "", exportLoop),
		supportedOnly(sizedIPCPoints(plan, false, "export=first/", firstExportLoop))...)
}

func exportLoop(env bench.Env, size uint64) (bench.Loop, error) {
	s, peer, err := shareWithPeer(env, size)
	return func(n int) (bench.Batch, error) {
		batch, err := loops.Batch(s.memory, n, reportOf(C.time_export(cOps(s.memory), cBuffer(s.buffer), cHandle(s.handle), C.int64_t(n))))
		if err == nil {
			_, err = s.openIn(peer, 1)
		}
		return batch, err
	}, err
}

// firstExportLoop exports a new buffer each time, and times only that. The peer verifies the last of each batch.
func firstExportLoop(env bench.Env, size uint64) (bench.Loop, error) {
	m := env.Memory()
	last := new(sharedBuffer)
	env.Cleanup(func() error { return last.free() })
	return loops.RepeatedRuns(func() (time.Duration, error) {
		if err := last.free(); err != nil {
			return 0, err
		}
		var batch bench.Batch
		s, err := shareBy(m, size, func(b *driver.Buffer) (h *driver.Handle, err error) {
			h = new(driver.Handle)
			batch, err = loops.Batch(m, 1, reportOf(C.time_first_export(cOps(m), cBuffer(b), cHandle(h))))
			return h, err
		})
		last = cmp.Or(s, last)
		return batch.Elapsed, err
	}, func() error {
		peer, err := soundPeer(env, last.checkIn)
		if err != nil {
			return err
		}
		return cmp.Or(peer.Close(), last.free())
	}), nil
}
