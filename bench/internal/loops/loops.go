//go:build linux && cgo

// Package loops turns what timed loops report into batches.
package loops

/*
#cgo CFLAGS: -O2 -Wall -Wextra -Wno-unused-parameter -I${SRCDIR}/../.. -I${SRCDIR}/../../../backends/driver -I${SRCDIR}/../../../kernels/src
#include "timing.h"
*/
import "C"

import (
	"fmt"
	"time"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench"
)

// A Report is what a C loop returns. C types differ between packages, so each caller converts its own ab_timed.
type Report C.ab_timed

// An explainer is the Go side of a table of operations.
type explainer interface {
	Err(operation string, status int64) error
}

// Batch turns a C loop's report on n operations into a batch, or into the driver's error.
func Batch(m explainer, n int, t Report) (bench.Batch, error) {
	if t.status != 0 {
		return bench.Batch{}, m.Err(C.GoString(t.failed), int64(t.status))
	}
	return bench.Batch{Ops: n, Elapsed: time.Duration(t.ns)}, nil
}

// CheckedBatch is like Batch, but also requires that the loop observed want. The error calls that value what.
func CheckedBatch(m *driver.Memory, n int, t Report, what string, want uint64) (bench.Batch, error) {
	if t.status == 0 && uint64(t.observed) != want {
		return bench.Batch{}, bench.Wrong(fmt.Sprintf("%s was %d after %d operations, not %d", what, t.observed, n, want))
	}
	return Batch(m, n, t)
}

// VerifiedBatch is like Batch, for a loop that calls the device's table. It passes verify's error on, if the loop had none.
func VerifiedBatch(ops driver.DeviceOps, n int, t Report, verify func() error) (bench.Batch, error) {
	batch, err := Batch(ops, n, t)
	if err != nil {
		return bench.Batch{}, err
	}
	return batch, verify()
}

// RepeatedRuns returns a loop that adds up the times of n runs, and then verifies the last run.
func RepeatedRuns(run func() (time.Duration, error), verify func() error) bench.Loop {
	return func(n int) (bench.Batch, error) {
		batch := bench.Batch{Ops: n}
		for range n {
			elapsed, err := run()
			if err != nil {
				return bench.Batch{}, err
			}
			batch.Elapsed += elapsed
		}
		return batch, verify()
	}
}
