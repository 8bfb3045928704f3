//go:build linux && cgo

package selftest

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/accelbench/accelbench/backends/conformance"
	"github.com/accelbench/accelbench/internal/measure"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/pattern"
)

// The weights of the steps divide the time. Those with a fixed amount of work come first, the most
// telling ahead, and may overdraw their shares. The last three fit their work to what is left.
var steps = []struct {
	name   string
	weight int
	take   func(*subject, context.Context) result
}{
	{"conformance", 2, (*subject).conform},
	{"checks", 5, (*subject).check},
	{"timings", 4, (*subject).time},
	{"peaks", 0, func(s *subject, _ context.Context) result { return holdAgainstPeaks(s.device.Info, s.timed) }},
	{"explain", 2, (*subject).explain},
	{"fuzz", 1, (*subject).fuzz},
	{"ab", 3, (*subject).ab},
	{"compare", 3, (*subject).compare},
}

// sample selects benchmarks that wait for the device in different ways, and share one worker. So a round opens one context.
const sample = "^(Kernel|Launch|Copy)$/^(matmul|bandwidth|empty|chain|host)$"

// These are the exit statuses of accelbench's commands.
const exitFailed, exitUsage, exitUndecided = 1, 2, 3

func (s *subject) conform(ctx context.Context) result {
	s.device.Session.Scratch = s.empty
	var violations []string
	w, err := s.device.Start(ctx, measure.DefaultTimeout)
	if err == nil {
		w.Allow(0)
		if violations, err = w.Conform(); err == nil {
			err = w.Exit(measure.MinLoadTimeout)
		}
	}
	if err != nil && ctx.Err() == nil {
		violations = append(violations, err.Error())
	}
	s.log(violations)
	// The checks say more of what only the driver gets wrong.
	violations = slices.DeleteFunc(violations, func(v string) bool { return conformance.IsAmong(v, conformance.Findings()) })
	switch {
	case len(violations) > 0:
		return result{fail, violations}
	case err != nil:
		return result{outcome: cut}
	}
	return result{outcome: pass}
}

func (s *subject) check(ctx context.Context) result {
	_, r := s.run(ctx, ".txt", "--only", "checks")
	return r
}

func (s *subject) time(ctx context.Context) (r result) {
	s.timed, r = s.run(ctx, ".txt", "--only", "timings", "--rounds", "1")
	return r
}

// run measures into a file of the step. A fault fails it even if it was cut off.
func (s *subject) run(ctx context.Context, suffix string, flags ...string) (*record.Run, result) {
	e := s.measure(ctx, append([]string{"run", "--all", "--driver", s.driver(), "-o", s.path(suffix)}, flags...)...)
	e.out = nil // The file says the same, more briefly.
	runs, _, err := record.Load(s.path(suffix), nil)
	if err != nil {
		return nil, e.failure()
	}
	run := runs[0]
	switch faults := faultsIn(run); {
	case faults != nil:
		return run, result{fail, faults}
	case e.status != 0:
		return run, e.failure()
	case run.Partial:
		return run, result{outcome: cut}
	}
	return run, result{outcome: pass}
}

func faultsIn(run *record.Run) (faults []string) {
	for _, r := range run.Results {
		if r.Outcome.Bad() {
			faults = append(faults, fmt.Sprintf("%s: %s: %s", r.Name, r.Outcome, r.Reason))
		}
	}
	for _, f := range run.Findings {
		if f.Status == record.Fail {
			faults = append(faults, fmt.Sprintf("%s: %s: %s", f.Name, f.Value, f.Detail))
		}
	}
	return slices.Compact(faults) // A benchmark has a row for each unit.
}

// rounds returns the flags for the default rounds of the sample, or as many as fit in a time.
func rounds(within time.Duration) []string {
	return []string{"--bench", sample, "--only", "timings", "--rounds", "16", "--budget", budget(within)}
}

func budget(d time.Duration) string { return max(d.Round(time.Millisecond), time.Millisecond).String() }

// judge turns the ending of a gate on a driver against itself into a result.
func judge(e ending) result {
	switch e.status {
	case 0:
		return result{outcome: pass}
	case exitFailed:
		return result{fail, append([]string{"nothing changed, so this is a false alarm or an unsteady device:"}, e.out...)}
	case exitUndecided:
		return result{open, e.out[:min(len(e.out), 1)]}
	}
	return e.failure()
}

func (s *subject) ab(ctx context.Context) result {
	if s.device.Session.Plan.Device.OneProcess {
		return because(skip, "only one process can have the device open")
	}
	e := s.measure(ctx, append([]string{"ab", "--all", s.driver(), s.driver(), "-o", s.path("")}, rounds(s.share)...)...)
	if runs, _, err := record.Load(s.path("/new.txt"), nil); e.status != exitFailed && err == nil && runs[0].Partial {
		return result{outcome: cut}
	}
	return judge(e)
}

func (s *subject) compare(ctx context.Context) result {
	const old, new = "-old.txt", "-new.txt"
	// A third of the share is left for rounds that end late, and for comparing.
	for _, side := range []string{old, new} {
		if _, r := s.run(ctx, side, rounds(s.share/3)...); r.outcome != pass {
			return r
		}
	}
	return judge(s.command(ctx, "compare", "--all", s.path(old), s.path(new)))
}

func (s *subject) explain(ctx context.Context) result {
	if s.device.Session.Plan.Device.OneProcess {
		return because(skip, "only one process can have the device open")
	}
	if s.timed == nil {
		return because(skip, "no benchmark was timed")
	}
	selected, _ := pattern.Compile(sample)
	at := slices.IndexFunc(s.timed.Results, func(r record.Result) bool { return r.Outcome == record.OK && selected.Match(r.Name) })
	if at < 0 {
		return because(skip, "no kernel or copy was timed")
	}
	// It gets no budget, since one that ended the first round would leave nothing to explain.
	flags := []string{"--bench", pattern.Exactly(s.timed.Results[at].Name), "--only", "timings", "--rounds", "3"}
	if e := s.measure(ctx, append([]string{"explain", s.driver(), s.driver(), "-o", s.path("")}, flags...)...); e.status != 0 {
		return e.failure()
	}
	return result{outcome: pass}
}

func (s *subject) fuzz(ctx context.Context) result {
	// This shows that the search works, which takes far less time than a search that is worth making.
	const enough = 5 * time.Second
	within := min(s.share*3/4, enough+4*s.device.StartTime())
	switch e := s.measure(ctx, "fuzz", "--driver", s.driver(), "--seed", "1", "--budget", budget(within), "-o", s.path("")); e.status {
	case 0:
		return result{outcome: pass}
	case exitUsage:
		return result{skip, e.err}
	case exitUndecided:
		return result{cut, e.err}
	default:
		return e.failure()
	}
}
