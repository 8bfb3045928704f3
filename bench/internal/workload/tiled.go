package workload

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"

	"github.com/accelbench/accelbench/kernels/catalog"
)

// A Tiled is a workload in which each work-group turns one tile of input into one tile of output, as in kernels/src/tile.h.
// Only a few tiles differ, and they repeat, so the host's answer costs the same for a launch of any size.
type Tiled struct {
	// Args are the kernel's arguments a1 and a2.
	Args [2]uint32
	// Work is what one group does, in the unit whose rate is Rate.
	Work float64
	Rate string

	tiles []tile
}

type tile struct {
	input      []byte
	outputSize int
	answer     Answer
	// verify returns an error that says how an output is wrong.
	verify func(output []byte) error
}

// items is the number of work-items in a group.
const items = catalog.WorkloadGroupSize

// distinctTiles is odd, so that a group that takes a tile a power of two away gets a wrong answer.
const distinctTiles = 3

// Unwritten is the byte that the output must be filled with before a launch. It makes a float NaN.
const Unwritten = 0xff

func newTiled(a1 int, work float64, rate string, draw func(source) tile) *Tiled {
	t := &Tiled{Args: [2]uint32{uint32(a1)}, Work: work, Rate: rate}
	for stream := range uint64(distinctTiles) {
		t.tiles = append(t.tiles, draw(newSource(stream)))
	}
	return t
}

// repeated makes a group do its work in that many passes. The tiles' answers must already allow for them.
func (t *Tiled) repeated(passes int) *Tiled {
	t.Args[1], t.Work = uint32(passes), t.Work*float64(passes)
	return t
}

// TileSizes returns the bytes that one group reads and writes.
func (t *Tiled) TileSizes() (input, output int) { return len(t.tiles[0].input), t.tiles[0].outputSize }

// Period returns the start of the input. The rest repeats it.
func (t *Tiled) Period() (input []byte) {
	for _, tile := range t.tiles {
		input = append(input, tile.input...)
	}
	return input
}

// Verify checks the output of any number of groups.
func (t *Tiled) Verify(output []byte) error {
	_, size := t.TileSizes()
	for group := range len(output) / size {
		got, earlier := output[group*size:][:size], output[group%len(t.tiles)*size:][:size]
		if group >= len(t.tiles) && bytes.Equal(got, earlier) {
			continue
		}
		if err := t.tiles[group%len(t.tiles)].verify(got); err != nil {
			return fmt.Errorf("in work-group %d, %w", group, err)
		}
	}
	return nil
}

func encodeWords(words []uint32) []byte {
	data, _ := binary.Append(nil, binary.LittleEndian, words)
	return data
}

func (s source) words(count int) []uint32 {
	return generate(count, func(int) uint32 { return uint32(s.Uint64()) })
}

// integers draws whole numbers from low to high. Sums and products of small ones are exact in any order and any rounding mode.
func (s source) integers(count, low, high int) []float64 {
	return generate(count, func(int) float64 { return float64(low + s.below(high-low+1)) })
}

// wordTile has exactly one right output.
func wordTile(input, want []uint32) tile {
	return tile{encodeWords(input), 4 * len(want), Answer{Data: encodeWords(want)}, func(output []byte) error {
		got := func(i int) uint32 { return binary.LittleEndian.Uint32(output[4*i:]) }
		return firstWrong(len(want), func(i int) bool { return got(i) == want[i] },
			func(i int) string { return fmt.Sprintf("result %d is %#x, expected %#x", i, got(i), want[i]) })
	}}
}

// realTile allows each result an absolute error.
func realTile(real Real, input, want []float64, tolerance float64) tile {
	answer := realAnswer(real, len(want), func(i int) (float64, float64) { return want[i], tolerance })
	return tile{real.encode(nil, input), real.Size * len(want), answer, func(output []byte) error {
		got := real.decode(output)
		return firstWrong(len(want), func(i int) bool { return math.Abs(got[i]-want[i]) <= tolerance },
			func(i int) string { return fmt.Sprintf("result %d is %.9g, expected %.9g", i, got[i], want[i]) })
	}}
}

// firstWrong returns an error that describes the first result that is not right, and counts them.
func firstWrong(count int, right func(i int) bool, describe func(i int) string) error {
	first, wrong := 0, 0
	for i := count - 1; i >= 0; i-- {
		if !right(i) {
			first, wrong = i, wrong+1
		}
	}
	if wrong == 0 {
		return nil
	}
	return fmt.Errorf("%s (%d of %d wrong)", describe(first), wrong, count)
}
