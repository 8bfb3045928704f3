//go:build linux && cgo

package bench

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/harness"
)

const (
	kib = 1 << 10
	mib = 1 << 20

	pointerSize = uint64(unsafe.Sizeof(uintptr(0)))
	cacheLine   = 64
)

// sizeName writes a size exactly, in the largest unit that divides it.
func sizeName(bytes uint64) string {
	switch {
	case bytes == 0 || bytes%kib != 0:
		return fmt.Sprintf("%dB", bytes)
	case bytes%mib != 0:
		return fmt.Sprintf("%dKiB", bytes/kib)
	}
	return fmt.Sprintf("%dMiB", bytes/mib)
}

// roundUp returns the next multiple of unit, which need not be a power of two.
func roundUp(size, unit uint64) (uint64, error) {
	padding := (unit - size%unit) % unit
	if size > math.MaxUint64-padding {
		return 0, fmt.Errorf("rounding %d bytes up to a multiple of %d overflows", size, unit)
	}
	return size + padding, nil
}

// legalRequest adjusts a request to what every allocator must accept: aligned_alloc wants a
// size that is a multiple of the alignment, and posix_memalign no alignment below a pointer's.
func legalRequest(size, align uint64) (legalSize, legalAlign uint64, err error) {
	if align&(align-1) != 0 {
		return 0, 0, fmt.Errorf("alignment %d is no power of two", align)
	}
	legalAlign = max(align, pointerSize)
	legalSize, err = roundUp(size, legalAlign)
	return legalSize, legalAlign, err
}

// onHost reports whether the plan is for the host backend, which also runs the cases that need no driver.
func (p Plan) onHost() bool { return p.Device.Backend == "host" }

// fits returns an unsupported error if count buffers are more than the memory allows,
// or take more than a quarter of what is free, since other jobs may share the device.
func (p Plan) fits(m driver.MemoryInfo, count int, size uint64) error {
	taken, err := roundUp(max(size, m.MinAlign), max(m.Granule, 1))
	switch total := uint64(count) * taken; {
	case err != nil:
		return driver.Unsupported(err.Error())
	case m.MaxSize != 0 && size > m.MaxSize:
		return driver.Unsupported(fmt.Sprintf("a buffer of %s memory holds at most %s", m.Name, sizeName(m.MaxSize)))
	case m.MaxCount != 0 && count > m.MaxCount:
		return driver.Unsupported(fmt.Sprintf("%s memory allows at most %d buffers", m.Name, m.MaxCount))
	case total > p.Device.FreeMemory/4:
		return notNow(fmt.Sprintf("%s is over a quarter of the device's free memory", sizeName(total)))
	}
	return nil
}

// notNow refuses a point because of the machine's state during this run. A comparison does not blame the driver for it.
func notNow(reason string) error { return driver.Unsupported(harness.NotNow(reason)) }

// register adds one of this package's cases, at version 1. A case that says more about itself calls Register.
func register(name, summary string, points func(Plan) []Point) {
	Register(Case{Case: record.Case{Name: name, Version: 1}, Summary: summary, Points: points})
}

// unlessOffline leaves out a case that launches kernels when the plan is for an offline compiler.
func unlessOffline(points func(Plan) []Point) func(Plan) []Point {
	return func(plan Plan) []Point {
		if plan.Target != "" {
			return nil
		}
		return points(plan)
	}
}

// shared marks all of a case's points as Shared.
func shared(points func(Plan) []Point) func(Plan) []Point {
	return func(plan Plan) []Point {
		all := points(plan)
		for i := range all {
			all[i].Shared = true
		}
		return all
	}
}

// kindPoints lists a case's points for one kind of memory.
type kindPoints func(Plan, driver.MemoryInfo) []Point

// benchmarksOn measures the first kind of memory that has the capability, or every such kind in a full plan.
func benchmarksOn(capability driver.Capability, points kindPoints) func(Plan) []Point {
	return func(plan Plan) []Point { return plan.eachKind(capability, plan.Full, absentBenchmark, points) }
}

// checksOn checks every kind of memory that has the capability.
func checksOn(capability driver.Capability, points kindPoints) func(Plan) []Point {
	return func(plan Plan) []Point { return plan.eachKind(capability, true, absentCheck, points) }
}

// onKindsWith repeats one point on the kinds of memory that benchmarksOn would choose.
func (p Plan) onKindsWith(capability driver.Capability, point Point) []Point {
	return p.eachKind(capability, p.Full, point, func(Plan, driver.MemoryInfo) []Point { return []Point{point} })
}

// eachKind gathers the points for the first kind of memory that has the capability, or for all
// such kinds. If the device has none, it returns the point absent, marked as unsupported.
func (p Plan) eachKind(capability driver.Capability, all bool, absent Point, points kindPoints) []Point {
	if p.Target != "" {
		return nil
	}
	var gathered []Point
	why := ""
	for _, m := range p.Device.Memories {
		if !slices.Contains(m.Has, capability) {
			why = cmp.Or(why, m.WhyNot[capability])
			continue
		}
		for _, point := range points(p, m) {
			point.Memory = m.Name
			gathered = append(gathered, point)
		}
		if !all {
			break
		}
	}
	if gathered == nil {
		absent.Unsupported = driver.Unsupported(cmp.Or(why, fmt.Sprintf("no kind of memory has %s", capability)))
		return []Point{absent}
	}
	return gathered
}

// These points stand for a benchmark and a check that the device cannot run.
var (
	absentBenchmark = Point{}
	absentCheck     = Point{Check: func(Env) (record.Finding, error) { return record.Finding{}, errors.ErrUnsupported }}
)

// allocate returns a buffer that is freed when the point ends.
func allocate(env Env, m *driver.Memory, size uint64) (*driver.Buffer, error) {
	buffer, err := m.Alloc(size, 0)
	if err == nil {
		env.Cleanup(func() error { return m.Free(buffer) })
	}
	return buffer, err
}

// mapPages returns fresh pages that last until the point ends.
func mapPages(env Env, size int) ([]byte, error) {
	pages, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS|unix.MAP_POPULATE)
	if err != nil {
		return nil, fmt.Errorf("map %s: %w", sizeName(uint64(size)), err)
	}
	env.Cleanup(func() error { return unix.Munmap(pages) })
	return pages, nil
}
