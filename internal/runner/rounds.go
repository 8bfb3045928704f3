//go:build linux && cgo

package runner

import (
	"cmp"
	"time"
)

const (
	// A default run aims at defaultRounds of roundTime each: spreading a benchmark's
	// samples over 20 s lets them see the machine's drift. It settles for minRounds,
	// which a rank test corrected for some hundred rows needs, when rounds are slower.
	defaultRounds = 20
	minRounds     = 16
	roundTime     = time.Second
	// maxSlice is where more batches from one process stop being worth their time.
	maxSlice = 50 * time.Millisecond

	// A row that costs a side more than costlyRow a round takes costlyRounds, unless it asks for fewer.
	costlyRow    = 200 * time.Millisecond
	costlyRounds = 10
)

// A clock tracks a budget. One that the user gave covers everything; a default one leaves the checks out.
type clock struct {
	end    time.Time
	budget time.Duration
	given  bool
}

func newClock(j *Job, fallback time.Duration) clock {
	budget := cmp.Or(j.config.Budget, fallback)
	return clock{j.started.Add(budget), budget, j.config.Budget > 0}
}

func (c *clock) pause(d time.Duration) {
	if !c.given {
		c.end = c.end.Add(d)
	}
}

func (c *clock) remaining() time.Duration { return time.Until(c.end) }

// fixedRounds is the schedule of `run`: every row takes part in every round, and
// the length of a sample adapts so that the rounds fill the budget.
type fixedRounds struct {
	clock
	job *Job
	// slice is the latest round's.
	slice    time.Duration
	estimate time.Time
}

func newFixedRounds(j *Job) *fixedRounds {
	rounds := cmp.Or(j.config.Rounds, defaultRounds)
	return &fixedRounds{clock: newClock(j, roundTime*time.Duration(rounds*len(j.sides))), job: j}
}

func (f *fixedRounds) next(done int, rows []*row) ([]*row, time.Duration, error) {
	var chosen []*row
	var overhead time.Duration // what the round would cost with the shortest samples
	tasks := 0
	for _, r := range rows {
		if f.takesPart(r, done) {
			sides := len(r.live())
			chosen, tasks = append(chosen, r), tasks+sides
			overhead += max(r.last-max(f.slice-minBatches*batchTime, 0)*time.Duration(sides), 0)
		}
	}
	if done == 1 {
		overhead /= 2 // the first round also calibrated, and filled the drivers' caches
	}
	roundsLeft := f.roundsLeft(done, overhead)
	if roundsLeft <= 0 || len(chosen) == 0 {
		return nil, 0, nil
	}
	share := f.remaining() / time.Duration(roundsLeft)
	if done == 0 {
		share /= 3
	}
	f.slice = min(max((share-overhead)/time.Duration(tasks), 0), maxSlice)
	if done > 0 {
		f.slice = min(f.slice+minBatches*batchTime, maxSlice)
		f.estimate = time.Now().Add(time.Duration(roundsLeft) * (overhead + time.Duration(tasks)*(f.slice-minBatches*batchTime)))
	}
	return chosen, f.slice, nil
}

// roundsLeft returns how many more rounds to plan for, given the least that one costs.
func (f *fixedRounds) roundsLeft(done int, overhead time.Duration) int {
	asked := f.job.config.Rounds
	switch {
	case f.given && done > 0 && f.remaining() < overhead/2:
		return 0
	case asked > 0:
		return asked - done
	case f.given:
		return max(defaultRounds-done, 1)
	case f.remaining() < overhead*time.Duration(minRounds-done+1):
		return max(minRounds-done, 0)
	}
	return defaultRounds - done
}

// takesPart spreads a costly row's rounds over the run, unless the user set the rounds.
func (f *fixedRounds) takesPart(r *row, done int) bool {
	if f.job.config.Rounds > 0 || r.rounds < 2 && r.point.Rounds == 0 || r.last < costlyRow*time.Duration(len(r.tasks)) {
		return true
	}
	limit := cmp.Or(r.point.Rounds, costlyRounds)
	return r.rounds*minRounds <= done*limit
}

func (f *fixedRounds) overdue() bool { return f.given && f.remaining() < -f.budget/20 }

func (f *fixedRounds) left() time.Duration {
	if f.given {
		return max(f.remaining(), 0)
	}
	return max(time.Until(f.estimate), 0)
}
