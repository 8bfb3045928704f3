//go:build linux && cgo

package explain

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"time"

	"github.com/montanaflynn/stats"

	"github.com/accelbench/accelbench/internal/explain/intercept"
	"github.com/accelbench/accelbench/internal/explain/trace"
	"github.com/accelbench/accelbench/internal/measure"
	"github.com/accelbench/accelbench/internal/program"
	"github.com/accelbench/accelbench/internal/worker"
	"github.com/accelbench/accelbench/report/evidence"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/verdict"
)

// This file runs a program in rounds, and judges the time of each of its parts.

const (
	// Rounds go on until every part is settled: for at least fewestRounds, and for any open part while the user's patience lasts.
	fewestRounds, patience = 3, 30 * time.Second
	// A part that looks worse is followed for up to mostRounds, or for longestWait.
	mostRounds, longestWait = 32, 10 * time.Minute
	// leastGrowth is the share of the whole run by which a part must grow, beyond the usual threshold, to be a cause of anything.
	leastGrowth = 0.01
)

type kind string

const (
	wholeRun kind = "run"
	call     kind = "call"
	build    kind = "build"
	kernel   kind = "kernel"
	library  kind = "library"
)

type part struct {
	kind kind
	name string
}

func (p part) String() string { return string(p.kind) + "/" + p.name }

// A sample is one round under one driver.
type sample struct {
	costs map[part]intercept.Cost
	// activities has the libraries by their stems.
	activities map[evidence.Activity]float64
}

func (s sample) add(kind kind, c intercept.Cost) {
	p := part{kind, c.Name}
	s.costs[p] = intercept.Cost{Count: s.costs[p].Count + c.Count, Seconds: s.costs[p].Seconds + c.Seconds}
}

// rounds holds the samples of each side.
type rounds struct {
	*investigation
	profiler *trace.Profiler
	samples  evidence.Pair[[]sample]
	// files holds the newer name of each library by its stem.
	files map[string]string
}

// takeRounds fills the lists of costs. Time matters less once a kernel differs, and nothing is judged of a program that fails.
func (v *investigation) takeRounds(differs bool) (err error) {
	r := &rounds{investigation: v, profiler: trace.NewProfiler(), files: map[string]string{}}
	defer r.summarise()
	defer r.profiler.Close()
	config, began := &v.job.Config, worker.Now()
	for more := true; more; {
		if config.Progress != nil {
			config.Progress(measure.Progress{Round: v.Rounds + 1, Name: v.Program})
		}
		if err := r.takeRound(); err != nil {
			return err
		}
		v.Rounds++
		spent := worker.Now().Sub(began)
		switch state := r.state(); {
		case config.Budget > 0 && worker.Now().Add(spent/time.Duration(v.Rounds)).Sub(v.started) > config.Budget:
			more = false
		case config.Rounds > 0:
			more = v.Rounds < config.Rounds
		case r.failed():
			more = false
		case v.Rounds < fewestRounds:
		case differs, state == verdict.Settled:
			more = false
		default:
			more = config.Budget > 0 || spent < patience || state == verdict.LooksWorse && v.Rounds < mostRounds && spent < longestWait
		}
	}
	return nil
}

func (r *rounds) failed() bool { return r.Faults != evidence.Pair[string]{} }

// takeRound times the calls in one run, and takes samples in another, so that neither disturbs the other.
func (r *rounds) takeRound() error {
	var round evidence.Pair[sample]
	for _, pass := range []func(int, *sample) (*program.Result, error){r.profile, r.timeCalls} {
		for _, side := range rand.Perm(len(round)) {
			if !r.runs(side) {
				continue
			}
			if round[side].costs == nil {
				round[side].costs = map[part]intercept.Cost{}
			}
			result, err := pass(side, &round[side])
			if err != nil {
				return err
			} else if result == nil {
				continue
			}
			// A sample can cut a system call short, which some programs do not survive.
			if result.Outcome.Bad() && r.Faults[side] == "" {
				reason := r.job.Sides[side].Out.Text(result.Reason)
				if result, err = r.program.Under(side).Run(r.ctx); err != nil {
					return err
				} else if !result.Outcome.Bad() {
					r.gap("Under %s a run failed while it was watched (%s), and worked when repeated unwatched, so the times of its parts may be short.", r.job.Sides[side].Label, reason)
				}
			}
			round[side].costs[part{kind: wholeRun}] = intercept.Cost{Count: 1, Seconds: result.Wall.Seconds()}
			if result.Outcome.Bad() && r.Faults[side] == "" {
				r.Faults[side] = "in a later run, " + r.job.Sides[side].Out.Text(result.Reason)
			}
		}
	}
	for side, s := range round {
		if s.costs != nil {
			r.samples[side] = append(r.samples[side], s)
		}
	}
	return nil
}

func (r *rounds) profile(side int, s *sample) (*program.Result, error) {
	var stop func() (map[evidence.Activity]float64, error)
	command := r.program.Under(side)
	command.Started = func(ancestor int) { stop = r.profiler.Watch(ancestor) }
	result, err := command.Run(r.ctx)
	if stop == nil {
		return result, err
	}
	activities, denied := stop()
	if errors.Is(denied, trace.ErrForbidden) {
		r.gap("The time by library is unknown, because %v.", denied)
	}
	s.activities = map[evidence.Activity]float64{}
	for a, seconds := range activities {
		file := r.nameOf(side, a.Library)
		if a.Library = evidence.LibraryStem(file); side == newSide || r.files[a.Library] == "" {
			r.files[a.Library] = file
		}
		s.activities[a] += seconds
		s.add(library, intercept.Cost{Name: a.Library, Seconds: seconds})
	}
	return result, err
}

