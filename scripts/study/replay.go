//go:build linux

package main

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/montanaflynn/stats"

	"github.com/accelbench/accelbench/report/record"
	names "github.com/accelbench/accelbench/report/record/harness"
	"github.com/accelbench/accelbench/report/verdict"
)

// This file replays unchanged runs with planted changes, through the gate and through a baseline.

// A gate judges two runs at a threshold.
type gate func(old, new *record.Run, threshold float64) verdict.Gate

func ours(old, new *record.Run, threshold float64) verdict.Gate {
	return must(verdict.Compare([]*record.Run{old}, []*record.Run{new}, verdict.Options{Threshold: threshold})).Verdict
}

// baseline is the simplest rule worth beating. It fails a change beyond the threshold and
// 2.7 times the two sides' spreads, and is undecided about any other that is beyond 25%.
func baseline(old, new *record.Run, threshold float64) verdict.Gate {
	answer, after := verdict.Pass, times(new)
	for name, before := range times(old) {
		switch change := math.Log(median(after[name]) / median(before)); {
		case names.Owns(name):
		case change > max(math.Log1p(threshold), 2.7*math.Hypot(spread(before), spread(after[name]))):
			return verdict.Fail
		case change > math.Log(1.25):
			answer = verdict.Inconclusive
		}
	}
	return answer
}

// spread is the standard deviation of the samples' logarithms, as their 10th and 90th percentiles give it.
func spread(samples []float64) float64 {
	if len(samples) < 2 {
		return 0
	}
	return math.Log(must(stats.Percentile(samples, 90))/must(stats.Percentile(samples, 10))) / 2.56
}

// rewritten returns a copy of run in which change has replaced the samples of each time and rate.
func rewritten(run *record.Run, change func(r record.Result, sample float64) float64) *record.Run {
	copy := *run
	copy.Results = slices.Clone(run.Results)
	for i, r := range run.Results {
		if strings.HasSuffix(r.Unit, record.Seconds) || r.HigherIsBetter {
			copy.Results[i].Samples = nil
			for _, sample := range r.Samples {
				copy.Results[i].Samples = append(copy.Results[i].Samples, change(r, sample))
			}
		}
	}
	return &copy
}

// slowed makes one case slower by a share.
func slowed(run *record.Run, name string, loss float64) *record.Run {
	return rewritten(run, func(r record.Result, sample float64) float64 {
		if record.CaseOf(r.Name) != name {
			return sample
		} else if r.HigherIsBetter {
			return sample / (1 + loss)
		}
		return sample * (1 + loss)
	})
}

// calm returns the run as a dedicated node would give it: each value is its row's median, with 0.5% of noise.
func calm(run *record.Run, random *rand.Rand) *record.Run {
	noise := func() float64 { return math.Exp(0.005 * random.NormFloat64()) }
	quiet := rewritten(run, func(r record.Result, _ float64) float64 { return median(r.Samples) * noise() })
	quiet.Yardsticks = map[string][]record.Yardstick{}
	for _, name := range slices.Sorted(maps.Keys(run.Yardsticks)) {
		for range run.Yardsticks[name] {
			first := run.Yardsticks[name][0]
			quiet.Yardsticks[name] = append(quiet.Yardsticks[name], record.Yardstick{Chain: first.Chain * noise(), Contention: first.Contention * noise()})
		}
	}
	return quiet
}

// timedCases lists the cases in which a loss can be planted.
func timedCases(run *record.Run) []string {
	cases := map[string]bool{}
	for name := range times(run) {
		if !names.Owns(name) {
			cases[record.CaseOf(name)] = true
		}
	}
	return slices.Sorted(maps.Keys(cases))
}

// A scenario is one line of the study. It plants its loss, unless that is 0, in each timed case in turn.
type scenario struct {
	title           string
	calm            bool
	loss, threshold float64
	// met says whether the gate's answers are good enough. It may be nil.
	met func(ours, baseline answerCounts) bool
}

// answerCounts counts a gate's answers.
type answerCounts map[verdict.Gate]int

func (a answerCounts) share(answer verdict.Gate) float64 {
	return float64(a[answer]) / float64(a[verdict.Pass]+a[verdict.Fail]+a[verdict.Inconclusive])
}

func (a answerCounts) String() string {
	return fmt.Sprintf("%4d fail %4d pass %4d undecided", a[verdict.Fail], a[verdict.Pass], a[verdict.Inconclusive])
}

var scenarios = []scenario{
	{"unchanged", false, 0, verdict.DefaultThreshold, func(a, b answerCounts) bool {
		return a.share(verdict.Fail) <= min(0.02, b.share(verdict.Fail)) && a.share(verdict.Pass) >= max(0.7, b.share(verdict.Pass))
	}},
	{"one case 10% slower", false, 0.10, verdict.DefaultThreshold, nil},
	{"one case 35% slower", false, 0.35, verdict.DefaultThreshold, func(a, b answerCounts) bool { return a.share(verdict.Pass) <= min(0.05, b.share(verdict.Pass)) }},
	{"calm, unchanged", true, 0, verdict.DefaultThreshold, func(a, _ answerCounts) bool { return a.share(verdict.Pass) == 1 }},
	{"calm, 8% slower", true, 0.08, verdict.DefaultThreshold, func(a, _ answerCounts) bool { return a.share(verdict.Fail) == 1 }},
	{"calm, 3% slower, threshold 2", true, 0.03, 0.02, func(a, _ answerCounts) bool { return a.share(verdict.Fail) == 1 }},
}

// replay judges every old run against every new one but itself. A calm scenario judges two rewrites of each old run.
func (s scenario) replay(olds, news []*record.Run, judge gate) answerCounts {
	answers, random := answerCounts{}, rand.New(rand.NewPCG(1, 2))
	for _, old := range olds {
		against := news
		if s.calm {
			old, against = calm(old, random), []*record.Run{calm(old, random)}
		}
		for _, new := range against {
			if new == old {
				continue
			}
			if s.loss == 0 {
				answers[judge(old, new, s.threshold)]++
				continue
			}
			for _, name := range timedCases(new) {
				answers[judge(old, slowed(new, name, s.loss), s.threshold)]++
			}
		}
	}
	return answers
}
