//go:build linux && cgo

package measure

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/accelbench/accelbench/report/verdict"
)

const (
	// A row that is the same, or has changed a lot, is decided in about fewRounds.
	// Deciding and confirming a smaller change takes about manyRounds.
	fewRounds, manyRounds = 8, 24
	// A row that has had those rounds and is still undecided gets time for extraRounds more.
	extraRounds = 4
	// After giveUpRounds, a row has no priority whatever it looks like.
	giveUpRounds = 80
	// A ratio beyond largeRatio, either way, is a large change.
	largeRatio = 1.8
	// A row waits if it has had maxLead more time than the row that has had the least.
	maxLead = time.Second
)

// A priority says how urgent it is to decide a row. The most urgent is the lowest.
type priority int

const (
	muchWorse priority = iota
	muchBetter
	// suspect rows bar a pass until they are decided.
	suspect
	changed
	ordinary
)

// priorityOf judges one unit of a row by its rounds so far.
func priorityOf(r verdict.Row) priority {
	const leastRounds, agreement = 2, 0.7
	rounds, agreeing := min(len(r.Old.Samples), len(r.New.Samples)), 0
	for i := range rounds {
		if cmp.Compare(r.New.Samples[i], r.Old.Samples[i]) == cmp.Compare(r.Ratio, 1) {
			agreeing++
		}
	}
	switch size := math.Abs(math.Log(r.Ratio)); {
	case rounds > giveUpRounds:
		return ordinary
	case size >= math.Log(largeRatio) && r.Suspect:
		return muchWorse
	case size >= math.Log(largeRatio) && size > math.Log1p(r.Threshold):
		return muchBetter
	case r.Suspect:
		return suspect
	case size > math.Log1p(r.Threshold) && rounds >= leastRounds && float64(agreeing) >= agreement*float64(rounds):
		return changed
	}
	return ordinary
}

// An undecidedRow is a row without a verdict, with the priority of its most urgent unit.
type undecidedRow struct {
	*row
	priority priority
}

// undecidedRows returns those of rows that are pending in any unit.
func undecidedRows(rows []*row, pending []verdict.Row) (undecided []undecidedRow) {
	priorities := map[string]priority{}
	for _, unit := range pending {
		if known, listed := priorities[unit.Name]; !listed || priorityOf(unit) < known {
			priorities[unit.Name] = priorityOf(unit)
		}
	}
	for _, r := range rows {
		if p, listed := priorities[r.name]; listed {
			undecided = append(undecided, undecidedRow{r, p})
		}
	}
	return undecided
}

// roundTime estimates how long the row's next round takes.
func (u undecidedRow) roundTime() time.Duration {
	if u.rounds == 1 {
		return u.last/2 + u.start // The first round also calibrated, and filled the drivers' caches.
	}
	return u.last + u.start
}

// timeToDecide estimates how much more time the row needs.
func (u undecidedRow) timeToDecide() time.Duration {
	rounds := fewRounds
	if u.priority == changed {
		rounds = manyRounds
	}
	return u.roundTime() * time.Duration(max(rounds-u.rounds, extraRounds))
}

// prioritize chooses the rows of the next round. A short budget that was shared evenly would decide
// nothing, so time is reserved for one row after another: the most urgent first, and among those
// the cheapest. Rows that have changed a lot, or bar a pass, get whole rounds to themselves.
// The last reserve of the remaining time is kept for rows that only late turn out to be such.
//
// The choice depends only on past rounds, which keeps the sequential test valid.
func prioritize(undecided []undecidedRow, remaining, reserve time.Duration) []undecidedRow {
	queue := slices.Clone(undecided)
	slices.SortStableFunc(queue, func(a, b undecidedRow) int {
		return cmp.Or(cmp.Compare(a.priority, b.priority), cmp.Compare(a.spent+a.timeToDecide(), b.spent+b.timeToDecide()))
	})
	chosen := map[*row]bool{}
	urgent, rest := queue, queue[:0]
	if at := slices.IndexFunc(queue, func(u undecidedRow) bool { return u.priority > suspect }); at >= 0 {
		urgent, rest = queue[:at], queue[at:]
	}
	for _, u := range urgent {
		if need := u.timeToDecide(); need <= remaining {
			chosen[u.row], remaining = true, remaining-need
		}
	}
	if len(chosen) == 0 {
		chosen = share(rest, remaining-reserve)
	}
	// No estimate fits, but estimates are rough, and a row may be one round short of its verdict.
	for _, u := range queue {
		if len(chosen) == 0 && u.roundTime() <= remaining && (u.priority <= suspect || u.roundTime() <= remaining-reserve) {
			chosen[u.row] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(undecided), func(u undecidedRow) bool { return !chosen[u.row] })
}

// share reserves time for the rows of the queue in turn. Costly ordinary rows wait for cheap ones, so that one cannot use it all.
func share(queue []undecidedRow, remaining time.Duration) map[*row]bool {
	chosen := map[*row]bool{}
	leastSpent := time.Duration(math.MaxInt64)
	for _, u := range queue {
		need := u.timeToDecide()
		if need > remaining {
			continue
		}
		if u.priority == ordinary {
			leastSpent = min(leastSpent, u.spent)
		}
		if u.priority != ordinary || u.spent-leastSpent <= maxLead {
			chosen[u.row], remaining = true, remaining-need
		}
	}
	return chosen
}
