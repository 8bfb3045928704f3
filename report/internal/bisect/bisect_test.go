package bisect

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/verdict"
)

// simulated drivers give noisy paired runs, which the real statistics judge.
type simulated struct {
	// times holds each benchmark's time under each driver. A time of 0 is a crash.
	times map[string][]float64
	// failed holds the items of one check that each driver gets wrong.
	failed   []string
	broken   []int
	random   *rand.Rand
	measured []string
}

func (s *simulated) drivers() Drivers {
	s.random = rand.New(rand.NewPCG(1, 2))
	loads := func(i int) (bool, error) { return !slices.Contains(s.broken, i), nil }
	return Drivers{Labels: make([]string, len(s.times["A"])+len(s.failed)), Loads: loads, Compare: s.compare}
}

func (s *simulated) compare(old, new int, names []string) (*verdict.Comparison, error) {
	s.measured = append(s.measured, names...)
	return verdict.Compare(s.run(old, names), s.run(new, names), verdict.Options{Threshold: verdict.DefaultThreshold})
}

func (s *simulated) run(driver int, names []string) []*record.Run {
	run := &record.Run{Header: record.Header{Format: 1, Pair: "p"}}
	for _, name := range []string{"A", "B"} {
		if s.times[name] == nil || names != nil && !slices.Contains(names, name) {
			continue
		}
		result := record.Result{Name: name, Unit: record.Seconds, Outcome: record.Crashed}
		for i := 0; i < 60 && s.times[name][driver] > 0; i++ {
			result.Outcome, result.Samples = record.OK, append(result.Samples, s.times[name][driver]*(1+0.01*s.random.NormFloat64()))
		}
		run.Results = append(run.Results, result)
	}
	if s.failed != nil {
		finding := record.Finding{Name: "K", Status: record.Pass}
		for item := range strings.FieldsSeq(s.failed[driver]) {
			finding.Status, finding.Failed = record.Fail, append(finding.Failed, record.FailedItem{Name: item, Reason: "wrong"})
		}
		run.Findings = append(run.Findings, finding)
	}
	return []*record.Run{run}
}

func bisect(t *testing.T, s *simulated) (*Result, string) {
	t.Helper()
	result, err := Run(s.drivers())
	if err != nil {
		t.Fatal(err)
	}
	var changes []string
	for _, c := range result.Changes {
		text := fmt.Sprintf("%s%s %s %d-%d", c.Name, c.Item, c.Verdict, c.LastGood, c.FirstBad)
		if c.Gradual {
			text += " gradual"
		}
		changes = append(changes, text)
	}
	return result, strings.Join(changes, "; ")
}

func TestEveryPlaceOfOneStepAmong32(t *testing.T) {
	for step := 1; step <= 32; step++ {
		times := slices.Concat(slices.Repeat([]float64{1}, step), slices.Repeat([]float64{1.3}, 32-step))
		s := &simulated{times: map[string][]float64{"A": times, "B": slices.Repeat([]float64{2}, 32)}}
		result, got := bisect(t, s)
		want := fmt.Sprintf("A slower %d-%d", step-1, step)
		if step == 32 {
			want = ""
		}
		if got != want || result.Comparisons > 7 || result.Unconfirmed != nil || slices.Contains(s.measured, "B") {
			t.Errorf("step at %d: found %q in %d comparisons of %q", step, got, result.Comparisons, s.measured)
		}
	}
}

func TestShapes(t *testing.T) {
	one := func(times ...float64) map[string][]float64 { return map[string][]float64{"A": times} }
	for want, s := range map[string]*simulated{
		"A slower 1-2; A slower 4-5":               {times: one(1, 1, 1.5, 1.5, 1.5, 3, 3)},
		"A slower 1-2":                             {times: one(1, 1, 6, 2)},
		"A slower 1-4":                             {times: one(1, 1, 1, 2, 2, 2), broken: []int{2, 3}},
		"A slower 2-3":                             {times: one(1, 1, 1, 2, 2), broken: []int{0, 4}},
		"A slower 0-2":                             {times: one(1, 0, 2)},
		"B broke 0-1; A slower 2-3":                {times: map[string][]float64{"A": {1, 1, 1, 2}, "B": {1, 0, 0, 0}}},
		"A slower 0-2 gradual":                     {times: one(1, 1.035, 1.075, 1.09)},
		"Ky broke 0-1; Kz broke 2-3":               {failed: []string{"x", "x y w", "y", "x y z"}},
		"A slower 0-1; A slower 1-2; A slower 2-3": {times: one(1, 2, 4, 8)},
	} {
		if _, got := bisect(t, s); got != want {
			t.Errorf("found %q, want %q", got, want)
		}
	}
}

func TestAnAlarmThatDoesNotRepeatBlamesNoDriver(t *testing.T) {
	s := &simulated{times: map[string][]float64{"A": {1, 1, 1, 2}}}
	drivers := s.drivers()
	drivers.Compare = func(old, new int, names []string) (*verdict.Comparison, error) {
		defer func() { s.times["A"][3] = 1 }()
		return s.compare(old, new, names)
	}
	result, err := Run(drivers)
	if err != nil || result.Changes != nil || len(result.Unconfirmed) != 1 {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestTooFewDriversLoad(t *testing.T) {
	for _, broken := range [][]int{{0, 1}, {1, 2}, {0, 1, 2}} {
		if _, err := Run((&simulated{times: map[string][]float64{"A": {1, 1, 1}}, broken: broken}).drivers()); !errors.Is(err, ErrTooFew) {
			t.Errorf("with %v broken: %v", broken, err)
		}
	}
}
