package facts

import (
	"fmt"
	"maps"
	"slices"
)

// Throttle names the reasons in a vendor's throttle bit mask, from the lowest bit up. Bits without a name show as a number.
func Throttle(bits uint64, names map[uint64]string) (reasons []string) {
	for _, bit := range slices.Sorted(maps.Keys(names)) {
		if bits&bit != 0 {
			reasons, bits = append(reasons, names[bit]), bits&^bit
		}
	}
	if bits != 0 {
		reasons = append(reasons, fmt.Sprintf("%#x", bits))
	}
	return reasons
}
