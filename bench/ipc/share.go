//go:build linux && cgo

package ipc

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"

	"golang.org/x/sys/unix"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/mem"
)

const (
	// ipcSize is for cases where size is not the question. CUDA packs smaller buffers
	// into shared blocks, which would make the result for one buffer depend on its neighbours.
	ipcSize    = 2 * mem.MiB
	markerSize = 8
)

// ipcSizes returns the sizes to measure. A sweep includes an odd one, which a driver has to round.
func ipcSizes(plan bench.Plan, sweep bool) []uint64 {
	switch {
	case plan.Full:
		return []uint64{64, 4 * mem.KiB, 4*mem.KiB + 1, 64 * mem.KiB, mem.MiB, mem.LaneMessage, 2*mem.MiB + 1, 16 * mem.MiB, 64 * mem.MiB}
	case sweep:
		return []uint64{4*mem.KiB + 1, mem.MiB, 64 * mem.MiB}
	}
	return []uint64{mem.MiB}
}

// A sharedBuffer is an exported buffer whose first and last bytes hold a marker, by
// which another process can tell that it sees this buffer and no other.
type sharedBuffer struct {
	memory *driver.Memory
	buffer *driver.Buffer
	handle *driver.Handle
	size   uint64
	marker uint64
}

func share(m *driver.Memory, size uint64) (*sharedBuffer, error) {
	return shareBy(m, size, func(b *driver.Buffer) (*driver.Handle, error) { return m.Export(b, 0) })
}

func shareBy(m *driver.Memory, size uint64, export func(*driver.Buffer) (*driver.Handle, error)) (*sharedBuffer, error) {
	buffer, err := m.Alloc(size, 0)
	if err != nil {
		return nil, err
	}
	s := &sharedBuffer{memory: m, buffer: buffer, size: size, marker: rand.Uint64() | 1}
	marker := binary.LittleEndian.AppendUint64(nil, s.marker)
	if err = errors.Join(m.Write(buffer, 0, marker), m.Write(buffer, size-markerSize, marker)); err == nil {
		s.handle, err = export(buffer)
	}
	if err != nil {
		m.Free(buffer)
		return nil, err
	}
	return s, nil
}

// shareUntilEnd shares a buffer of the point's memory until the point ends. Call it
// before Env.Peer, so that the peer has closed its mappings when the buffer is freed.
func shareUntilEnd(env bench.Env, size uint64) (*sharedBuffer, error) {
	s, err := share(env.Memory(), size)
	if err == nil {
		env.Cleanup(s.free)
	}
	return s, err
}

// sharePair calls shareUntilEnd for two buffers if they are to be different, and otherwise returns one buffer twice.
func sharePair(env bench.Env, different bool) (first, second *sharedBuffer, err error) {
	first, err = shareUntilEnd(env, ipcSize)
	if second = first; err == nil && different {
		second, err = shareUntilEnd(env, ipcSize)
	}
	return first, second, err
}

// free releases the handle and the buffer. A second call does nothing.
func (s *sharedBuffer) free() error {
	if s.buffer == nil {
		return nil
	}
	buffer := s.buffer
	s.buffer = nil
	return errors.Join(s.memory.Release(s.handle), s.memory.Free(buffer))
}

// message describes the buffer to a peer, with a count for the operation.
func (s *sharedBuffer) message(op string, n int) bench.Message {
	return bench.Message{Op: op, Handle: s.handle, Words: []uint64{s.size, s.marker, uint64(n)}}
}

// A receivedBuffer is what a peer learns from sharedBuffer.message.
type receivedBuffer struct {
	handle       *driver.Handle
	size, marker uint64
	n            int
}

func receivedIn(m bench.Message) receivedBuffer {
	return receivedBuffer{m.Handle, m.Words[0], m.Words[1], int(m.Words[2])}
}

// verify checks that opened shows the exporter's bytes at both ends.
func (r receivedBuffer) verify(m *driver.Memory, opened *driver.Buffer) error {
	if opened.Size < r.size {
		return bench.Wrong(fmt.Sprintf("a buffer of %d bytes opened as one of %d", r.size, opened.Size))
	}
	for _, offset := range []uint64{0, r.size - markerSize} {
		seen := make([]byte, markerSize)
		if err := m.Read(opened, offset, seen); err != nil {
			return err
		}
		if binary.LittleEndian.Uint64(seen) != r.marker {
			return bench.Wrong(fmt.Sprintf("the second process does not see the exporter's bytes at offset %d", offset))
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

// soundPeer returns a peer that has passed check. Some drivers remember each handle that a process has opened, and then
// take a later buffer for an earlier point's. That is for the checks to report, so wrong bytes earn one more try, in a
// fresh process. Starting one for every point would cost a GPU's run more than all its timings.
func soundPeer(env bench.Env, check func(bench.Peer) error) (bench.Peer, error) {
	peer, err := env.Peer()
	if err == nil {
		err = check(peer)
	}
	if !errors.Is(err, bench.ErrWrong) {
		return peer, err
	}
	if err := peer.Close(); err != nil {
		return nil, err
	}
	if peer, err = env.NewPeer(); err != nil {
		return nil, err
	}
	return peer, check(peer)
}
