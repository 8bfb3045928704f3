package values

import "encoding/binary"

// This file is for a caller that goes through the values itself.

// Reals reads floating-point numbers of 2, 4 or 8 bytes. It does not copy data.
func Reals(data []byte, width int) *Output {
	return readArray(data, data, 'f', width, binary.NativeEndian)
}

// At returns a value by its index.
func (o *Output) At(i int) float64 { return o.at(i) }

// Apart returns how far the values of one index are apart in two outputs.
func (o *Output) Apart(other *Output, i int) float64 { return distance(o.at(i), other.at(i)) }

// Allowed returns the distance that counts as rounding in an array, and the magnitude that it is a share of.
func (r *Reference) Allowed() (allowed, largest float64) {
	largest = r.scale()
	return r.rounding(largest, 0), largest
}
