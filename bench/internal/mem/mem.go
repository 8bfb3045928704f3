//go:build linux && cgo

// Package mem names sizes, and allocates memory that lasts until a point ends.
package mem

import (
	"fmt"
	"math"

	"golang.org/x/sys/unix"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/report/record"
)

const (
	KiB = 1 << 10
	MiB = 1 << 20

	CacheLine = 64
)

// LaneMessage is a size that no number of lanes splits into whole pages.
const LaneMessage = 1148544

// SizeName writes a size exactly, in the largest unit that divides it.
func SizeName(bytes uint64) string { return record.SizeName(bytes) }

// RoundUp returns the next multiple of unit, which need not be a power of two.
func RoundUp(size, unit uint64) (uint64, error) {
	padding := (unit - size%unit) % unit
	if size > math.MaxUint64-padding {
		return 0, fmt.Errorf("rounding %d bytes up to a multiple of %d overflows", size, unit)
	}
	return size + padding, nil
}

// Allocate returns a buffer that is freed when the point ends.
func Allocate(env bench.Env, m *driver.Memory, size uint64) (*driver.Buffer, error) {
	buffer, err := m.Alloc(size, 0)
	if err == nil {
		env.Cleanup(func() error { return m.Free(buffer) })
	}
	return buffer, err
}

// MapPages returns fresh pages that last until the point ends.
func MapPages(env bench.Env, size int) ([]byte, error) {
	pages, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS|unix.MAP_POPULATE)
	if err != nil {
		return nil, fmt.Errorf("map %s: %w", SizeName(uint64(size)), err)
	}
	env.Cleanup(func() error { return unix.Munmap(pages) })
	return pages, nil
}

// First returns the kind of memory that programs use most.
func First(device driver.Device) (*driver.Memory, error) {
	memories := device.Info().Memories
	if len(memories) == 0 {
		return nil, driver.Unsupported("the device has no memory")
	}
	return device.Memory(memories[0].Name)
}
