//go:build linux && cgo

package measure

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/accelbench/accelbench/report/verdict"
)

// These are all the numbers that decide what is measured when.
const (
	// defaultRounds gives a task's spread to about a fifth, and its median to a third of that spread.
	defaultRounds = 16
	// minRounds is the least that a task gets, whatever it costs. Fewer give no interval worth having.
	minRounds = 3
	// maxRounds is how far a comparison follows a task that looks worse. By then its interval is a fraction of its spread.
	maxRounds = 64
	// taskAllowance is a task's time in each round, on one driver. A task that needs twice that is in every second round.
	// It covers loading a cached kernel and filling a large buffer, so mostly builds exceed it.
	taskAllowance = 250 * time.Millisecond
	// programAllowance is the same for a user's program on all drivers, whose default rounds then take at most ten minutes.
	programAllowance = 10 * time.Minute / defaultRounds
	// nodeAllowance is the same for all tasks that span the node, with the starts of their processes. Their default rounds take about 40 s.
	nodeAllowance = 40 * time.Second / defaultRounds
	// patience is how long a comparison goes on for any undecided task, however many rounds that makes. A user will wait that long for a sharper answer.
	patience = 30 * time.Second
	// overrun is the share of a budget by which work in progress may pass it before it is abandoned.
	overrun = 0.05
	// The soaks share soaksTime, or at most a tenth of a budget. One needs minSoakTime for its phases, and gains little after maxSoakTime.
	soaksTime, minSoakTime, maxSoakTime = 1500 * time.Millisecond, 50 * time.Millisecond, 500 * time.Millisecond
)

// A schedule is the one measuring loop. It takes rounds of the tasks that are not done, until none is left or the deadline has come.
type schedule struct {
	now func() time.Time
	// started is when the command began. deadline is zero without a budget.
	started, deadline time.Time
	// rounds is the number that the user asked for, or 0.
	rounds int
	// judge, which only a comparison has, sets the state of the tasks from their samples so far.
	judge func([]*Task)

	// round counts the finished rounds, and second is when the second began. The first is no guide to the others, since it fills caches.
	round  int
	second time.Time
}

// A meter does the measuring for a schedule.
type meter interface {
	// sample takes one sample of the task from each driver, and returns the time to charge it.
	sample(*Task) (time.Duration, error)
	// endGroup ends the workers that served the samples since the last call.
	endGroup() error
	endRound() error
}

// A progress is how far the schedule has come with one task.
type progress struct {
	// samples counts those of this job, and resumed those that a saved comparison already had.
	samples, resumed int
	// cost is the least time that a sample took. A slower one met a cold cache or a busy machine.
	cost time.Duration
	// groupCost is the same for a round of the task's whole group.
	groupCost time.Duration
	state     verdict.State
}

func (s *schedule) run(tasks []*Task, m meter) error {
	for s.round = 0; s.round == 0 || slices.ContainsFunc(tasks, s.wants); s.round++ {
		if s.round == 1 {
			s.second = s.now()
		}
		var look []*Task
		for _, group := range s.draw(tasks) {
			began := s.now()
			for _, t := range group {
				if !s.wants(t) {
					continue // Its time has gone to the tasks before it.
				}
				cost, err := m.sample(t)
				if err != nil {
					return err
				}
				t.samples, t.cost = t.samples+1, min(cmp.Or(t.cost, cost), cost)
				if t.samples == minRounds || verdict.IsLook(t.resumed+t.samples) {
					look = append(look, t)
				}
			}
			if err := m.endGroup(); err != nil {
				return err
			}
			took := s.now().Sub(began)
			for _, t := range group {
				t.groupCost = min(cmp.Or(t.groupCost, took), took)
			}
		}
		if err := m.endRound(); err != nil {
			return err
		}
		if s.judge != nil && look != nil {
			s.judge(look)
		}
	}
	return nil
}

// wants is the criterion: it reports whether a task is to have another sample.
func (s *schedule) wants(t *Task) bool {
	hasHad := func(rounds int) bool { return float64(t.samples) >= float64(rounds)*s.share(t) }
	switch {
	case t.ended(), s.rounds > 0 && hasHad(s.rounds):
		return false
	case t.state == verdict.Settled && (t.program == nil || hasHad(defaultRounds)):
		// A sample of a benchmark has thousands of calls. A program needs many runs to show that one in four stalls.
		return false
	case !s.deadline.IsZero():
		return t.samples < t.fewest() || s.now().Add(t.cost).Before(s.deadline)
	case s.rounds > 0:
		return true
	case s.judge != nil && s.now().Sub(s.started) < patience:
		return true
	case t.state == verdict.LooksWorse:
		return !hasHad(maxRounds)
	}
	return !hasHad(defaultRounds)
}

// share returns the part of the rounds in which a task takes part.
func (s *schedule) share(t *Task) float64 {
	allowance, cost := taskAllowance, t.cost
	if t.program != nil {
		allowance = programAllowance
	} else if t.Point.WholeNode {
		allowance, cost = nodeAllowance, t.groupCost
	}
	if s.rounds > 0 || cost <= allowance {
		return 1
	}
	return max(float64(allowance)/float64(cost), float64(minRounds)/defaultRounds)
}

// draw returns the tasks of the next round, grouped by the worker that serves them. The order of both is drawn afresh, so that
// whatever one task leaves behind for the next shows as spread. The first round keeps the list's order, which a file's readers go by.
func (s *schedule) draw(tasks []*Task) (groups [][]*Task) {
	var due []*Task
	for _, t := range tasks {
		if s.wants(t) && t.samples <= int(math.Floor(float64(s.round)*s.share(t))) {
			due = append(due, t)
		}
	}
	if s.round > 0 {
		shuffle(due)
	}
	groups = byGroup(due)
	if s.round > 0 {
		shuffle(groups)
	}
	return groups
}

func shuffle[T *Task | []*Task | *Measurement](items []T) {
	rand.Shuffle(len(items), func(a, b int) { items[a], items[b] = items[b], items[a] })
}

// left estimates the time that remains from the mean round. It returns 0 while that is unknown.
func (s *schedule) left() time.Duration {
	left := time.Duration(math.MaxInt64)
	if !s.deadline.IsZero() {
		left = s.deadline.Sub(s.now())
	}
	if s.round > 1 && (s.rounds > 0 || s.deadline.IsZero()) {
		spent := s.now().Sub(s.second)
		left = min(left, spent/time.Duration(s.round-1)*time.Duration(cmp.Or(s.rounds, defaultRounds)-s.round))
	}
	if left == math.MaxInt64 {
		return 0
	}
	return max(left, 0)
}

// soakTime returns the time for each of so many soaks.
func soakTime(budget time.Duration, soaks int) time.Duration {
	all := min(soaksTime, cmp.Or(budget/10, soaksTime))
	return min(max(all/time.Duration(max(soaks, 1)), minSoakTime), maxSoakTime)
}