func (r *rounds) timeCalls(side int, s *sample) (*program.Result, error) {
	if r.way == nil {
		return nil, nil
	}
	result, recording, dir, err := r.intercepted(side, r.way, 0)
	if os.RemoveAll(dir); err != nil {
		return nil, err
	}
	for kind, costs := range map[kind][]intercept.Cost{call: recording.Calls, build: recording.Builds} {
		for _, c := range costs {
			s.add(kind, c)
		}
	}
	for _, k := range recording.Kernels {
		if s.add(kernel, k.Cost); side == newSide && !slices.Contains(r.built[k.Name], k.Key) {
			r.built[k.Name] = append(r.built[k.Name], k.Key)
		}
	}
	return result, nil
}

func (r *rounds) parts() []part {
	all := map[part]intercept.Cost{}
	for _, s := range slices.Concat(r.samples[:]...) {
		maps.Copy(all, s.costs)
	}
	return slices.Collect(maps.Keys(all))
}

// medians returns NaN for a side without samples.
func (r *rounds) medians(p part) (seconds, count evidence.Pair[float64]) {
	for side, samples := range r.samples {
		var times, counts []float64
		for _, s := range samples {
			times, counts = append(times, s.costs[p].Seconds), append(counts, float64(s.costs[p].Count))
		}
		seconds[side], _ = stats.Median(times)
		count[side], _ = stats.Median(counts)
	}
	return seconds, count
}

var decision = verdict.Options{Threshold: verdict.DefaultThreshold}

// paired returns the parts as the rows of a paired comparison. Each is set on a base that makes the threshold of it
// leastGrowth of the run. That also gives a ratio to a part that one side lacks.
func (r *rounds) paired() (runs evidence.Pair[*record.Run]) {
	whole, _ := r.medians(part{kind: wholeRun})
	parts := r.parts()
	for side, samples := range r.samples {
		runs[side] = &record.Run{Header: record.Header{Format: 1, Label: r.job.Sides[side].Label, Pair: "explain"}}
		for _, p := range parts {
			base := whole[oldSide] * leastGrowth / decision.Threshold
			if p.kind == wholeRun {
				base = 0
			}
			result := record.Result{Name: p.String(), Unit: record.Seconds, Outcome: record.OK}
			for _, s := range samples {
				result.Samples = append(result.Samples, base+s.costs[p].Seconds)
			}
			runs[side].Results = append(runs[side].Results, result)
		}
	}
	return runs
}

// state returns the most pressing of any part. It may be Settled only when the decision allows a look.
func (r *rounds) state() verdict.State {
	if r.failed() {
		return verdict.Open
	}
	runs, state := r.paired(), verdict.Open
	if verdict.IsLook(r.Rounds) {
		state = verdict.Settled
	}
	for _, own := range verdict.States(runs[oldSide], runs[newSide], decision) {
		state = max(state, own)
	}
	return state
}

func unmeasured(name string, count int) evidence.Cost {
	return evidence.Cost{Name: name, Seconds: evidence.Pair[float64]{math.NaN(), math.NaN()}, Count: evidence.Pair[float64]{float64(count), math.NaN()}}
}

func byGrowth(a, b evidence.Cost) int {
	return cmp.Or(cmp.Compare(b.Growth(), a.Growth()), cmp.Compare(b.Seconds[oldSide], a.Seconds[oldSide]), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Library, b.Library))
}

func (r *rounds) summarise() {
	judged := map[string]verdict.Row{}
	if r.Rounds > 0 && !r.failed() {
		runs := r.paired()
		if comparison, err := verdict.Compare(runs[:1], runs[1:], decision); err == nil {
			for _, row := range comparison.Rows {
				judged[row.Name] = row
			}
		}
	}
	lists := map[kind][]evidence.Cost{}
	for _, p := range r.parts() {
		c := evidence.Cost{Name: p.name, Verdict: judged[p.String()].Verdict, Suspect: judged[p.String()].Suspect}
		if c.Seconds, c.Count = r.medians(p); p.kind == library && c.Seconds == (evidence.Pair[float64]{}) {
			continue // It had a stray sample or two.
		} else if p.kind == library {
			c = r.addFunctions(c)
		}
		lists[p.kind] = append(lists[p.kind], c)
	}
	for _, list := range lists {
		slices.SortFunc(list, byGrowth)
	}
	slices.SortFunc(r.Functions, byGrowth)
	if r.Calls, r.Builds, r.Libraries = lists[call], lists[build], lists[library]; r.Rounds > 0 {
		r.Time = lists[wholeRun][0]
	}
	for _, c := range lists[kernel] {
		r.Kernels = append(r.Kernels, evidence.Kernel{Cost: c})
	}
}

// addFunctions divides a library's time as the samples of all rounds do, since one round has too few for a function.
func (r *rounds) addFunctions(whole evidence.Cost) evidence.Cost {
	stem, functions := whole.Name, map[string]evidence.Cost{}
	whole.Name = r.files[stem]
	for side, samples := range r.samples {
		total := 0.0
		for _, s := range samples {
			total += s.costs[part{library, stem}].Seconds
		}
		for _, s := range samples {
			for a, seconds := range s.activities {
				if a.Library != stem {
					continue
				}
				f, share := functions[a.Symbol], whole.Seconds[side]*seconds/total
				if f.Seconds[side] += share; a.Waiting {
					f.Waiting[side] += share
					whole.Waiting[side] += share
				}
				functions[a.Symbol] = f
			}
		}
	}
	for name, f := range functions {
		f.Name, f.Library = name, whole.Name
		for side, samples := range r.samples {
			if samples == nil {
				f.Seconds[side] = math.NaN()
			}
		}
		if f.Seconds != (evidence.Pair[float64]{}) {
			r.Functions = append(r.Functions, f)
		}
	}
	return whole
}
