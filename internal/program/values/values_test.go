package values

import (
	"encoding/binary"
	"encoding/json"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
)

func array[T float32 | float64 | uint16 | int64](order binary.ByteOrder, all ...T) string {
	data, _ := binary.Append(nil, order, all)
	return string(data)
}

func f32(all ...float32) string { return array(binary.NativeEndian, all...) }
func f64(all ...float64) string { return array(binary.NativeEndian, all...) }

func npy(element, shape, data string) string {
	header := "{'descr': '" + element + "', 'fortran_order': False, 'shape': (" + shape + "), }\n"
	return "\x93NUMPY\x01\x00" + array(binary.LittleEndian, uint16(len(header))) + header + data
}

func TestRoundingIsToldFromGarbage(t *testing.T) {
	nan, little := float32(math.NaN()), binary.LittleEndian
	for _, c := range []struct {
		t              Type
		old, new, want string
	}{
		{Float32, f32(100, 0, nan), f32(100.001, 1e-3, nan), ""},
		{Float32, f32(100, 0, 1, 2), f32(100, 0.5, 1, 7), "2 of 4 values differ by more than 0.01; the worst, at index 3, went from 2 to 7"},
		{Float32, f32(1, 2), f32(1, nan), "at index 1, went from 2 to NaN"},
		{Float32, f32(1, float32(math.Inf(1))), f32(9, float32(math.Inf(1))), "went from 1 to 9"},
		{Float32, f32(1, math.MaxFloat32), f32(9, math.MaxFloat32), "went from 1 to 9"},
		{Float32, f32(0, 0), f32(0, 1e-30), "1 of 2 values"},
		{Float32, f32(1, 2), f32(1), "it has 1 float32 values, and had 2"},
		{Float32, f32(1) + "a", f32(1) + "b", "from byte 4 on"},
		{Float64, f64(0.1), f64(0.1 + 1e-14), ""},
		{Float64, f64(0.1), f64(float64(float32(0.1))), "to 0.100000001"},
		{Unknown, f32(1), f32(1.0000001), "add :float32"},
		{Unknown, "", "a", "it has 1 bytes"},
		{Unknown, npy(">f8", "2,", array(binary.BigEndian, 1.0, 2)), npy("<f8", "2,", array(little, 1, 2+1e-12)), ""},
		{Unknown, npy("<c8", "1,", array[float32](little, 1, 2)), npy("<c8", "1,", array[float32](little, 1, -2)), "from 2 to -2"},
		{Unknown, npy("<f4", "1, 2", f32(1, 2)), npy("<f4", "2, 1", f32(1, 2)), "shape (2,1), and had"},
		{Unknown, npy("<f2", "1,", array[uint16](little, 0x3c00)), npy("<f2", "1,", array[uint16](little, 0x3c01)), ""},
		{Unknown, npy("<f2", "1,", array[uint16](little, 0x3c00)), npy("<f2", "1,", array[uint16](little, 0xc000)), "from 1 to -2"},
		{Unknown, npy("<i8", "1,", array[int64](little, -1e9)), npy("<i8", "1,", array[int64](little, -1e9+1)), "from -1000000000 to -999999999"},
		{Unknown, npy("<i8", "1,", array[int64](little, 1<<60)), npy("<i8", "1,", array[int64](little, 1<<60+1)), "from byte"},
		{Text, "x =  1.2345 0.000 1\n", "x = 1.2346 -0.000 0.999999\r\n", ""},
		{Text, "1.0000000D+02 1e-9", "1.0000001D+02 3e-9", ""},
		{Text, "[1. 0.5 1.e-03] took 5. (2e-08+1.0e-09j)", "[0.9999999 0.5 1.0001e-03] took 5.00001. (3e-08+9.0e-10j)", ""},
		{Text, "n 1000000\nsum 0.53\n", "n 1000000\nsum 0.91\n", "in line 2, went from 0.53 to 0.91"},
		{Text, "result 1.5", "result 1.6", "from 1.5 to 1.6"},
		{Text, "crc 123456789", "crc 123456788", "from 123456789 to 123456788"},
		{Text, "a\nsum 2.5", "a\nsum -nan", "to NaN"},
		{Text, "100.25 id a1000001", "100.25 id a1000002", "line 1 differs"},
		{Text, "ok\n1.5\n", "ok\n1.5\n2.5\n", "line 3 differs"},
	} {
		r, new := NewReference(Read([]byte(c.old), c.t), nil, true), Read([]byte(c.new), c.t)
		var got string
		if d := r.Compare(new); d != nil {
			got = d.Description
		}
		if !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%q to %q: got %q, want %q", c.old, c.new, got, c.want)
		}
		// So few values are all in the summary.
		before, after := r.Content(true), NewReference(new, nil, true).Content(true)
		if got := after.Against(&before); (got == "") != (c.want == "") {
			t.Errorf("%q to %q: the summaries give %q, want %q", c.old, c.new, got, c.want)
		}
	}
}

