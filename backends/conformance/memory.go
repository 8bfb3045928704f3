//go:build linux && cgo

package conformance

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/accelbench/accelbench/backends/driver"
)

// oddSize spans pages and is a multiple of nothing that a driver rounds to.
const oddSize = 12345

// checkMemory checks one kind of memory, and returns it if it works well enough to run kernels on.
func (s *suite) checkMemory(info driver.MemoryInfo) *driver.Memory {
	where := "memory " + info.Name
	m, err := s.Device.Memory(info.Name)
	if !s.record(where, err) || !s.record(where, checkTable(m)) {
		return nil
	}
	s.expect(m.Name == info.Name && slices.Equal(m.Has, info.Has), where, "Memory and Info describe it differently")
	usable := s.record(where, errors.Join(checkAllocation(m, 1, 0), checkAllocation(m, oddSize, 0), checkSeparation(m)))
	for _, align := range []uint64{8, 64, 4096, 2 << 20} {
		if m.MaxAlign == 0 || align <= m.MaxAlign {
			s.record(where, checkAllocation(m, max(align, 4096), align))
		}
	}
	// A GPU is never asked for more than is free, which can hang it. A sanitizer aborts where the C library would refuse.
	if s.info.Software && !s.Sanitized {
		_, err = m.Alloc(1<<62, 0)
		s.expect(err != nil, where, "4 EiB were allocated")
	}
	if !usable {
		return nil
	}
	if has(m, driver.Queryable) {
		s.record(where, checkQuery(m))
	}
	if has(m, driver.Pinnable) {
		s.record(where, checkPin(m))
	}
	if has(m, driver.Exportable) {
		s.record(where, checkIdentity(m))
		s.record(where, s.checkOpen(m, 0, false))
	}
	if has(m, driver.NeighborOpens) {
		s.record(where+" on a second GPU", s.checkOpen(m, 0, true))
	}
	if has(m, driver.Identified) {
		ops := driver.OpsOf(s.Device)
		s.record(where, errors.Join(ops.Need(driver.BufferIDs), ops.Need(driver.AddressRanges)))
	}
	if has(m, driver.InteriorExport) {
		s.record(where, s.checkOpen(m, 4096+256, false))
	}
	if has(m, driver.UniqueHandles) || has(m, driver.OpenAfterFree) {
		s.record(where, s.checkFreed(m))
	}
	return m
}

// withBuffer allocates a buffer, passes it to use, and frees it.
func withBuffer(m *driver.Memory, size, align uint64, use func(*driver.Buffer) error) error {
	b, err := m.Alloc(size, align)
	if err != nil {
		return fmt.Errorf("%d bytes aligned to %d: %w", size, align, err)
	}
	return errors.Join(use(b), m.Free(b))
}

func randomBytes(seed byte, size uint64) []byte {
	data := make([]byte, size)
	rand.NewChaCha8([32]byte{seed}).Read(data)
	return data
}

// checkContents fails unless the buffer has want at offset. It reads by a copy, and also directly if it can.
func checkContents(m *driver.Memory, b *driver.Buffer, offset uint64, want []byte, otherwise string) error {
	got := make([]byte, len(want))
	if err := m.Read(b, offset, got); err != nil {
		return err
	}
	if !bytes.Equal(got, want) || has(m, driver.HostVisible) && !bytes.Equal(unsafe.Slice((*byte)(unsafe.Add(b.Host, offset)), len(want)), want) {
		return errors.New(otherwise)
	}
	return nil
}

func checkAllocation(m *driver.Memory, size, align uint64) error {
	return withBuffer(m, size, align, func(b *driver.Buffer) error {
		promised := align
		if align == 0 {
			promised = max(m.MinAlign, 1)
		}
		switch {
		case b.Size != size:
			return fmt.Errorf("a buffer of %d bytes has Size %d", size, b.Size)
		case has(m, driver.HostVisible) && b.Host == nil, has(m, driver.Addressed) && b.Address == 0:
			return errors.New("a buffer lacks the pointer or address that is advertised")
		case b.Address%promised != 0:
			return fmt.Errorf("misaligned: %#x is no multiple of %d", b.Address, promised)
		}
		data, middle := randomBytes(1, size), size/3
		if err := errors.Join(touch(m, b), m.Write(b, 0, data)); err != nil {
			return err
		}
		copy(data[middle:], randomBytes(2, middle))
		return errors.Join(
			m.Write(b, middle, data[middle:2*middle]),
			checkContents(m, b, 0, data, "what was written is not read back"),
			checkContents(m, b, middle, data[middle:], "a read at an offset gives other bytes"))
	})
}

func checkSeparation(m *driver.Memory) error {
	return withBuffer(m, oddSize, 0, func(first *driver.Buffer) error {
		return withBuffer(m, oddSize, 0, func(second *driver.Buffer) error {
			return errors.Join(m.Write(first, 0, randomBytes(1, oddSize)), m.Write(second, 0, randomBytes(2, oddSize)),
				checkContents(m, first, 0, randomBytes(1, oddSize), "two live buffers overlap"))
		})
	})
}

// withPages passes to use some pages that no driver allocated.
func withPages(use func(pages []byte) error) error {
	pages, err := unix.Mmap(-1, 0, 2*os.Getpagesize(), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return err
	}
	return errors.Join(use(pages), unix.Munmap(pages))
}

func checkQuery(m *driver.Memory) error {
	answers := func(what string, address uint64, want bool) error {
		known, err := m.Query(address)
		if err == nil && known != want {
			return fmt.Errorf("a query of %s answers %t", what, known)
		}
		return err
	}
	return errors.Join(
		withBuffer(m, oddSize, 0, func(b *driver.Buffer) error {
			return errors.Join(answers("a buffer's start", b.Address, true), answers("a buffer's last byte", b.Address+oddSize-1, true))
		}),
		withPages(func(pages []byte) error {
			return answers("foreign memory", uint64(uintptr(unsafe.Pointer(&pages[0]))), false)
		}))
}

func checkPin(m *driver.Memory) error {
	return withPages(func(pages []byte) error {
		data := randomBytes(3, uint64(len(pages)))
		copy(pages, data)
		for range 2 { // an unpinned range can be pinned again
			pinned, err := m.Pin(unsafe.Pointer(&pages[0]), uint64(len(pages)))
			if err != nil {
				return err
			}
			if err := m.Unpin(pinned); err != nil {
				return err
			}
			if pinned.Size != uint64(len(pages)) || !bytes.Equal(pages, data) {
				return errors.New("pinning changed the range's size or bytes")
			}
		}
		return nil
	})
}
