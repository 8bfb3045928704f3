package kernelgen

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
)

// Groups is the number of work-groups in every launch.
const Groups = 2

const maxGroupSize = 64

// The buffer's parts, as offsets in 32-bit words. Kernels only read the first three, which hold inputs
// each. A row of the outputs has a word for each work-item. No kernel touches the spare words.
const (
	inputs = 64

	atIntegers = 0
	atFloat32  = atIntegers + inputs
	atFloat64  = atFloat32 + inputs
	atOutputs  = atFloat64 + 2*inputs
	rowLength  = Groups * maxGroupSize
	rows       = 6
	atSpare    = atOutputs + rows*rowLength
	words      = atSpare + 16
)

// unwritten is what an output holds until a kernel writes it.
const unwritten = 0xdeadbeef

// Input returns the content of the buffer before a launch. It is the same for every kernel.
func Input() []uint32 { return slices.Clone(input()) }

var input = sync.OnceValue(func() []uint32 {
	random := rand.New(rand.NewPCG(0, 0))
	buffer := slices.Repeat([]uint32{unwritten}, words)
	for i := range inputs {
		buffer[atIntegers+i] = random.Uint32()
		buffer[atFloat32+i] = math.Float32bits(float32(random.IntN(15) - 7))
		wide := math.Float64bits(float64(random.IntN(15) - 7))
		buffer[atFloat64+2*i], buffer[atFloat64+2*i+1] = uint32(wide), uint32(wide>>32)
	}
	return buffer
})

// Difference says how a buffer differs from the kernel's answer. It is empty if they are equal.
func (k *Kernel) Difference(got []uint32) string {
	if len(got) != len(k.Want) {
		return fmt.Sprintf("the buffer has %d words, not %d", len(got), len(k.Want))
	}
	first, count := 0, 0
	for i := range slices.Backward(got) {
		if got[i] != k.Want[i] {
			first, count = i, count+1
		}
	}
	if count == 0 {
		return ""
	}
	text := fmt.Sprintf("word %d is %#x, not %#x", first, got[first], k.Want[first])
	if count > 1 {
		text += fmt.Sprintf(" (%d words differ)", count)
	}
	return text
}
