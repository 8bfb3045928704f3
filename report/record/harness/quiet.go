package harness

import (
	"slices"

	"github.com/accelbench/accelbench/report/record"
)

// FewestQuiet is how many samples from a quiet core a benchmark needs, for its verdict to rest on those alone.
const FewestQuiet = 4

// QuietLimit returns the most contention that a quiet core shows, or 0 if there are no yardsticks.
// That is a little over the lowest that was seen, apart from the few readings that an interrupt lowered.
func QuietLimit(yardsticks []record.Yardstick) float64 {
	const lowShare, tolerance = 20, 1.03
	if len(yardsticks) == 0 {
		return 0
	}
	contentions := make([]float64, len(yardsticks))
	for i, y := range yardsticks {
		contentions[i] = y.Contention
	}
	slices.Sort(contentions)
	return tolerance * contentions[len(contentions)/lowShare]
}
