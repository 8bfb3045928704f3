// Package workload prepares the inputs of the Kernel, Spec and Repro kernels, and judges their
// outputs against references computed on the host. Inputs are the same on every machine.
package workload

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/accelbench/accelbench/report/record"
)

// A Problem is one workload, ready to run.
type Problem struct {
	Real Real
	// The caller sets Leeway before it calls Judge.
	Leeway Leeway
	// Image is the buffer's content before a run. A run changes only the outputs.
	Image []byte
	// Steps are the launches of one run. Each must end before the next starts.
	Steps []Step
	// Outputs start with the result, which is what Judge takes.
	Outputs []Output
	// Judge says how accurate a result is. It returns an error for one
	// that is so far off that the kernel cannot have computed the workload.
	Judge func(result []byte) (record.Finding, error)
}

// A Leeway is what an API allows its basic arithmetic beyond the defaults of IEEE 754.
type Leeway struct {
	// AnyRounding lets a result be either neighbour of the exact value.
	AnyRounding bool
	// SinglePrecision lets float64 be no more precise than float32.
	SinglePrecision bool
}

// A Step is one launch, of enough work-items for Items results.
type Step struct {
	Items uint32
	Args  [4]uint32
}

// An Output is a named range of the buffer, in bytes.
type Output struct {
	Name         string
	Offset, Size int
}

// A Real is a floating-point type. Its values are carried in float64.
type Real struct {
	Name string
	Size int
	// epsilon is the gap above 1, and so bounds one operation's relative error in any rounding mode.
	epsilon   float64
	minNormal float64
}

// The types that workloads run in.
var (
	Float32 = Real{"float32", 4, 0x1p-23, 0x1p-126}
	Float64 = Real{"float64", 8, 0x1p-52, 0x1p-1022}
)

func (r Real) round(x float64) float64 {
	if r == Float32 {
		return float64(float32(x))
	}
	return x
}

// neighbours returns the values of the type on either side of x, or x twice if the type holds it.
func (r Real) neighbours(x wide) []float64 {
	nearest := r.round(x.high)
	towards := nearest
	if rest := x.minus(widen(nearest)).high; rest != 0 {
		towards = math.Copysign(math.Inf(1), rest)
	}
	if r == Float32 {
		return []float64{nearest, float64(math.Nextafter32(float32(nearest), float32(towards)))}
	}
	return []float64{nearest, math.Nextafter(nearest, towards)}
}

// ulp is the gap between the two values of the type that surround x.
func (r Real) ulp(x float64) float64 {
	_, exponent := math.Frexp(max(math.Abs(x), r.minNormal))
	return math.Ldexp(r.epsilon, exponent-1)
}

func (r Real) encode(data []byte, values []float64) []byte {
	data = slices.Grow(data, len(values)*r.Size)
	for _, v := range values {
		if r == Float32 {
			data = binary.LittleEndian.AppendUint32(data, math.Float32bits(float32(v)))
		} else {
			data = binary.LittleEndian.AppendUint64(data, math.Float64bits(v))
		}
	}
	return data
}

func (r Real) decode(data []byte) []float64 {
	return generate(len(data)/r.Size, func(i int) float64 {
		if r == Float32 {
			return float64(math.Float32frombits(binary.LittleEndian.Uint32(data[4*i:])))
		}
		return math.Float64frombits(binary.LittleEndian.Uint64(data[8*i:]))
	})
}

// The operations and the words of the buffer's header, as in kernels/src/real.h.
const (
	opSum = iota
	opProduct
	opSolve
	opMultiplyAdd
	opFMA
	opSqrt
	opDivide
	opSin
	opExp
	opLog
	opPow
	opTanh
)

const (
	atOutput = iota
	atA
	atB
	atC
	atRows
	atColumns
	atOrder
)

// arrayAlign keeps each array aligned, and the outputs off the cache lines of the header and the inputs.
const arrayAlign = 128

func newProblem(real Real) *Problem {
	return &Problem{Real: real, Image: make([]byte, arrayAlign)}
}

// begin starts the array that a word of the header points to, and returns its index in elements.
func (p *Problem) begin(word, elementSize int) uint32 {
	p.Image = append(p.Image, make([]byte, -len(p.Image)&(arrayAlign-1))...)
	index := uint32(len(p.Image) / elementSize)
	binary.LittleEndian.PutUint32(p.Image[4*word:], index)
	return index
}

func (p *Problem) putReals(word int, values []float64) (index uint32) {
	index = p.begin(word, p.Real.Size)
	p.Image = p.Real.encode(p.Image, values)
	return index
}

func (p *Problem) putIndexes(word int, values []uint32) {
	p.begin(word, 4)
	for _, v := range values {
		p.Image = binary.LittleEndian.AppendUint32(p.Image, v)
	}
}

// unwritten fills an output that the kernel must overwrite.
var unwritten = math.NaN()

// putResult adds the array that the header calls the output.
func (p *Problem) putResult(name string, count int, initial float64) {
	p.begin(atOutput, p.Real.Size)
	p.appendOutput(name, count, initial)
}

func (p *Problem) appendOutput(name string, count int, initial float64) {
	p.Outputs = append(p.Outputs, Output{name, len(p.Image), count * p.Real.Size})
	p.Image = p.Real.encode(p.Image, generate(count, func(int) float64 { return initial }))
}

func (p *Problem) addStep(op, items, a2, a3 uint32) {
	p.Steps = append(p.Steps, Step{items, [4]uint32{op, items, a2, a3}})
}

func generate[T float64 | uint32 | uint64 | wide | expectation](count int, element func(i int) T) []T {
	values := make([]T, count)
	for i := range values {
		values[i] = element(i)
	}
	return values
}

// A source draws inputs straight from PCG, whose stream is fixed by its definition.
type source struct{ *rand.PCG }

func newSource(stream uint64) source { return source{rand.NewPCG(1, stream)} }

func (s source) below(n int) int { return int(s.Uint64() % uint64(n)) }

func (s source) between(low, high float64) float64 {
	// The conversion stops Go from fusing the multiplication and the addition on some processors.
	return low + float64((high-low)*(float64(s.Uint64()>>11)*0x1p-53))
}

// A domain draws one operand.
type domain func(source) float64

func uniform(low, high float64) domain {
	return func(s source) float64 { return s.between(low, high) }
}

// binades draws positive values evenly from the n powers of two on each side of 1.
func binades(n int) domain {
	return func(s source) float64 { return math.Ldexp(s.between(1, 2), s.below(2*n)-n) }
}

func (s source) draw(real Real, count int, from domain) []float64 {
	return generate(count, func(int) float64 { return real.round(from(s)) })
}
