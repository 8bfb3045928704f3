//go:build linux && cgo

package measure

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/accelbench/accelbench/report/verdict"
)

const ms = time.Millisecond

// A fakeMeter moves a fake clock by made-up costs, under the real loop.
type fakeMeter struct {
	schedule
	clock  time.Time
	tasks  []*Task
	costs  map[*Task]time.Duration
	checks time.Duration
	// firstCost, if set, is added to each task's first sample, as a cold cache does.
	firstCost time.Duration
	// orders holds the names of each round.
	orders []string
}

// newFakeMeter has a task for each cost, and a worker for each three tasks.
func newFakeMeter(costs ...time.Duration) *fakeMeter {
	f := &fakeMeter{clock: time.Unix(1, 0), costs: map[*Task]time.Duration{}, orders: []string{""}}
	f.schedule = schedule{now: func() time.Time { return f.clock }, started: f.clock}
	for i, cost := range costs {
		r := &Task{Name: fmt.Sprint(i), group: fmt.Sprint(i / 3), Measurements: []*Measurement{{}}}
		f.tasks, f.costs[r] = append(f.tasks, r), cost
	}
	return f
}

func (f *fakeMeter) sample(r *Task) (time.Duration, error) {
	cost := f.costs[r]
	if r.samples == 0 {
		cost += f.firstCost
	}
	f.clock = f.clock.Add(cost)
	f.orders[len(f.orders)-1] += r.Name + " "
	return cost, nil
}

func (f *fakeMeter) endGroup() error { return nil }

func (f *fakeMeter) endRound() error {
	if f.round == 0 {
		f.clock = f.clock.Add(f.checks)
	}
	f.orders = append(f.orders, "")
	return nil
}

// samples runs the schedule, and returns how many each task got.
func (f *fakeMeter) samples(t *testing.T) (counts []int) {
	if err := f.run(f.tasks, f); err != nil {
		t.Fatal(err)
	}
	for _, r := range f.tasks {
		counts = append(counts, r.samples)
	}
	return counts
}

func TestCostlyTasksGetFewerRoundsSpreadOverTheRun(t *testing.T) {
	f := newFakeMeter(10*ms, 500*ms, 3000*ms)
	if got := f.samples(t); !slices.Equal(got, []int{16, 8, 3}) {
		t.Errorf("got %v samples", got)
	}
	if late := strings.Join(f.orders[10:], ""); !strings.Contains(late, "1") || !strings.Contains(late, "2") {
		t.Errorf("the costly tasks end early: %q", f.orders)
	}
}

func TestAColdCacheCostsNoSamples(t *testing.T) {
	f := newFakeMeter(10*ms, 60*ms)
	f.firstCost = 2 * time.Second
	if got := f.samples(t); !slices.Equal(got, []int{16, 16}) {
		t.Errorf("got %v samples", got)
	}
}

func TestRoundsAreForEveryTask(t *testing.T) {
	f := newFakeMeter(10*ms, 3000*ms)
	f.rounds = 7
	if got := f.samples(t); !slices.Equal(got, []int{7, 7}) {
		t.Errorf("got %v samples", got)
	}
}

func TestEachRoundHasItsOwnOrder(t *testing.T) {
	f := newFakeMeter(slices.Repeat([]time.Duration{ms}, 18)...)
	f.samples(t)
	if distinct := slices.Compact(slices.Sorted(slices.Values(f.orders[:16]))); len(distinct) < 15 {
		t.Errorf("16 rounds had the orders %q", distinct)
	}
}

func TestABudgetIsKeptWithItsChecks(t *testing.T) {
	costs := slices.Concat(slices.Repeat([]time.Duration{15 * ms}, 110), slices.Repeat([]time.Duration{2000 * ms}, 3))
	for budget := 30 * time.Second; budget < 5*time.Minute; budget += 7 * time.Second {
		f := newFakeMeter(costs...)
		f.checks, f.deadline = 20*time.Second, f.started.Add(budget)
		counts := f.samples(t)
		if took := f.clock.Sub(f.started); took > budget || took < budget*99/100 || slices.Min(counts) < 1 {
			t.Errorf("a budget of %v took %v, with %d samples at least", budget, took, slices.Min(counts))
		}
	}
}

func TestAComparisonFollowsWhatIsInDoubt(t *testing.T) {
	states := []verdict.State{verdict.Settled, verdict.Open, verdict.LooksWorse}
	for cost, want := range map[time.Duration][]int{120 * ms: {8, 16, 64}, 10 * ms: {8, 1496, 1496}} {
		f := newFakeMeter(cost, cost, cost)
		if cost > 10*ms {
			f.checks = patience
		}
		f.judge = func(tasks []*Task) {
			for _, r := range tasks {
				if verdict.IsLook(r.samples) {
					r.state = states[slices.Index(f.tasks, r)]
				}
			}
		}
		if got := f.samples(t); !slices.Equal(got, want) {
			t.Errorf("tasks of %v got %v samples, want %v", cost, got, want)
		}
	}
}

func TestTimeLeftFollowsTheMeanRound(t *testing.T) {
	f := newFakeMeter()
	f.round, f.second, f.clock = 4, f.clock, f.clock.Add(6*time.Second)
	if got := f.left(); got != 24*time.Second {
		t.Errorf("after three more rounds in 6 s: got %v", got)
	}
	if f.deadline = f.clock.Add(time.Minute); f.left() != time.Minute {
		t.Errorf("with a budget: got %v", f.left())
	}
}
