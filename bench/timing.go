//go:build linux && cgo

package bench

/*
#cgo CFLAGS: -O2 -Wall -Wextra -Wno-unused-parameter -I${SRCDIR}/../backends/driver
#include "timing.h"
*/
import "C"

import (
	_ "embed"
	"time"
)

// Go's build cache does not see a header in another package's folder, so the families learn of an edit through these.
var (
	//go:embed timing.h
	_ string
	//go:embed await.h
	_ string
)

// TimeCall returns how long work took. It is the timed region of every benchmark
// that is timed from Go, as AB_TIME in timing.h is for those in C. It is for accelbench's own cases, and is no promise.
func TimeCall(work func() error) (time.Duration, error) {
	C.ab_mark(1)
	defer C.ab_mark(0)
	start := time.Now()
	err := work()
	return time.Since(start), err
}
