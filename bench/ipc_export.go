//go:build linux && cgo

package bench

/*
#include "timing.h"

// Gives back the handle that it is passed and exports anew, n times.
AB_LOOP ab_timed time_export(const ab_ops *ops, ab_buffer *buffer, ab_handle *handle, int64_t n) {
	int64_t start = ab_now();
	for (; n > 0; n--) {
		if (ops->release_handle)
			AB_TRY("release handle", ops->release_handle(ops->context, handle));
		AB_TRY("export", ops->export_handle(ops->context, buffer, 0, handle));
	}
	return (ab_timed){.ns = ab_now() - start};
}
*/
import "C"

import (
	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/report/record"
)

func init() {
	Register(Case{
		Case:    record.Case{Name: "IPC/export", Version: 1},
		Summary: "get a handle to a buffer and give it back; a second process checks the handle",
		Points: func(plan Plan) []Point {
			return plan.eachKind(driver.Exportable, plan.Full, absentBenchmark, func(m driver.MemoryInfo) []Point {
				return sizedIPCPoints(plan, m, "", exportLoop)
			})
		},
	})
}

func exportLoop(env Env, size uint64) (Loop, error) {
	s, peer, err := shareWithPeer(env, size)
	return func(n int) (Batch, error) {
		batch, err := batchOf(s.memory, n, C.time_export(cOps(s.memory), cBuffer(s.buffer), cHandle(s.handle), C.int64_t(n)))
		if err == nil {
			_, err = s.openIn(peer, 1)
		}
		return batch, err
	}, err
}
