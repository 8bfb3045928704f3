//go:build linux && cgo

package runner

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/montanaflynn/stats"
)

const (
	// A change takes about roundsToDecide rounds to be decided and confirmed. One
	// that is still open after those is given extraRounds at a time, up to hopeless.
	roundsToDecide = 24
	extraRounds    = 10
	hopeless       = 80
	// maxLead is how much more time a row may have had than the one that has had least.
	maxLead = time.Second
)

// A candidate is an undecided row with what its rounds have shown so far.
type candidate struct {
	*row
	// changes holds the logarithm of each round's ratio, and limit that of the threshold.
	changes []float64
	limit   float64
}

// suspect reports whether the row looks changed: beyond the threshold, and mostly the same way.
func (c candidate) suspect() bool {
	const leastRounds, agreement = 2, 0.7
	if len(c.changes) < leastRounds || len(c.changes) > hopeless {
		return false
	}
	typical, _ := stats.Median(c.changes)
	agreeing := 0
	for _, change := range c.changes {
		if change*typical > 0 {
			agreeing++
		}
	}
	return math.Abs(typical) > c.limit && float64(agreeing) >= agreement*float64(len(c.changes))
}

// timeToDecide estimates what the row still needs.
func (c candidate) timeToDecide() time.Duration {
	return c.last * time.Duration(max(roundsToDecide-c.rounds, extraRounds))
}

// triage chooses the next round's rows. Sharing a short budget evenly would decide
// nothing, so time is first set aside for the rows that look changed, the cheapest first.
// The choice rests only on past rounds, which leaves the test valid.
func triage(open []candidate, remaining time.Duration) []*row {
	chosen := map[*row]bool{}
	suspects := slices.DeleteFunc(slices.Clone(open), func(c candidate) bool { return !c.suspect() })
	slices.SortStableFunc(suspects, func(a, b candidate) int { return cmp.Compare(a.timeToDecide(), b.timeToDecide()) })
	for _, c := range suspects {
		if need := c.timeToDecide(); need <= remaining || len(chosen) == 0 && c.last < remaining/extraRounds {
			chosen[c.row], remaining = true, remaining-need
		}
	}

	// The rest share what is left. Costly ones wait for cheap ones, so that one cannot starve a hundred.
	rest := slices.DeleteFunc(slices.Clone(open), func(c candidate) bool { return chosen[c.row] })
	slices.SortStableFunc(rest, func(a, b candidate) int { return cmp.Compare(a.spent, b.spent) })
	for _, c := range rest {
		if c.spent <= rest[0].spent+maxLead && (c.last <= remaining || len(chosen) == 0) {
			chosen[c.row], remaining = true, remaining-c.last
		}
	}

	var rows []*row
	for _, c := range open {
		if chosen[c.row] {
			rows = append(rows, c.row)
		}
	}
	return rows
}
