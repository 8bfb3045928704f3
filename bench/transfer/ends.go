//go:build linux && cgo

package transfer

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/copying"
	"github.com/accelbench/accelbench/bench/internal/queues"
)

func deviceEnd(env bench.Env, size uint64) (copying.End, error) {
	return copying.DeviceEnd(env, env.Memory(), size)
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
	via, err := deviceEnd(env, min(size, copying.Chunk))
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

// A transfer is one copy, with a pattern that changes in every byte from one batch to the next.
type transfer struct {
	to, from copying.End
	copying.Pattern
	batch uint8
}

type endMaker func(env bench.Env, size uint64) (copying.End, error)

// newTransfer leaves the pattern of batch 0 in the target.
func newTransfer(env bench.Env, to, from endMaker, size, piece uint64) (t *transfer, err error) {
	t = new(transfer)
	if t.to, err = to(env, size); err != nil {
		return nil, err
	}
	if t.from, err = from(env, size); err != nil {
		return nil, err
	}
	if t.Pattern, err = copying.NewPattern(env, size); err != nil {
		return nil, err
	}
	t.Piece = piece
	return t, t.Fill(t.to, t.mask())
}

func (t *transfer) mask() uint64 { return uint64(t.batch) * 0x0101010101010101 }

// renew gives the source the next batch's pattern.
func (t *transfer) renew() error {
	t.batch++
	return t.Fill(t.from, t.mask())
}

func (t *transfer) verify() error { return t.Verify(t.to, t.mask()) }
