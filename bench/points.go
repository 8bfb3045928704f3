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

// onHost reports whether the plan is for the backend that runs what needs no driver.
func (p Plan) onHost() bool { return p.Device.Backend == "host" }

// fits returns an unsupported error if count buffers are more than the memory allows or is polite to take.
func (p Plan) fits(m driver.MemoryInfo, count int, size uint64) error {
	switch total := uint64(count) * max(size, m.MinAlign); {
	case m.MaxSize != 0 && size > m.MaxSize:
		return driver.Unsupported(fmt.Sprintf("a buffer of %s memory holds at most %s", m.Name, sizeName(m.MaxSize)))
	case m.MaxCount != 0 && count > m.MaxCount:
		return driver.Unsupported(fmt.Sprintf("%s memory allows at most %d buffers", m.Name, m.MaxCount))
	case total > p.Device.FreeMemory/4:
		return driver.Unsupported(fmt.Sprintf("%s is over a quarter of the device's free memory", sizeName(total)))
	}
	return nil
}

// eachKind gathers the points for each kind of memory that has the capability, or for the
// first alone. A device with no such kind gets one point, absent, that says so.
func (p Plan) eachKind(capability driver.Capability, all bool, absent Point, points func(driver.MemoryInfo) []Point) []Point {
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
		for _, point := range points(m) {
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

// Stand-ins for eachKind, by the kind of point that is absent.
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
