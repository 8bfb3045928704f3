//go:build linux && cgo

package measure

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/verdict"
)

func TestPrioritize(t *testing.T) {
	const ms = time.Millisecond
	open := func(name string, last time.Duration, p priority) undecidedRow {
		return undecidedRow{&row{name: name, rounds: 4, last: last, spent: 4 * last}, p}
	}
	usual := []undecidedRow{open("quiet", 100*ms, ordinary), open("changed", 100*ms, changed), open("cheaper", 90*ms, changed), open("costly", 2000*ms, ordinary)}
	large := append(slices.Clone(usual), open("better", 100*ms, muchBetter), open("worse", 500*ms, muchWorse))
	for _, c := range []struct {
		rows      []undecidedRow
		remaining time.Duration
		want      string
	}{
		{usual, time.Minute, "quiet changed cheaper"},
		{usual, 3850 * ms, "changed cheaper"},
		{usual, 95 * ms, "cheaper"},
		{large, time.Minute, "better worse"},
		{large, 2100 * ms, "worse"},
	} {
		var names []string
		for _, r := range prioritize(c.rows, c.remaining, 0) {
			names = append(names, r.name)
		}
		if got := strings.Join(names, " "); got != c.want {
			t.Errorf("with %v left: got %s, want %s", c.remaining, got, c.want)
		}
	}
}

// simulatePair spends the largest default budget on made-up rows, whose rounds take 20 ms to
// 0.3 s times slowdown. A round's ratio has the given spread, and one in twenty is wild.
func simulatePair(t *testing.T, random *rand.Rand, ratios []float64, slowdown, spread float64) *verdict.Comparison {
	options := verdict.Options{Threshold: verdict.DefaultThreshold}
	old, new := &record.Run{Header: record.Header{Pair: "p"}}, &record.Run{Header: record.Header{Pair: "p"}}
	var rows []*row
	index := map[*row]int{}
	for i := range ratios {
		r := &row{name: fmt.Sprint("Row/i=", i), last: time.Duration(slowdown * 20e6 * math.Pow(15, math.Pow(random.Float64(), 2)))}
		result := record.Result{Name: r.name, Unit: record.Seconds, Outcome: record.OK}
		rows, index[r], old.Results, new.Results = append(rows, r), i, append(old.Results, result), append(new.Results, result)
	}
	for remaining, next := maxBudget, rows; len(next) > 0; {
		for _, r := range next {
			i, noise := index[r], math.Exp(spread*random.NormFloat64())
			if random.IntN(20) == 0 {
				noise = math.Exp(random.NormFloat64())
			}
			old.Results[i].Samples, new.Results[i].Samples = append(old.Results[i].Samples, 1), append(new.Results[i].Samples, ratios[i]*noise)
			r.rounds, r.spent, remaining = r.rounds+1, r.spent+r.last, remaining-r.last
		}
		next = nil
		for _, u := range prioritize(undecidedRows(rows, verdict.PendingRows(old, new, options)), remaining, maxBudget/reserveShare) {
			next = append(next, u.row)
		}
	}
	c, err := verdict.Compare([]*record.Run{old}, []*record.Run{new}, options)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestBudgetGoesToLargeChanges(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 7))
	mixed := slices.Repeat([]float64{1, 1, 1, 1, 1.15, 0.9, 1.3, 1, 3, 0.4}, 20)
	for _, row := range simulatePair(t, random, mixed, 1, 0.05).Rows {
		if row.Verdict == verdict.Undecided && max(row.Ratio, 1/row.Ratio) > 2 {
			t.Errorf("on a quiet machine, %s is undecided at ×%.1f", row.Name, row.Ratio)
		}
	}
	if c := simulatePair(t, random, mixed, 4, 0.25); c.Verdict != verdict.Fail {
		t.Errorf("on a busy machine, the gate says %s: %s", c.Verdict, c.Reason)
	}
	if c := simulatePair(t, random, slices.Repeat([]float64{1}, 150), 1, 0.02); c.Verdict != verdict.Pass {
		t.Errorf("with no change, the gate says %s: %s", c.Verdict, c.Reason)
	}
}
