package record

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A unit is one spelling of a unit, with the way to its normal form.
type unit struct {
	written, name string
	scale
}

// A scale multiplies by 10^decimal × 2^binary.
type scale struct{ decimal, binary int }

var timeScales = map[string]scale{
	"ps": {decimal: -12}, "ns": {decimal: -9}, "us": {decimal: -6}, "µs": {decimal: -6}, "μs": {decimal: -6},
	"ms": {decimal: -3}, "s": {}, "sec": {},
}

var byteScales = map[string]scale{
	"kB": {decimal: 3}, "KB": {decimal: 3}, "MB": {decimal: 6}, "GB": {decimal: 9}, "TB": {decimal: 12},
	"KiB": {binary: 10}, "MiB": {binary: 20}, "GiB": {binary: 30}, "TiB": {binary: 40},
}

// newUnit normalises the first time or size named before the slash, as in "p99-us/op" or "GB/s".
func newUnit(written string) *unit {
	u := &unit{written: written}
	numerator, denominator, _ := strings.Cut(written, "/")
	// The "ns" of "ns/day" is a simulation's progress, and no time that anything took.
	isProgress := slices.Contains([]string{"day", "hour", "hr", "h"}, denominator)
	words := strings.Split(numerator, "-")
	for i, word := range words {
		if s, ok := timeScales[word]; ok && !isProgress {
			u.scale, words[i] = s, "sec"
			break
		}
		if s, ok := byteScales[word]; ok {
			u.scale, words[i] = s, "B"
			break
		}
	}
	u.name = strings.Join(words, "-") + written[len(numerator):]
	if u.name == "B/sec" {
		u.name = "B/s"
	}
	return u
}

// NormalUnit returns the unit that values in the written one are read in.
func NormalUnit(written string) string { return newUnit(written).name }

// valid reports whether v can be a measurement. Other times than Seconds may be differences, and so negative.
func (u *unit) valid(v float64) bool {
	return !math.IsNaN(v) && !math.IsInf(v, 0) && (v >= 0 || u.name != Seconds)
}

// parse converts a decimal number to the normal unit with a single rounding,
// so that "0.098 us/op" and "98 ns/op" are the very same value.
func (u *unit) parse(text []byte) (v float64, ok bool) {
	v, ok = parseShortDecimal(text, u.decimal)
	if !ok {
		v, ok = parseAnyDecimal(text, u.decimal)
	}
	if u.binary != 0 {
		v = math.Ldexp(v, u.binary)
	}
	return v, ok
}

// parseShortDecimal handles what the testing package prints. Up to 15 digits and
// powers of ten up to 22 are exact in a float64, so one operation rounds correctly.
func parseShortDecimal(text []byte, exponent int) (float64, bool) {
	var mantissa uint64
	digits, point := 0, -1
	for _, c := range text {
		switch {
		case isDigit(c):
			mantissa = mantissa*10 + uint64(c-'0')
			digits++
		case c == '.' && point < 0:
			point = digits
		default:
			return 0, false
		}
	}
	if point >= 0 {
		exponent -= digits - point
	}
	switch {
	case digits == 0 || digits > 15 || exponent < -22:
		return 0, false
	case exponent < 0:
		return float64(mantissa) / math.Pow10(-exponent), true
	}
	return float64(mantissa) * math.Pow10(exponent), true
}

func parseAnyDecimal(text []byte, exponent int) (float64, bool) {
	mantissa := text
	if at := bytes.IndexAny(text, "eE"); at >= 0 {
		power, err := strconv.ParseInt(string(text[at+1:]), 10, 16)
		if err != nil {
			return 0, false
		}
		mantissa, exponent = text[:at], exponent+int(power)
	}
	var room [32]byte
	shifted := strconv.AppendInt(append(append(room[:0], mantissa...), 'e'), int64(exponent), 10)
	v, err := strconv.ParseFloat(string(shifted), 64)
	if err == nil || math.IsInf(v, 0) {
		return v, true
	}
	// NaN and Inf take no exponent. They parse so that the warning can name them.
	v, err = strconv.ParseFloat(string(text), 64)
	return v, err == nil && (math.IsNaN(v) || math.IsInf(v, 0))
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
