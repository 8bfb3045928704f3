package view

import (
	"math"
	"regexp"
	"strconv"
	"strings"
)

var quantityPattern = regexp.MustCompile(`^(\d+(?:\.\d+)?(?:e\+?\d\d?)?|2\^\d\d?)(?:([kKMGT])(i?))?(B?)$`)

// ParseQuantity reads "1000", "1e6", "2^20", "64B" or "4KiB". It returns NaN for what is no number.
func ParseQuantity(text string) (v float64, bytes bool) {
	match := quantityPattern.FindStringSubmatch(text)
	if match == nil {
		return math.NaN(), false
	}
	digits, isPower := strings.CutPrefix(match[1], "2^")
	v, _ = strconv.ParseFloat(digits, 64)
	if isPower {
		v = math.Exp2(v)
	}
	if prefix := strings.ToUpper(match[2]); prefix != "" {
		base := 1000.0
		if match[3] != "" {
			base = 1024
		}
		v *= math.Pow(base, float64(strings.Index("KMGT", prefix)+1))
	}
	return v, match[4] != ""
}
