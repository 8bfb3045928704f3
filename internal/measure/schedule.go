//go:build linux && cgo

package measure

import (
	"cmp"
	"math"
	"time"

	"github.com/accelbench/accelbench/internal/worker"
	"github.com/accelbench/accelbench/report/record/harness"
)

// A schedule decides what each round measures, and when to stop.
type schedule interface {
	// next returns the rows to measure after done rounds, and how long to sample each row
	// on each driver. It returns no rows when the run should end.
	next(done int, rows []*row) ([]*row, time.Duration, error)
	// exclude is told how long the checks and the counts took.
	exclude(time.Duration)
	// overdue reports whether the current round should be cut short to keep to the budget.
	overdue() bool
	left() time.Duration
	// length returns the time that the rounds are meant to take.
	length() time.Duration
}

const (
	// A default run aims at defaultRounds of roundTime each, so that a benchmark's samples span half a minute and
	// some of them meet a quiet core. When rounds are slower it takes at least minRounds, about the fewest
	// with which a rank test corrected for a few hundred rows can decide. A budget is shared among budgetRounds.
	defaultRounds = 34
	budgetRounds  = 20
	minRounds     = 16
	roundTime     = time.Second
	// Beyond maxSampleTime, more batches from one process are not worth their time.
	maxSampleTime = 50 * time.Millisecond
	minSampleTime = minBatches * batchTime
	// Without a budget to keep, a sample takes at least usualSampleTime. That is little beside starting a worker, and reaches both CPUs.
	usualSampleTime = 3 * time.Millisecond

	// A row that takes longer than costlyRow on each driver gets only costlyRounds, or the number that it asks for.
	costlyRow    = 200 * time.Millisecond
	costlyRounds = 10

	// A default run plans to end within defaultLimit for each device of each driver. If it must, it takes
	// rounds from the costliest rows, down to fewestRounds or for a build to fewestBuilds, but none from a cheapRow.
	defaultLimit = 105 * time.Second
	fewestRounds = 5
	fewestBuilds = 3
	cheapRow     = 20 * time.Millisecond
)

// A budget is the time that a run may take. One that the user gave includes the checks, and a default one does not.
type budget struct {
	end   time.Time
	total time.Duration
	given bool
}

func newBudget(j *Job, fallback time.Duration) budget {
	total := cmp.Or(j.config.Budget, fallback)
	return budget{j.started.Add(total), total, j.config.Budget > 0}
}

func (b *budget) exclude(d time.Duration) {
	if !b.given {
		b.end = b.end.Add(d)
	}
}

func (b *budget) remaining() time.Duration { return b.end.Sub(worker.Now()) }
func (b *budget) length() time.Duration    { return b.total }

// A fixedSchedule is the schedule of the run command. Every row is in every round, and
// the length of a sample adapts so that the rounds fill the budget.
type fixedSchedule struct {
	budget
	// rounds is the number that the user asked for, or 0.
	rounds int
	// sampleTime is that of the latest round.
	sampleTime  time.Duration
	expectedEnd time.Time
	// limit is when a default run should have ended. It is zero for any other run.
	limit time.Time
}

func newFixedSchedule(j *Job) *fixedSchedule {
	rounds := cmp.Or(j.config.Rounds, defaultRounds)
	f := &fixedSchedule{budget: newBudget(j, roundTime*time.Duration(rounds*len(j.runs))), rounds: j.config.Rounds}
	if f.rounds == 0 && !f.given && !j.config.Plan.Full {
		f.limit = j.started
		for _, run := range j.runs {
			f.limit = f.limit.Add(defaultLimit * time.Duration(max(len(run.devices), 1)))
		}
	}
	return f
}

func (f *fixedSchedule) next(done int, rows []*row) ([]*row, time.Duration, error) {
	var chosen []*row
	var overhead time.Duration // This is what the round would cost with the shortest samples.
	samples := 0
	allowance := f.allowance(rows)
	f.expectedEnd = worker.Now().Add(f.expected(done, rows, allowance))
	for _, r := range rows {
		if f.includes(r, done, allowance) {
			drivers := len(r.active())
			chosen, samples = append(chosen, r), samples+drivers
			overhead += f.ownCost(r) + r.start
		}
	}
	if done == 1 {
		overhead /= 2 // The first round also calibrated, and filled the drivers' caches.
	}
	roundsLeft := f.roundsLeft(done, overhead)
	if roundsLeft <= 0 || len(chosen) == 0 {
		return nil, 0, nil
	}
	share := f.remaining() / time.Duration(roundsLeft)
	if done == 0 {
		share /= 3
	}
	f.sampleTime = min(max((share-overhead)/time.Duration(samples), 0), maxSampleTime)
	if done > 0 {
		f.sampleTime = min(f.sampleTime+minSampleTime, maxSampleTime)
		if !f.limit.IsZero() {
			f.sampleTime = max(f.sampleTime, usualSampleTime)
		}
	}
	return chosen, f.sampleTime, nil
}