func TestTheUsersToleranceIsAShareOfTheLargest(t *testing.T) {
	for tolerance, within := range map[float64]bool{0: false, 0.009: false, 0.011: true} {
		if d := NewReference(Read([]byte("100 1.0"), Text), &tolerance, true).Compare(Read([]byte("100 2.0"), Text)); (d == nil) != within {
			t.Errorf("at %v: %+v", tolerance, d)
		}
	}
}

func TestVariationWidensTheTolerance(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	noisy := func(level float64) *Output { return Read([]byte(f64(level+1e-3*random.NormFloat64())), Float64) }
	const trials = 2000
	for _, runs := range []int{2, 4, 17} {
		alarms, misses := 0, 0
		for range trials {
			r := NewReference(noisy(1), nil, true)
			for range runs - 1 {
				r.Add(noisy(1))
			}
			alarm := false
			for range runs {
				alarm = alarm || r.Compare(noisy(1)) != nil
			}
			if alarm {
				alarms++
			}
			if r.Compare(noisy(3)) == nil && !r.Content(true).Erratic {
				misses++
			}
		}
		if alarms > trials/100 || misses > 0 {
			t.Errorf("%d runs: %d false alarms and %d misses in %d", runs, alarms, misses, trials)
		}
	}
}

func TestATimeInATextHidesNothing(t *testing.T) {
	for _, again := range []string{"1.2500001", "1.2500002"} {
		r := NewReference(Read([]byte("took 91000.5\nsum 1.2500001"), Text), nil, true)
		r.Add(Read([]byte("took 92000.5\nsum "+again), Text))
		before := r.Content(true)
		for text, within := range map[string]bool{"took 93000.5\nsum 1.2500003": true, "took 91000.5\nsum 2.2500001": false} {
			new := Read([]byte(text), Text)
			after := NewReference(new, nil, true).Content(true)
			if d, why := r.Compare(new), after.Against(&before); (d == nil) != within || (why == "") != within {
				t.Errorf("%q gives %+v, and its summary %q", text, d, why)
			}
		}
	}
}

func TestACountOwesNothingToALargerNumber(t *testing.T) {
	if NewReference(Read([]byte("energy -1234567.8 errors 0"), Text), nil, true).Compare(Read([]byte("energy -1234567.8 errors 120"), Text)) == nil {
		t.Error("120 errors are rounding")
	}
}

func FuzzAnyOutput(f *testing.F) {
	f.Add(npy("<f4", "2,", f32(1, 2)), npy("<f4", "2,", f32(1, 3)))
	f.Add("a 1.5e308 -inf\n\x00", "a -1.5e308 nan\n1")
	f.Fuzz(func(t *testing.T, old, new string) {
		for _, kind := range []Type{Unknown, Float32, Float64, Text} {
			r, o := NewReference(Read([]byte(old), kind), nil, true), Read([]byte(new), kind)
			d := r.Compare(o)
			before, after := r.Content(true), NewReference(o, nil, true).Content(true)
			if why := after.Against(&before); d == nil && why != "" {
				t.Errorf("as %q, only the summaries differ: %s", kind, why)
			}
			r.Add(o)
			if _, err := json.Marshal(r.Content(true)); err != nil {
				t.Error(err)
			}
		}
	})
}
