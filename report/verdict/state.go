package verdict

import (
	"math"
	"math/bits"

	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/internal/stats"
	"github.com/accelbench/accelbench/report/record"
)

// This file tells a paired run when to stop. Nothing in it is a promise.

// A State says whether more rounds could change what a gate makes of a benchmark. The most pressing is the highest.
type State int

// The states. The zero value is that of a benchmark that has not been judged.
const (
	Settled State = iota - 1
	Open
	LooksWorse
)

// firstLook is the number of rounds after which a row may first be settled. It is looked at again each time they have doubled.
const firstLook = 8

// IsLook reports whether a row is looked at after so many rounds.
func IsLook(rounds int) bool { return rounds >= firstLook && bits.OnesCount(uint(rounds)) == 1 }

// lookDivisor gives look k one part in k(k+1) of an error rate. Those parts add up to the
// whole, so the rate holds wherever sampling stops. Rounds between two looks count as the later.
func lookDivisor(rounds int) float64 {
	k := float64(bits.Len(uint(max(rounds, 1)-1)/firstLook) + 1)
	return k * (k + 1)
}

// plainMargin is half the width of the row's 95% interval, were it the only row and this the only look.
func (m *match) plainMargin() float64 {
	return stats.Critical(1-stats.Confidence, m.estimate.Freedom) * m.estimate.Error
}

// States returns the state of each benchmark that is not settled, given the two runs of a paired comparison so far.
func States(old, new *record.Run, options Options) map[string]State {
	c := matchRows(pool.Runs{old}, pool.Runs{new})
	c.test(options)
	states := map[string]State{}
	for _, m := range c.rows {
		state := Settled
		switch rounds := min(len(m.Old.Samples), len(m.New.Samples)); {
		case m.Advisory:
		case m.Suspect:
			state = LooksWorse
		case !m.comparable() || m.Exact:
		case m.Verdict == Undecided && m.worsening() > max(m.limit(), m.plainMargin()):
			state = LooksWorse
		case m.Secondary:
		case rounds < firstLook && m.Verdict != Slower:
			state = Open
		case m.Verdict == Undecided && (!m.NoWorse || options.Strict || math.Abs(m.worsening()) > m.limit()):
			state = Open
		}
		if state != Settled {
			states[m.Name] = max(states[m.Name], state)
		}
	}
	return states
}
