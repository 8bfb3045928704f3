//go:build linux && cgo

// Package persistent keeps a kernel running while the host works beside it.
package persistent

/*
#cgo CFLAGS: -O2 -Wall -Wextra -Wno-unused-parameter -I${SRCDIR}/../.. -I${SRCDIR}/../../../backends/driver -I${SRCDIR}/../../../kernels/src
#include "await.h"
*/
import "C"

import (
	"errors"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/mem"
	"github.com/accelbench/accelbench/kernels"
)

const (
	// startLimit allows for a driver that compiles at the first launch.
	startLimit = 30 * time.Second
	// overlapLimit is how long a batch waits for host and device to run at the same time.
	overlapLimit = 10 * time.Second
)

var errNoOverlap = errors.New("host and device never ran at the same time; the machine may be overloaded")

// A Kernel keeps running while the host works beside it. The two share a buffer that is laid out as in handshake.h.
type Kernel struct {
	Memory *driver.Memory
	Buffer *driver.Buffer
	kernel driver.Kernel
	Words  []uint32
	// spins limits the iterations of the kernel's loop, since kernels have no portable clock.
	spins uint32
	// Software is set when the kernel runs on the host's CPUs.
	Software bool
}

// New builds the program, and allocates the control words and dataWords more.
func New(env bench.Env, memory *driver.Memory, program *kernels.Program, dataWords int) (*Kernel, error) {
	kernel, err := env.Kernel(program)
	if err != nil {
		return nil, err
	}
	const wordSize, page = 4, 4096
	size, _ := mem.RoundUp(uint64(C.HANDSHAKE_DATA+dataWords)*wordSize, page)
	buffer, err := mem.Allocate(env, memory, size)
	if err != nil {
		return nil, err
	}
	// An iteration takes about a nanosecond in a cache and a microsecond across a bus. Either
	// way the kernel ends within about a second, before any display watchdog would end it.
	spins, software := uint32(1<<19), env.Device().Info().Software
	if software {
		spins = 1 << 26
	}
	return &Kernel{memory, buffer, kernel, unsafe.Slice((*uint32)(buffer.Host), C.HANDSHAKE_DATA+dataWords), spins, software}, nil
}

// Reset clears the data words, which still hold what the last launch left.
func (k *Kernel) Reset() { clear(k.Words[C.HANDSHAKE_DATA:]) }

// RunBeside launches the kernel with spins as its first argument, calls host once the kernel has started, and
// then stops the kernel. Some drivers end long loops silently, so host must watch HANDSHAKE_ENDED
// and count only the work that it did before that was set. The caller launches again for the rest.
func (k *Kernel) RunBeside(a1, a2, a3 uint32, host func(words unsafe.Pointer)) error {
	clear(k.Words[:C.HANDSHAKE_DATA])
	if err := k.kernel.Launch(k.Memory, k.Buffer, 1, [4]uint32{k.spins, a1, a2, a3}); err != nil {
		return err
	}
	started := bool(C.ab_await(k.Buffer.Host, C.HANDSHAKE_STARTED, 1, C.int64_t(DeadlineIn(startLimit))))
	if started {
		host(k.Buffer.Host)
	}
	atomic.StoreUint32(&k.Words[C.HANDSHAKE_ABORT], 1)
	if err := k.kernel.Wait(); err != nil {
		return err
	}
	if !started || k.Words[C.HANDSHAKE_ENDED] == 0 {
		return bench.Wrong("the driver reported success, but the host did not see the kernel run")
	}
	return nil
}

// DeadlineIn returns a time on ab_now's clock.
func DeadlineIn(d time.Duration) int64 { return int64(C.ab_now()) + int64(d) }

// RepeatUntil calls launch, which returns how many operations it has measured so far, until there are n.
// On a busy machine it settles for fewer, so that a batch always ends.
func RepeatUntil(n int, launch func(deadline int64) (done int, err error)) error {
	const base, perOp = 50 * time.Millisecond, 5 * time.Microsecond
	start, enough := time.Now(), base+time.Duration(n)*perOp
	for {
		done, err := launch(DeadlineIn(enough))
		switch took := time.Since(start); {
		case err != nil || done >= n || done > 0 && took > enough:
			return err
		case took > overlapLimit+startLimit:
			return errNoOverlap
		}
	}
}
