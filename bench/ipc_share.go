//go:build linux && cgo

package bench

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"

	"golang.org/x/sys/unix"

	"github.com/accelbench/accelbench/backends/driver"
)

const (
	// ipcSize is for cases where size is not the question. CUDA packs smaller buffers
	// into shared blocks, which would make one buffer's fate depend on its neighbours.
	ipcSize   = 2 * mib
	stampSize = 8
)

// ipcSizes include one that is no multiple of anything.
func ipcSizes(plan Plan) []uint64 {
	if plan.Full {
		return []uint64{64, 4 * kib, 4*kib + 1, 64 * kib, mib, laneMessage, 2*mib + 1, 16 * mib, 64 * mib}
	}
	return []uint64{4*kib + 1, mib, 64 * mib}
}

// A shared is an exported buffer whose first and last bytes hold a stamp, by
// which another process can tell that it sees this buffer and no other.
type shared struct {
	memory *driver.Memory
	buffer *driver.Buffer
	handle *driver.Handle
	size   uint64
	stamp  uint64
}

func share(m *driver.Memory, size uint64) (*shared, error) {
	buffer, err := m.Alloc(size, 0)
	if err != nil {
		return nil, err
	}
	s := &shared{memory: m, buffer: buffer, size: size, stamp: rand.Uint64() | 1}
	stamp := binary.LittleEndian.AppendUint64(nil, s.stamp)
	if err = errors.Join(m.Write(buffer, 0, stamp), m.Write(buffer, size-stampSize, stamp)); err == nil {
		s.handle, err = m.Export(buffer, 0)
	}
	if err != nil {
		m.Free(buffer)
		return nil, err
	}
	return s, nil
}

// shareUntilEnd shares a buffer of the point's memory until the point ends. Call it
// before Env.Peer, so that the peer has closed its mappings when the buffer is freed.
func shareUntilEnd(env Env, size uint64) (*shared, error) {
	s, err := share(env.Memory(), size)
	if err == nil {
		env.Cleanup(s.free)
	}
	return s, err
}

// free may be called again, and then does nothing.
func (s *shared) free() error {
	if s.buffer == nil {
		return nil
	}
	buffer := s.buffer
	s.buffer = nil
	return errors.Join(s.memory.Release(s.handle), s.memory.Free(buffer))
}

// message describes the buffer to a peer, with a count for the operation.
func (s *shared) message(op string, n int) Message {
	return Message{Op: op, Handle: s.handle, Words: []uint64{s.size, s.stamp, uint64(n)}}
}

// An offer is a shared's message as the peer reads it.
type offer struct {
	handle      *driver.Handle
	size, stamp uint64
	n           int
}

func offerIn(m Message) offer { return offer{m.Handle, m.Words[0], m.Words[1], int(m.Words[2])} }

// verify checks that opened shows the exporter's bytes at both ends.
func (o offer) verify(m *driver.Memory, opened *driver.Buffer) error {
	if opened.Size < o.size {
		return wrong(fmt.Sprintf("a buffer of %d bytes opened as one of %d", o.size, opened.Size))
	}
	for _, offset := range []uint64{0, o.size - stampSize} {
		seen := make([]byte, stampSize)
		if err := m.Read(opened, offset, seen); err != nil {
			return err
		}
		if binary.LittleEndian.Uint64(seen) != o.stamp {
			return wrong(fmt.Sprintf("the second process does not see the exporter's bytes at offset %d", offset))
		}
	}
	return nil
}

// dropDescriptor closes a received handle's descriptor, which would keep its memory alive.
func dropDescriptor(h *driver.Handle) {
	if h.FD >= 0 {
		unix.Close(int(h.FD))
		h.FD = -1
	}
}
