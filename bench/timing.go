//go:build linux && cgo

package bench

/*
#cgo CFLAGS: -O2 -Wall -Wextra -Wno-unused-parameter -I${SRCDIR}/../backends/driver -I${SRCDIR}/../kernels/src
#include "timing.h"
*/
import "C"

import (
	"fmt"
	"time"
	"unsafe"

	"github.com/accelbench/accelbench/backends/driver"
)

func cOps(m *driver.Memory) *C.ab_ops       { return (*C.ab_ops)(m.Ops) }
func cBuffer(b *driver.Buffer) *C.ab_buffer { return (*C.ab_buffer)(unsafe.Pointer(b)) }
func cHandle(h *driver.Handle) *C.ab_handle { return (*C.ab_handle)(unsafe.Pointer(h)) }

// batchOf turns a C loop's report on n operations into a batch, or into the driver's error.
func batchOf(m *driver.Memory, n int, t C.ab_timed) (Batch, error) {
	if t.status != 0 {
		return Batch{}, m.Err(C.GoString(t.failed), int64(t.status))
	}
	return Batch{Ops: n, Elapsed: time.Duration(t.ns)}, nil
}

// checkedBatch also requires the loop's witness, which is described by what, to be want.
func checkedBatch(m *driver.Memory, n int, t C.ab_timed, what string, want uint64) (Batch, error) {
	if t.status == 0 && uint64(t.witness) != want {
		return Batch{}, wrong(fmt.Sprintf("%s was %d after %d operations, not %d", what, t.witness, n, want))
	}
	return batchOf(m, n, t)
}
