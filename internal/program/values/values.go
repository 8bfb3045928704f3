// Package values reads a program's output as numbers, and tells rounding from a wrong result.
package values

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
)

// A Type says how to read an output.
type Type string

// The types. An output of Unknown type has no numbers, unless it is a NumPy array.
const (
	Unknown Type = ""
	Float32 Type = "float32"
	Float64 Type = "float64"
	Text    Type = "text"
)

// The default tolerances, as shares of the largest magnitude. Each leaves a type a little over half of its digits: a sum
// in another order or a fused multiply-add loses fewer, and computing in the next narrower type loses more.
const tolerance16, tolerance32, tolerance64 = 1e-2, 1e-4, 1e-9

// An Output is what one run wrote.
type Output struct {
	Data []byte
	// layout describes the numbers, as in "2048 float32 values", and rest is all that is not a number.
	layout string
	rest   []byte
	count  int
	at     func(i int) float64
	// tolerance is the default one.
	tolerance float64
	// printed is set for text.
	printed []printed
}

// Read does not copy data.
func Read(data []byte, t Type) *Output {
	if o := readNumPy(data); o != nil && t != Text {
		return o
	}
	switch t {
	case Float32:
		return readArray(data, data, 'f', 4, binary.NativeEndian)
	case Float64:
		return readArray(data, data, 'f', 8, binary.NativeEndian)
	case Text:
		return readText(data)
	}
	return &Output{Data: data, layout: fmt.Sprintf("%d bytes", len(data)), rest: data}
}

// readArray reads the part of data that is elements of a width in bytes, and of a kind: 'f', 'i' or 'u'.
func readArray(data, elements []byte, kind byte, width int, order binary.ByteOrder) *Output {
	o := &Output{Data: data, count: len(elements) / width, rest: elements[len(elements)/width*width:]}
	name := map[byte]string{'f': "float", 'i': "int", 'u': "uint"}[kind]
	if o.layout = fmt.Sprintf("%d %s%d values", o.count, name, 8*width); len(o.rest) > 0 {
		o.layout += fmt.Sprintf(" and %d bytes", len(o.rest))
	}
	bits := func(i int) uint64 {
		switch element := elements[i*width:]; width {
		case 1:
			return uint64(element[0])
		case 2:
			return uint64(order.Uint16(element))
		case 4:
			return uint64(order.Uint32(element))
		default:
			return order.Uint64(element)
		}
	}
	switch unused := 64 - 8*width; {
	case kind == 'u':
		o.at = func(i int) float64 { return float64(bits(i)) }
	case kind == 'i':
		o.at = func(i int) float64 { return float64(int64(bits(i)<<unused) >> unused) }
	case width == 2:
		o.tolerance, o.at = tolerance16, func(i int) float64 { return float16(uint16(bits(i))) }
	case width == 4:
		o.tolerance, o.at = tolerance32, func(i int) float64 { return float64(math.Float32frombits(uint32(bits(i)))) }
	default:
		o.tolerance, o.at = tolerance64, func(i int) float64 { return math.Float64frombits(bits(i)) }
	}
	if kind != 'f' && width == 8 {
		// A float64 does not hold every digit of these, so the large ones must also be equal as they stand.
		o.rest = bytes.Clone(o.rest)
		for i := range o.count {
			if math.Abs(o.at(i)) >= 1<<53 {
				o.rest = binary.LittleEndian.AppendUint64(o.rest, bits(i))
			}
		}
	}
	return o
}

func float16(bits uint16) float64 {
	exponent, fraction := int(bits>>10&31), float64(bits&1023)
	size := math.Ldexp(1024+fraction, exponent-25)
	switch {
	case exponent == 0:
		size = math.Ldexp(fraction, -24)
	case exponent == 31 && fraction == 0:
		size = math.Inf(1)
	case exponent == 31:
		size = math.NaN()
	}
	return math.Copysign(size, float64(int16(bits)))
}

func isFinite(v float64) bool { return v-v == 0 }
