//go:build linux && cgo

package conformance

import (
	"errors"
	"fmt"
	"math/bits"
	"time"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/kernels/catalog"
)

// groupsTest passes a value to each work-item's neighbour through local memory, and uses vectors and built-ins.
func groupsTest() launchTest {
	const size = items / groups
	var before, after []uint32
	for id := range uint32(items) {
		group, neighbour := id/size, id-id%size+(id+1)%size
		before = append(before, 7*id, 1, 2, 3)
		after = append(after, 7*neighbour, 2+group+size*(size-1)/2, uint32(8+bits.OnesCount32(id)), uint32(24+bits.LeadingZeros32(id)))
	}
	return launchTest{program: catalog.Conformance.Groups, before: encode(before), after: encode(after)}
}

// checkProfiler takes a build of the plain program, which must also run when it is timed.
func (s *suite) checkProfiler(k driver.Kernel, m *driver.Memory) {
	profiler, ok := k.(driver.Profiler)
	if !ok {
		return
	}
	if code, err := profiler.Code(); !errors.Is(err, errors.ErrUnsupported) && s.record("kernel's code", err) {
		valid := code.Bytes != 0 && code.Registers != 0 && min(code.Bytes, code.Registers, code.SpillBytes) >= driver.Untold
		s.expect(valid, "kernel's code", fmt.Sprintf("%+v is not possible", code))
	}
	plain := plainTest()
	s.record("device's timer", withBuffer(m, uint64(len(plain.before)), 0, func(b *driver.Buffer) error {
		if err := m.Write(b, 0, plain.before); err != nil {
			return err
		}
		start := time.Now()
		onDevice, err := profiler.Time(m, b, groups, arguments)
		// The slack is for a coarse timer.
		switch onHost := time.Since(start); {
		case errors.Is(err, errors.ErrUnsupported):
			return nil
		case err != nil:
			return err
		case onDevice < 0 || onDevice > 2*onHost+10*time.Millisecond:
			return fmt.Errorf("it gave %v for a launch that took %v", onDevice, onHost)
		}
		return checkContents(m, b, 0, plain.after, "a timed launch's output is wrong")
	}))
}
