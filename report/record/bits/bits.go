// Package bits says how the binary outputs of two runs of a workload differ. A check
// uses it on repeats within one run, and a comparison on the outputs of two drivers.
//
// Its names are no promise: no user documentation shows them.
package bits

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	mathbits "math/bits"

	"github.com/accelbench/accelbench/report/record"
)

// A Difference describes the first object that differs.
type Difference struct {
	description string

	// The other fields are set when the bytes differ and both sides kept the object's data.

	// Differing counts the elements whose bits differ, out of Elements.
	Differing, Elements int
	// MaxULP is the largest distance between two elements.
	MaxULP uint64
	// Histogram[k] counts the differing elements whose distance has k binary
	// digits: 0, 1, 2–3, 4–7 and so on. It ends at the last bin in use.
	Histogram []int
}

// Compare returns nil when a and b agree in count, names, sizes and bytes, and
// otherwise the first disagreement in that order. An object without data is
// judged by its digest.
func Compare(a, b []record.Object) *Difference {
	if len(a) != len(b) {
		return &Difference{description: fmt.Sprintf("%d objects against %d", len(a), len(b))}
	}
	for i := range a {
		if a[i].Name != b[i].Name {
			return &Difference{description: fmt.Sprintf("object %q against %q", a[i].Name, b[i].Name)}
		}
	}
	for i := range a {
		if a[i].Size != b[i].Size {
			return &Difference{description: fmt.Sprintf("object %q has %d bytes against %d", a[i].Name, a[i].Size, b[i].Size)}
		}
	}
	for i := range a {
		switch kept := hasData(a[i]) && hasData(b[i]); {
		case kept && !bytes.Equal(a[i].Data, b[i].Data):
			return compareData(a[i], b[i])
		case !kept && a[i].SHA256 != b[i].SHA256:
			return &Difference{description: fmt.Sprintf("object %q has another digest", a[i].Name)}
		}
	}
	return nil
}

func hasData(o record.Object) bool { return len(o.Data) == o.Size }

func compareData(a, b record.Object) *Difference {
	d, offset := &Difference{}, 0
	for a.Data[offset] == b.Data[offset] {
		offset++
	}
	width, ulp := element(a)
	if a.Element != b.Element {
		width, ulp = 1, nil
	}
	d.Elements = a.Size / width
	for at := 0; at < a.Size; at += width {
		x, y := a.Data[at:at+width], b.Data[at:at+width]
		if bytes.Equal(x, y) {
			continue
		}
		d.Differing++
		if ulp != nil {
			d.add(ulp(x, y))
		}
	}
	d.description = fmt.Sprintf("object %q differs from offset %d in %d of %d elements", a.Name, offset, d.Differing, d.Elements)
	if d.MaxULP == Unordered {
		d.description += ", with a NaN against a number"
	} else if ulp != nil {
		d.description += fmt.Sprintf(", by at most %d ULP", d.MaxULP)
	}
	return d
}

// element returns the width of o's elements and their distance. What is not a
// whole number of floats is taken as bytes, which have no distance.
func element(o record.Object) (width int, ulp func(x, y []byte) uint64) {
	order := binary.LittleEndian
	switch {
	case o.Element == "float32" && o.Size%4 == 0:
		return 4, func(x, y []byte) uint64 {
			return ulp32(math.Float32frombits(order.Uint32(x)), math.Float32frombits(order.Uint32(y)))
		}
	case o.Element == "float64" && o.Size%8 == 0:
		return 8, func(x, y []byte) uint64 {
			return ulp64(math.Float64frombits(order.Uint64(x)), math.Float64frombits(order.Uint64(y)))
		}
	}
	return 1, nil
}

func (d *Difference) add(ulp uint64) {
	d.MaxULP = max(d.MaxULP, ulp)
	bin := mathbits.Len64(ulp)
	for len(d.Histogram) <= bin {
		d.Histogram = append(d.Histogram, 0)
	}
	d.Histogram[bin]++
}

func (d *Difference) String() string { return d.description }
