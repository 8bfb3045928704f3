//go:build linux && cgo

package copying

import (
	"fmt"
	"unsafe"

	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/mem"
)

// Chunk is how much of a device's buffer is written or read at a time, so that checking needs little memory.
const Chunk = 4 * mem.MiB

// A Pattern gives the source of a copy its bytes, and finds them in the target. A mask makes them differ from one copy to the next.
type Pattern struct {
	// Size is a multiple of 8. Piece is how much of each chunk holds the pattern.
	Size, Piece uint64
	scratch     []byte
}

// NewPattern returns a pattern that covers every byte.
func NewPattern(env bench.Env, size uint64) (Pattern, error) {
	scratch, err := mem.MapPages(env, int(min(size, Chunk)))
	return Pattern{size, Chunk, scratch}, err
}

// step is odd, so that no two words of a buffer are equal and a misplaced piece shows.
const step = 0x9e3779b97f4a7c15

// eachChunk passes the pieces of an end to use as words, each with the pattern's state at its start.
func (p Pattern) eachChunk(e End, use func(offset uint64, data []byte, words []uint64, state uint64) error) error {
	for offset := uint64(0); offset < p.Size; offset += Chunk {
		data := p.scratch[:min(p.Size-offset, p.Piece)]
		if e.Host != nil {
			data = e.Host[offset:][:len(data)]
		}
		words := unsafe.Slice((*uint64)(unsafe.Pointer(&data[0])), len(data)/8)
		if err := use(offset, data, words, (offset/8+1)*step); err != nil {
			return err
		}
	}
	return nil
}

func (p Pattern) Fill(e End, mask uint64) error {
	return p.eachChunk(e, func(offset uint64, data []byte, words []uint64, state uint64) error {
		for i := range words {
			words[i] = state ^ mask
			state += step
		}
		if e.Host != nil {
			return nil
		}
		return e.Write(offset, data)
	})
}

func (p Pattern) Verify(e End, mask uint64) error {
	return p.eachChunk(e, func(offset uint64, data []byte, words []uint64, state uint64) error {
		if e.Host == nil {
			if err := e.Read(offset, data); err != nil {
				return err
			}
		}
		for i, word := range words {
			if word != state^mask {
				return bench.Wrong(fmt.Sprintf("after a copy of %s, the 8 bytes at offset %d are %#x, not %#x", mem.SizeName(p.Size), offset+8*uint64(i), word, state^mask))
			}
			state += step
		}
		return nil
	})
}
