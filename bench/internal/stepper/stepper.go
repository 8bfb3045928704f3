//go:build linux && cgo

// Package stepper launches the small kernel catalog.Step, and checks that it ran.
package stepper

/*
#cgo CFLAGS: -O2 -Wall -Wextra -Wno-unused-parameter -I${SRCDIR}/../.. -I${SRCDIR}/../../../backends/driver -I${SRCDIR}/../../../kernels/src
#include "steps.h"
*/
import "C"

import (
	"encoding/binary"
	"fmt"
	"slices"
	"unsafe"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/dispatch"
	"github.com/accelbench/accelbench/bench/internal/mem"
	"github.com/accelbench/accelbench/bench/internal/queues"
	_ "github.com/accelbench/accelbench/kernels" // which embeds steps.h
	"github.com/accelbench/accelbench/kernels/catalog"
)

// A chain's kernels have several groups, so that each depends on the one before across groups.
const ChainGroups = 4

// CountArgs makes catalog.Step compute for that many iterations in one work-item, and add one more than that to word 0.
func CountArgs(iterations uint32) [4]uint32 { return [4]uint32{C.STEP_COUNT, iterations} }

// ChainArgs returns the arguments of a chain of dependent launches. The length is even, so that a chain can follow itself.
func ChainArgs(length int) [][4]uint32 {
	args := make([][4]uint32, length)
	for i := range args {
		args[i] = [4]uint32{C.STEP_MIX, uint32(i)}
	}
	return args
}

// A Stepper is catalog.Step bound to a buffer, with a stream to launch it on.
type Stepper struct {
	Ops    driver.DeviceOps
	Memory *driver.Memory
	Buffer *driver.Buffer
	Bound  unsafe.Pointer
	Stream driver.Stream
	// Want is what the buffer should hold.
	Want []uint32
}

// New uses the point's kind of memory if it has one, and otherwise the device's first.
func New(env bench.Env, groups uint32, needs ...driver.Group) (s *Stepper, err error) {
	s = &Stepper{Ops: driver.OpsOf(env.Device()), Memory: env.Memory(), Want: make([]uint32, 2*ChainGroups*catalog.Step.GroupSize)}
	if err := s.Ops.Need(append(needs, driver.Launches)...); err != nil {
		return nil, err
	}
	if s.Memory == nil {
		if s.Memory, err = mem.First(env.Device()); err != nil {
			return nil, err
		}
	}
	kernel, err := env.Kernel(catalog.Step)
	if err != nil {
		return nil, err
	}
	if s.Buffer, err = mem.Allocate(env, s.Memory, uint64(4*len(s.Want))); err != nil {
		return nil, err
	}
	// Some drivers generate code at the first launch, and only this path says why that failed.
	if err := CountOnce(kernel, s.Memory, s.Buffer, 0); err != nil {
		return nil, err
	}
	if err := queues.Upload(s.Ops, s.Memory, s.Buffer, 0, make([]byte, s.Buffer.Size)); err != nil {
		return nil, err
	}
	if s.Bound, err = s.Ops.Bind(kernel, s.Memory, s.Buffer, groups); err != nil {
		return nil, err
	}
	streams, err := queues.New(env, s.Ops, 1)
	if err != nil {
		return nil, err
	}
	s.Stream = streams[0]
	return s, nil
}

// CountOnce launches catalog.Step to compute for some iterations, waits, and checks that it ran.
func CountOnce(kernel driver.Kernel, m *driver.Memory, b *driver.Buffer, iterations uint32) error {
	words := make([]byte, 8)
	if err := m.Write(b, 0, words); err != nil {
		return err
	}
	if err := dispatch.LaunchAndWait(kernel, m, b, 1, CountArgs(iterations)); err != nil {
		return err
	}
	if err := m.Read(b, 0, words); err != nil {
		return err
	}
	// Some drivers leave a long loop early, so any count shows that the kernel ran.
	if count := binary.LittleEndian.Uint32(words); count == 0 || count > iterations+1 {
		return bench.Wrong(fmt.Sprintf("a kernel that should have counted to %d left %d", iterations+1, count))
	}
	return nil
}

// Counted returns a check that launches more kernels have each counted once.
func (s *Stepper) Counted(launches int) func() error {
	return func() error {
		s.Want[0] += uint32(launches)
		return s.verify(fmt.Sprintf("%d launches did not each run once", launches))
	}
}

// Seed gives every word a value of its own, for chains.
func (s *Stepper) Seed() error {
	for i := range s.Want {
		s.Want[i] = uint32(i+1) * C.STEP_FACTOR
	}
	data, _ := binary.Append(nil, binary.LittleEndian, s.Want) // A slice of words always encodes.
	return queues.Upload(s.Ops, s.Memory, s.Buffer, 0, data)
}

// Chained returns a check that the chain has run that many times more.
func (s *Stepper) Chained(args [][4]uint32, times int, otherwise string) func() error {
	return func() error {
		items := uint32(len(s.Want) / 2)
		for range times {
			for _, a := range args {
				from := a[1] & 1 * items
				for id := range items {
					s.Want[items-from+id] = s.Want[from+(id+C.STEP_STRIDE)%items]*C.STEP_FACTOR + a[1]
				}
			}
		}
		return s.verify(otherwise)
	}
}

func (s *Stepper) verify(otherwise string) error {
	got := make([]uint32, len(s.Want))
	if err := s.Memory.Read(s.Buffer, 0, unsafe.Slice((*byte)(unsafe.Pointer(&got[0])), 4*len(got))); err != nil {
		return err
	}
	if !slices.Equal(got, s.Want) {
		return bench.Wrong(otherwise)
	}
	return nil
}
