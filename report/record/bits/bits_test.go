package bits

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/accelbench/accelbench/report/record"
)

func TestULP(t *testing.T) {
	for _, c := range []struct {
		a, b         float64
		want32, want uint64
	}{
		{1, 1, 0, 0},
		{1, 2, 1 << 23, 1 << 52},
		{-1, -4, 2 << 23, 2 << 52},
		{0, math.Copysign(0, -1), 0, 0},
		{-1, 1, 2 * 127 << 23, 2 * 1023 << 52},
		{math.Inf(-1), math.Inf(1), 2 * 255 << 23, 2 * 2047 << 52},
		{math.NaN(), math.NaN(), 0, 0},
		{math.NaN(), 1, Unordered, Unordered},
	} {
		for _, p := range [][2]float64{{c.a, c.b}, {c.b, c.a}} {
			if got32, got := ulp32(float32(p[0]), float32(p[1])), ulp64(p[0], p[1]); got32 != c.want32 || got != c.want {
				t.Errorf("%v: got %d and %d, want %d and %d", p, got32, got, c.want32, c.want)
			}
		}
	}
}

func object[F float32 | float64](name string, values ...F) record.Object {
	data, _ := binary.Append(nil, binary.LittleEndian, values)
	return record.Object{Name: name, Element: fmt.Sprintf("%T", F(0)), Size: len(data), SHA256: fmt.Sprintf("%x", sha256.Sum256(data)), Data: data}
}

func digest(o record.Object) record.Object {
	o.Data = nil
	return o
}

func TestCompareReportsTheFirstKindOfDifference(t *testing.T) {
	type objects = []record.Object
	x, y := object[float32]("x", 1, 2, 3), object[float64]("y", 1, 2)
	otherX := object[float32]("x", 1, math.Nextafter32(2, 3), math.Float32frombits(math.Float32bits(3)+5))
	for want, b := range map[string]objects{
		"2 objects against 1":               {otherX},
		`object "y" against "z"`:            {object[float32]("x", 1), object[float64]("z", 1, 2)},
		`object "y" has 16 bytes against 8`: {otherX, object[float64]("y", 1)},
		`object "x" has another digest`:     {digest(otherX), y},
		`object "x" differs from offset 4 in 2 of 3 elements, by at most 5 ULP`:            {otherX, y},
		`object "y" differs from offset 8 in 1 of 2 elements, with a NaN against a number`: {x, object("y", 1, math.NaN())},
	} {
		if got := Compare(objects{x, y}, b); got == nil || got.String() != want {
			t.Errorf("got %v, want %s", got, want)
		}
	}
	if got := Compare(objects{x, y}, objects{digest(x), y}); got != nil {
		t.Errorf("equal objects differ: %v", got)
	}
	if got := Compare(objects{x}, objects{otherX}).Histogram; !slices.Equal(got, []int{0, 1, 0, 1}) {
		t.Errorf("histogram of distances 1 and 5 is %v", got)
	}
}

func TestCompareTakesOddObjectsAsBytes(t *testing.T) {
	odd := func(last byte) []record.Object {
		return []record.Object{{Name: "x", Element: "float32", Size: 5, Data: []byte{0, 0, 0, 0, last}}}
	}
	if got, want := Compare(odd(1), odd(2)).String(), `object "x" differs from offset 4 in 1 of 5 elements`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
