package bits

import "math"

// Unordered is the distance between a NaN and a number.
const Unordered = math.MaxUint64

// ulp32 counts the steps from a to b through neighbouring float32 values.
// The two zeros are at distance 0, as are any two NaNs.
func ulp32(a, b float32) uint64 {
	aNaN, bNaN := math.IsNaN(float64(a)), math.IsNaN(float64(b))
	return distance(uint64(math.Float32bits(a)), uint64(math.Float32bits(b)), 1<<31, aNaN, bNaN)
}

// ulp64 is ulp32 for float64.
func ulp64(a, b float64) uint64 {
	return distance(math.Float64bits(a), math.Float64bits(b), 1<<63, math.IsNaN(a), math.IsNaN(b))
}

func distance(a, b, sign uint64, aNaN, bNaN bool) uint64 {
	switch {
	case aNaN && bNaN:
		return 0
	case aNaN || bNaN:
		return Unordered
	case a&sign != b&sign:
		return a&^sign + b&^sign
	}
	return max(a, b) - min(a, b)
}
