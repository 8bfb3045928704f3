//go:build linux && cgo

package transfer

import (
	"errors"
	"fmt"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/copying"
	"github.com/accelbench/accelbench/bench/internal/mem"
	"github.com/accelbench/accelbench/bench/internal/queues"
)

func deviceEnd(env bench.Env, size uint64) (copying.End, error) {
	ops, m := driver.OpsOf(env.Device()), env.Memory()
	b, err := mem.Allocate(env, m, size)
	return copying.End{
		Place: m.Place(b),
		Write: func(offset uint64, data []byte) error { return queues.Upload(ops, m, b, offset, data) },
		Read:  func(offset uint64, data []byte) error { return m.Read(b, offset, data) },
	}, err
}

// fileEnd is a file that is mapped for reading, as a model's weights are. A driver cannot pin that as it does other memory.
func fileEnd(env bench.Env, size uint64) (copying.End, error) {
	file, err := os.CreateTemp(env.Scratch(), "upload-")
	if err != nil {
		return copying.End{}, err
	}
	env.Cleanup(file.Close)
	if err := errors.Join(os.Remove(file.Name()), file.Truncate(int64(size))); err != nil {
		return copying.End{}, err
	}
	pages, err := unix.Mmap(int(file.Fd()), 0, int(size), unix.PROT_READ, unix.MAP_SHARED)
	if err != nil {
		return copying.End{}, fmt.Errorf("map %s: %w", file.Name(), err)
	}
	env.Cleanup(func() error { return unix.Munmap(pages) })
	return copying.End{Place: driver.Pageable(pages), Write: func(offset uint64, data []byte) error {
		_, err := file.WriteAt(data, int64(offset))
		return err
	}}, nil
}

// peerEnd is on a second GPU, which the host reaches only through a buffer on the first.
func peerEnd(env bench.Env, size uint64) (copying.End, error) {
	ops := driver.OpsOf(env.Device())
	place, err := ops.AllocPeer(size)
	if err != nil {
		return copying.End{}, err
	}
	env.Cleanup(func() error { return ops.FreePeer(place) })
	via, err := deviceEnd(env, min(size, patternChunk))
	if err != nil {
		return copying.End{}, err
	}
	streams, err := queues.New(env, ops, 1)
	move := func(to, from driver.Place, size int) error {
		return errors.Join(streams[0].Copy(to, from, uint64(size)), streams[0].Wait())
	}
	return copying.End{
		Place: place,
		Write: func(offset uint64, data []byte) error {
			return errors.Join(via.Write(0, data), move(place.At(offset), via.Place, len(data)))
		},
		Read: func(offset uint64, data []byte) error {
			return errors.Join(move(via.Place, place.At(offset), len(data)), via.Read(0, data))
		},
	}, err
}

// patternChunk is how much of a device's buffer is written or read at a time, so that checking needs little memory.
const patternChunk = 4 * mem.MiB

// A transfer is one copy whose size is a multiple of 8, with a pattern that changes in every byte from one batch to the next.
type transfer struct {
	to, from copying.End
	size     uint64
	// piece is how much of each chunk holds the pattern.
	piece   uint64
	batch   uint8
	scratch []byte
}

type endMaker func(env bench.Env, size uint64) (copying.End, error)

// newTransfer leaves the pattern of batch 0 in the target.
func newTransfer(env bench.Env, to, from endMaker, size, piece uint64) (t *transfer, err error) {
	t = &transfer{size: size, piece: piece}
	if t.to, err = to(env, size); err != nil {
		return nil, err
	}
	if t.from, err = from(env, size); err != nil {
		return nil, err
	}
	if t.scratch, err = mem.MapPages(env, int(min(size, patternChunk))); err != nil {
		return nil, err
	}
	return t, t.fill(t.to)
}

// patternStep is odd, so that no two words of a buffer are equal and a misplaced piece shows.
const patternStep = 0x9e3779b97f4a7c15

// eachChunk passes the pieces of an end to use as words, each with the pattern's state at its start.
func (t *transfer) eachChunk(e copying.End, use func(offset uint64, data []byte, words []uint64, state, mask uint64) error) error {
	for offset := uint64(0); offset < t.size; offset += patternChunk {
		data := t.scratch[:min(t.size-offset, t.piece)]
		if e.Host != nil {
			data = e.Host[offset:][:len(data)]
		}
		words := unsafe.Slice((*uint64)(unsafe.Pointer(&data[0])), len(data)/8)
		if err := use(offset, data, words, (offset/8+1)*patternStep, uint64(t.batch)*0x0101010101010101); err != nil {
			return err
		}
	}
	return nil
}

func (t *transfer) fill(e copying.End) error {
	return t.eachChunk(e, func(offset uint64, data []byte, words []uint64, state, mask uint64) error {
		for i := range words {
			words[i] = state ^ mask
			state += patternStep
		}
		if e.Host != nil {
			return nil
		}
		return e.Write(offset, data)
	})
}

// renew gives the source the next batch's pattern.
func (t *transfer) renew() error {
	t.batch++
	return t.fill(t.from)
}

// verify checks the pattern in the target.
func (t *transfer) verify() error {
	return t.eachChunk(t.to, func(offset uint64, data []byte, words []uint64, state, mask uint64) error {
		if t.to.Host == nil {
			if err := t.to.Read(offset, data); err != nil {
				return err
			}
		}
		for i, word := range words {
			if word != state^mask {
				return bench.Wrong(fmt.Sprintf("after a copy of %s, the 8 bytes at offset %d are %#x, not %#x", mem.SizeName(t.size), offset+8*uint64(i), word, state^mask))
			}
			state += patternStep
		}
		return nil
	})
}
