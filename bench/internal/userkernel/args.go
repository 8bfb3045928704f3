package userkernel

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

// An Arg is a scalar if it has a Value, an array in local memory if Local is set, and otherwise a buffer.
type Arg struct {
	// Type is an OpenCL scalar type, such as "float".
	Type  string      `json:"type"`
	Value json.Number `json:"value"`
	// Count is the number of elements. A File sets it.
	Count uint64 `json:"count"`
	Local bool   `json:"local"`
	// A buffer starts as the raw, little-endian content of File, or as Fill says: "zero", "index" or "random".
	File string `json:"file"`
	Fill string `json:"fill"`
	// Output marks a buffer that the kernel writes.
	Output bool `json:"output"`

	element element
	// data is the scalar's bytes, or the file's.
	data []byte
}

// An element is a scalar type.
type element struct {
	size          int
	signed, float bool
}

var elements = map[string]element{
	"char": {size: 1, signed: true}, "short": {size: 2, signed: true}, "int": {size: 4, signed: true}, "long": {size: 8, signed: true},
	"uchar": {size: 1}, "ushort": {size: 2}, "uint": {size: 4}, "ulong": {size: 8},
	"float": {size: 4, float: true}, "double": {size: 8, float: true},
}

// maxCount keeps a size in bytes from overflowing. The device sets the real limit.
const maxCount = 1 << 40

func (a *Arg) prepare(read func(name string) ([]byte, error)) (err error) {
	var known bool
	a.element, known = elements[a.Type]
	size, describesBuffer := uint64(a.element.size), a.File != "" || a.Fill != "" || a.Output
	switch {
	case !known:
		return fmt.Errorf(`"type" is %q, and must be one of %s`, a.Type, strings.Join(slices.Sorted(maps.Keys(elements)), ", "))
	case a.Value != "" && (describesBuffer || a.Local || a.Count != 0):
		return errors.New(`a scalar has only "type" and "value"`)
	case a.Value != "":
		a.data, err = a.element.parse(string(a.Value))
		if err != nil {
			return fmt.Errorf("%s is not a value of type %s", a.Value, a.Type)
		}
		return nil
	case a.Local && describesBuffer:
		return errors.New(`an array in local memory has only "type", "count" and "local"`)
	case a.File != "" && a.Fill != "":
		return errors.New(`give "file" or "fill", not both`)
	case !slices.Contains([]string{"", "zero", "index", "random"}, a.Fill):
		return fmt.Errorf(`"fill" is %q, and must be zero, index or random`, a.Fill)
	case a.File != "":
		if a.data, err = read(a.File); err != nil {
			return err
		}
		if a.Count == 0 {
			a.Count = max(uint64(len(a.data))/size, 1)
		}
		if uint64(len(a.data)) != a.Size() {
			return fmt.Errorf("%s has %d bytes, and %d of type %s take %d", a.File, len(a.data), a.Count, a.Type, a.Size())
		}
	}
	if a.Count == 0 || a.Count > maxCount {
		return fmt.Errorf(`it needs a "value", a "file", or a "count" from 1 to %d`, maxCount)
	}
	return nil
}

func (e element) parse(text string) ([]byte, error) {
	switch {
	case e.float:
		value, err := strconv.ParseFloat(text, 8*e.size)
		return e.append(nil, e.floatBits(value)), err
	case e.signed:
		value, err := strconv.ParseInt(text, 10, 8*e.size)
		return e.append(nil, uint64(value)), err
	}
	value, err := strconv.ParseUint(text, 10, 8*e.size)
	return e.append(nil, value), err
}

func (e element) floatBits(value float64) uint64 {
	if e.size == 4 {
		return uint64(math.Float32bits(float32(value)))
	}
	return math.Float64bits(value)
}

func (e element) append(data []byte, bits uint64) []byte {
	return binary.LittleEndian.AppendUint64(data, bits)[:len(data)+e.size]
}

// Size is the number of bytes in a buffer or an array.
func (a Arg) Size() uint64 { return a.Count * uint64(a.element.size) }

// Element names the type as a result file does, such as "float32" or "uint8".
func (a Arg) Element() string {
	kind := "uint"
	if a.element.float {
		kind = "float"
	} else if a.element.signed {
		kind = "int"
	}
	return kind + strconv.Itoa(8*a.element.size)
}

// PieceSize is how many bytes of a buffer are handled at a time, so that a large one needs no copy.
const PieceSize = 4 << 20

// Scalar returns the bytes of the Value.
func (a Arg) Scalar() []byte { return a.data }

// Pieces yields what a buffer starts with in parts of PieceSize, each with its offset and valid until the next. Random values depend only on the argument's position.
func (a Arg) Pieces(position int) iter.Seq2[uint64, []byte] {
	return func(yield func(uint64, []byte) bool) {
		if a.data != nil {
			for offset := 0; offset < len(a.data); offset += PieceSize {
				if !yield(uint64(offset), a.data[offset:min(offset+PieceSize, len(a.data))]) {
					break
				}
			}
			return
		}
		size, random := uint64(a.element.size), rand.NewPCG(1, uint64(position))
		// Each element is written as eight bytes, of which the next one replaces the excess.
		piece := make([]byte, min(a.Size(), PieceSize)+8)
		for offset := uint64(0); offset < a.Size(); offset += PieceSize {
			length := min(a.Size()-offset, PieceSize)
			if a.Fill == "index" || a.Fill == "random" {
				a.element.fill(piece, offset/size, length/size, a.Fill == "random", random)
			}
			if !yield(offset, piece[:length]) {
				return
			}
		}
	}
}

func (e element) fill(piece []byte, first, count uint64, isRandom bool, random *rand.PCG) {
	for i := range count {
		bits := first + i
		switch {
		case isRandom && e.float:
			bits = e.floatBits(float64(int64(random.Uint64()>>40)) * 0x1p-24)
		case isRandom:
			bits = random.Uint64()
		case e.float:
			bits = e.floatBits(float64(int64(bits)))
		}
		binary.LittleEndian.PutUint64(piece[i*uint64(e.size):], bits)
	}
}