// expected returns how much longer the rounds will take. It returns 0 until a round has
// run with the drivers' caches filled, since the first can take many times as long.
func (f *fixedSchedule) expected(done int, rows []*row, allowance time.Duration) time.Duration {
	if done < 2 {
		return 0
	}
	until := func(last int) (total time.Duration) {
		for _, r := range rows {
			rounds := last
			if f.rounds == 0 {
				rounds = (last-1)*f.roundsFor(r, allowance)/minRounds + 1
			}
			total += (r.last + r.start) * time.Duration(max(rounds-r.rounds, 0))
		}
		return total
	}
	if f.rounds > 0 {
		return until(f.rounds)
	}
	// Samples lengthen to fill the time that is left, up to their limit.
	var longest time.Duration
	for _, r := range rows {
		longest += maxSampleTime * time.Duration(len(r.active())*(defaultRounds-done))
	}
	return max(until(minRounds), min(f.remaining(), until(defaultRounds)+longest))
}

// roundsLeft returns how many more rounds to plan for, if each costs at least overhead.
func (f *fixedSchedule) roundsLeft(done int, overhead time.Duration) int {
	switch {
	case f.given && done > 0 && f.remaining() < overhead/2:
		return 0
	case f.rounds > 0:
		return f.rounds - done
	case f.given:
		return max(budgetRounds-done, 1)
	case f.remaining() < overhead*time.Duration(max(minRounds-done, 0)+1):
		return max(minRounds-done, 0)
	}
	return defaultRounds - done
}

// ownCost returns what a round of the row takes with the shortest samples, without starting workers.
func (f *fixedSchedule) ownCost(r *row) time.Duration {
	return max(r.last-max(f.sampleTime-minSampleTime, 0)*time.Duration(len(r.active())), 0)
}

// includes reports whether a row is in the next round. A costly row skips rounds at even
// intervals, unless the user set the number of rounds.
func (f *fixedSchedule) includes(r *row, done int, allowance time.Duration) bool {
	// The first round may have filled the driver's caches, so it takes a second to know the cost.
	if f.rounds > 0 || r.rounds < 2 && r.point.Rounds == 0 {
		return true
	}
	return r.rounds*minRounds <= done*f.roundsFor(r, allowance)
}

// roundsFor returns how many of minRounds a row gets, if no row may take more than allowance in the whole run.
func (f *fixedSchedule) roundsFor(r *row, allowance time.Duration) int {
	cost, drivers := f.ownCost(r), time.Duration(len(r.measurements))
	whole, rounds, fewest := cost+r.start, minRounds, fewestRounds
	if r.point.Once {
		// Each of its samples needs a new process, so a round without it saves that start.
		cost, fewest = whole, fewestBuilds
	}
	switch {
	case cost < cheapRow*drivers || harness.IsControl(r.name):
		return rounds
	case cost >= costlyRow*drivers:
		rounds = cmp.Or(r.point.Rounds, costlyRounds)
	}
	return min(rounds, max(int(allowance/whole), fewest))
}

// allowance returns the most time that each row can have in all, if the run is to end by its limit.
func (f *fixedSchedule) allowance(rows []*row) time.Duration {
	if f.limit.IsZero() {
		return math.MaxInt64
	}
	allowance := time.Minute
	for ; allowance > cheapRow; allowance -= allowance / 8 {
		var needed time.Duration
		for _, r := range rows {
			needed += (f.ownCost(r) + r.start) * time.Duration(max(f.roundsFor(r, allowance)-r.rounds, 0))
		}
		if needed <= f.limit.Sub(worker.Now()) {
			break
		}
	}
	return allowance
}

func (f *fixedSchedule) overdue() bool { return f.given && f.remaining() < -f.total/20 }

func (f *fixedSchedule) left() time.Duration {
	if f.given {
		return max(f.remaining(), 0)
	}
	return max(f.expectedEnd.Sub(worker.Now()), 0)
}
