//go:build linux && cgo

package conformance

import (
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/kernels"
)

// These are the indices of the words in kernels/src/handshake.h.
const (
	started, ended, abort = 0, 32, 64
	data, line            = 128, 32
	spins                 = 1 << 31
)

type words [data + 2*line]atomic.Uint32

// A hostSide is the work that the host does while a kernel runs. It returns a function to call after
// the kernel has ended, which checks the result and reports whether host and device ran at the same time.
type hostSide func(w *words, running func() bool) (verify func() (overlapped bool, err error))

func pingPong(w *words, running func() bool) func() (bool, error) {
	const ping = 42
	w[data].Store(ping)
	for w[data+line].Load() != ping && running() {
	}
	answered := w[data+line].Load() == ping && w[ended].Load() == 0
	return func() (bool, error) { return answered, nil }
}

func contend(w *words, running func() bool) func() (bool, error) {
	var added, last, interruptions uint32
	for ; interruptions < 3 && running(); added++ {
		now := w[data].Add(1)
		if added > 0 && now != last+1 {
			interruptions++
		}
		last = now
	}
	return func() (bool, error) {
		if total, theirs := w[data].Load(), w[data+line].Load(); total != added+theirs {
			return false, fmt.Errorf("%d additions by the host and %d by the device came to %d", added, theirs, total)
		}
		return interruptions > 0, nil
	}
}

// checkRunning runs the host beside a kernel, on each kind of memory that advertises the capability.
func (s *suite) checkRunning(memories []*driver.Memory, c driver.Capability, p *kernels.Program, host hostSide) {
	var offering []*driver.Memory
	for _, m := range memories {
		if has(m, c) {
			offering = append(offering, m)
		}
	}
	if len(offering) == 0 {
		return
	}
	s.withKernel(p, driver.BuildOptions{}, func(k driver.Kernel) error {
		for _, m := range offering {
			s.record(fmt.Sprintf("memory %s: %s", m.Name, c), withBuffer(m, 4*uint64(len(words{})), 0, func(b *driver.Buffer) error {
				return s.overlap(k, m, b, host)
			}))
		}
		return nil
	})
}

// overlap repeats the launch until host and device have run at the same time, since some drivers end long loops early.
func (s *suite) overlap(k driver.Kernel, m *driver.Memory, b *driver.Buffer, host hostSide) error {
	w := (*words)(b.Host)
	deadline := time.Now().Add(s.timeout)
	running := func() bool { return w[ended].Load() == 0 && time.Now().Before(deadline) }
	for first := true; time.Now().Before(deadline); first = false {
		*w = words{}
		if err := k.Launch(m, b, 1, [4]uint32{spins, data, data + line}); err != nil {
			return err
		}
		for w[started].Load() == 0 && running() {
		}
		began := w[started].Load() != 0
		verify := host(w, running)
		w[abort].Store(1)
		if err := k.Wait(); err != nil {
			return err
		}
		if !began && first {
			return errors.New("the kernel was not seen to start before Wait")
		}
		if overlapped, err := verify(); overlapped || err != nil {
			return err
		}
	}
	return errors.New("the host never met the running kernel")
}
