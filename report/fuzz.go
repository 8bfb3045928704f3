package report

import "github.com/accelbench/accelbench/report/internal/view/fuzz"

// These are no promise.
type (
	// A FuzzTarget is a device that "accelbench fuzz" searched.
	FuzzTarget = fuzz.Target
	// A FuzzFailure is a reduced kernel that a driver gets wrong.
	FuzzFailure = fuzz.Failure
)

// Fuzz reports a search for such kernels that started from seed.
func Fuzz(seed uint64, targets []FuzzTarget, failures []FuzzFailure) *Report {
	return &Report{document: *fuzz.New(seed, targets, failures)}
}
