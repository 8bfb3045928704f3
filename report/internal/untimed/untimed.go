// Package untimed compares what runs did apart from how fast, for analyses that judge the times themselves.
package untimed

import (
	"slices"

	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/verdict"
)

// Compare is verdict.Compare with every value taken as equal. A row is Same if
// its values may be compared, and otherwise says why not.
func Compare(old, new []*record.Run) (*verdict.Comparison, error) {
	return verdict.Compare(flatten(old), flatten(new), verdict.Options{})
}

func flatten(runs []*record.Run) []*record.Run {
	one := []float64{1}
	flat := make([]*record.Run, len(runs))
	for i, run := range runs {
		copied := *run
		copied.Results = slices.Clone(run.Results)
		for j := range copied.Results {
			if result := &copied.Results[j]; len(result.Samples) > 0 {
				result.Samples, result.Exact = one, true
			}
		}
		flat[i] = &copied
	}
	return flat
}
