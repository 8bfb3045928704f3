//go:build linux && cgo

package bench

// #include "steps.h"
import "C"

import (
	"encoding/binary"
	"fmt"
	"slices"
	"unsafe"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/kernels/catalog"
)

// A chain's kernels have several groups, so that each depends on the one before across groups.
const chainGroups = 4

// countArgs makes catalog.Step compute for that many iterations in one work-item, and add one more than that to word 0.
func countArgs(iterations uint32) [4]uint32 { return [4]uint32{C.STEP_COUNT, iterations} }

// chainArgs returns the arguments of a chain of dependent launches. The length is even, so that a chain can follow itself.
func chainArgs(length int) [][4]uint32 {
	args := make([][4]uint32, length)
	for i := range args {
		args[i] = [4]uint32{C.STEP_MIX, uint32(i)}
	}
	return args
}

// A stepper is catalog.Step bound to a buffer, with a stream to launch it on.
type stepper struct {
	ops    driver.DeviceOps
	memory *driver.Memory
	buffer *driver.Buffer
	bound  unsafe.Pointer
	stream driver.Stream
	// want is what the buffer should hold.
	want []uint32
}

// newStepper uses the point's kind of memory if it has one, and otherwise the device's first.
func newStepper(env Env, groups uint32, needs ...driver.Group) (s *stepper, err error) {
	s = &stepper{ops: driver.OpsOf(env.Device()), memory: env.Memory(), want: make([]uint32, 2*chainGroups*catalog.Step.GroupSize)}
	if err := s.ops.Need(append(needs, driver.Launches)...); err != nil {
		return nil, err
	}
	if s.memory == nil {
		if s.memory, err = firstMemory(env.Device()); err != nil {
			return nil, err
		}
	}
	kernel, err := env.Kernel(catalog.Step)
	if err != nil {
		return nil, err
	}
	if s.buffer, err = allocate(env, s.memory, uint64(4*len(s.want))); err != nil {
		return nil, err
	}
	// Some drivers generate code at the first launch, and only this path says why that failed.
	if err := countOnce(kernel, s.memory, s.buffer, 0); err != nil {
		return nil, err
	}
	if err := upload(s.ops, s.memory, s.buffer, 0, make([]byte, s.buffer.Size)); err != nil {
		return nil, err
	}
	if s.bound, err = s.ops.Bind(kernel, s.memory, s.buffer, groups); err != nil {
		return nil, err
	}
	streams, err := newStreams(env, s.ops, 1)
	if err != nil {
		return nil, err
	}
	s.stream = streams[0]
	return s, nil
}

// countOnce launches catalog.Step to compute for some iterations, waits, and checks that it ran.
func countOnce(kernel driver.Kernel, m *driver.Memory, b *driver.Buffer, iterations uint32) error {
	words := make([]byte, 8)
	if err := m.Write(b, 0, words); err != nil {
		return err
	}
	if err := launchAndWait(kernel, m, b, 1, countArgs(iterations)); err != nil {
		return err
	}
	if err := m.Read(b, 0, words); err != nil {
		return err
	}
	// Some drivers leave a long loop early, so any count shows that the kernel ran.
	if count := binary.LittleEndian.Uint32(words); count == 0 || count > iterations+1 {
		return wrong(fmt.Sprintf("a kernel that should have counted to %d left %d", iterations+1, count))
	}
	return nil
}

// counted returns a check that launches more kernels have each counted once.
func (s *stepper) counted(launches int) func() error {
	return func() error {
		s.want[0] += uint32(launches)
		return s.verify(fmt.Sprintf("%d launches did not each run once", launches))
	}
}

// seed gives every word a value of its own, for chains.
func (s *stepper) seed() error {
	for i := range s.want {
		s.want[i] = uint32(i+1) * C.STEP_FACTOR
	}
	data, _ := binary.Append(nil, binary.LittleEndian, s.want) // A slice of words always encodes.
	return upload(s.ops, s.memory, s.buffer, 0, data)
}

// chained returns a check that the chain has run that many times more.
func (s *stepper) chained(args [][4]uint32, times int, otherwise string) func() error {
	return func() error {
		items := uint32(len(s.want) / 2)
		for range times {
			for _, a := range args {
				from := a[1] & 1 * items
				for id := range items {
					s.want[items-from+id] = s.want[from+(id+C.STEP_STRIDE)%items]*C.STEP_FACTOR + a[1]
				}
			}
		}
		return s.verify(otherwise)
	}
}

func (s *stepper) verify(otherwise string) error {
	got := make([]uint32, len(s.want))
	if err := s.memory.Read(s.buffer, 0, unsafe.Slice((*byte)(unsafe.Pointer(&got[0])), 4*len(got))); err != nil {
		return err
	}
	if !slices.Equal(got, s.want) {
		return wrong(otherwise)
	}
	return nil
}
