//go:build linux && cgo

package conformance

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/accelbench/accelbench/backends/driver"
)

// withHandle exports a buffer, passes the handle to use, and releases it.
func withHandle(m *driver.Memory, b *driver.Buffer, offset uint64, use func(*driver.Handle) error) error {
	h, err := m.Export(b, offset)
	if err != nil {
		return err
	}
	return errors.Join(use(h), m.Release(h))
}

// withExported is like withHandle, but also allocates and frees the buffer.
func withExported(m *driver.Memory, offset uint64, use func(*driver.Buffer, *driver.Handle) error) error {
	return withBuffer(m, oddSize, 0, func(b *driver.Buffer) error {
		return withHandle(m, b, offset, func(h *driver.Handle) error { return use(b, h) })
	})
}

func checkCompare(m *driver.Memory, a, b *driver.Handle, equal bool, what string) error {
	forth, back := m.Compare(a, b), m.Compare(b, a)
	if (forth == 0) != equal || (forth < 0) != (back > 0) || (forth > 0) != (back < 0) {
		return fmt.Errorf("the handles of %s compare as %d and, swapped, as %d", what, forth, back)
	}
	return nil
}

func checkIdentity(m *driver.Memory) error {
	return withExported(m, 0, func(b *driver.Buffer, h *driver.Handle) error {
		copied := *h
		return errors.Join(
			checkCompare(m, h, &copied, true, "one export"),
			withExported(m, 0, func(_ *driver.Buffer, other *driver.Handle) error {
				return checkCompare(m, h, other, false, "two buffers")
			}),
			withHandle(m, b, 0, func(again *driver.Handle) error {
				if !has(m, driver.StableHandles) {
					return nil
				}
				return checkCompare(m, h, again, true, "one buffer exported twice")
			}))
	})
}

// checkOpen has a second process open one handle twice, read the exporter's bytes and write its own.
func (s *suite) checkOpen(m *driver.Memory, offset uint64, onNeighbor bool) error {
	return withExported(m, offset, func(b *driver.Buffer, h *driver.Handle) error {
		if h.Size != oddSize || h.Offset != offset {
			return fmt.Errorf("a handle to offset %d of %d bytes has Offset %d and Size %d", offset, oddSize, h.Offset, h.Size)
		}
		ours, theirs := randomBytes(4, oddSize), randomBytes(5, oddSize-offset)
		if err := m.Write(b, 0, ours); err != nil {
			return err
		}
		seen, err := s.ask(Request{m.Name, *h, theirs, onNeighbor})
		if err != nil {
			return err
		}
		if !bytes.Equal(seen, ours[offset:]) {
			return fmt.Errorf("a second process does not see the exporter's bytes from offset %d", offset)
		}
		return checkContents(m, b, 0, append(ours[:offset], theirs...), "the exporter does not see what a second process wrote")
	})
}

// checkFreed checks that the handle of a freed buffer is not taken for that of the next buffer.
func (s *suite) checkFreed(m *driver.Memory) error {
	var stale driver.Handle
	if err := withExported(m, 0, func(_ *driver.Buffer, h *driver.Handle) error { stale = *h; return nil }); err != nil {
		return err
	}
	return withExported(m, 0, func(b *driver.Buffer, h *driver.Handle) error {
		later := randomBytes(6, oddSize)
		err := m.Write(b, 0, later)
		if has(m, driver.UniqueHandles) {
			err = errors.Join(err, checkCompare(m, &stale, h, false, "a freed buffer and its successor"))
		}
		if has(m, driver.OpenAfterFree) && stale.FD < 0 { // a handle with a descriptor cannot be opened once it is released
			if seen, _ := s.ask(Request{m.Name, stale, later, false}); bytes.Equal(seen, later) {
				err = errors.Join(err, errors.New("a freed buffer's handle opens its successor"))
			}
		}
		return err
	})
}
