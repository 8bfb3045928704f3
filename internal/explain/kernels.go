//go:build linux && cgo

package explain

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/accelbench/accelbench/internal/explain/intercept"
	"github.com/accelbench/accelbench/internal/measure"
	"github.com/accelbench/accelbench/internal/worker"
	"github.com/accelbench/accelbench/report/evidence"
	"github.com/accelbench/accelbench/report/record"
)

const oldSide, newSide = 0, 1

// A replayer judges the launches that were recorded under the old driver. Each gets the recorded inputs
// under both drivers, so a kernel answers only for its own output, and not for what it was fed.
type replayer struct {
	ctx       context.Context
	job       *measure.Job
	api       intercept.API
	sessions  evidence.Pair[intercept.Session]
	tolerance *float64
	// devices holds the names that the replays saw.
	devices evidence.Pair[string]
}

// A finding is what the replays showed of one kernel of one program.
type finding struct {
	*intercept.Kernel
	output   evidence.Output
	reason   string
	compared int
	// launch is the one that the output is about, and under is its replay under the new driver.
	launch *intercept.Launch
	under  intercept.Replay
	values []evidence.Value
	// parameters is nil until the types are needed.
	parameters []intercept.Parameter
}

func (r *replayer) label(side int) string { return r.job.Sides[side].Label }

// replay keeps its results in a folder for each kernel.
func (r *replayer) replay(side int, f *finding, request intercept.Request) ([]intercept.Replay, error) {
	s, err := r.session(side, f)
	if err != nil {
		return nil, err
	}
	replays, err := r.api.Replay(r.ctx, s, request)
	if err != nil {
		return nil, err
	}
	r.devices[side] = cmp.Or(r.devices[side], replays[0].Device)
	if replays[len(replays)-1].Outcome.Bad() {
		return replays, r.job.Sides[side].CheckFolders(s.Env)
	}
	return replays, nil
}

func (r *replayer) session(side int, f *finding) (intercept.Session, error) {
	s := r.sessions[side]
	s.Results = filepath.Join(s.Recording, fmt.Sprintf("results-%x", f.Key))
	for _, l := range f.Launches {
		s.Hang = max(s.Hang, hangFactor*l.Took)
	}
	return s, os.MkdirAll(s.Results, 0o700)
}

func (r *replayer) typed(f *finding, l *intercept.Launch) (typedLaunch, error) {
	s, err := r.session(oldSide, f)
	if err == nil && f.parameters == nil {
		f.parameters, err = r.api.Parameters(r.ctx, s, l)
	}
	return typedLaunch{l, f.parameters, r.tolerance}, err
}

// judgeAll gives each kernel an equal part of the time that is left. One that has begun gets at least its first launch.
func (r *replayer) judgeAll(kernels []*intercept.Kernel, allowed time.Duration) (all []*finding, err error) {
	deadline, exhibits := worker.Now().Add(allowed), 0
	for i, k := range kernels {
		f := &finding{Kernel: k, output: evidence.Unknown}
		switch left := deadline.Sub(worker.Now()); {
		case len(k.Launches) == 0:
			f.reason = "was not recorded, because " + cmp.Or(k.Unrecorded, "the program ended during its launch")
		case left <= 0 && i > 0:
			f.reason = "was not replayed, because the time for that was spent; a longer --budget gives more"
		default:
			r.progress("replaying " + k.Name)
			if err := r.judge(f, left/time.Duration(len(kernels)-i)); err != nil {
				return all, err
			}
		}
		if f.output == evidence.Differs {
			exhibits++
		}
		if f.output != evidence.Differs || exhibits > maxExhibits {
			s, _ := r.session(oldSide, f)
			os.RemoveAll(s.Results)
			f.under.Outputs = nil
		}
		all = append(all, f)
	}
	return all, nil
}

func (r *replayer) progress(what string) {
	if show := r.job.Config.Progress; show != nil {
		show(measure.Progress{Name: what})
	}
}

func gives(replay intercept.Replay, want intercept.Memory) bool {
	return replay.Outcome == record.OK && !slices.ContainsFunc(replay.Outputs, func(got intercept.Memory) bool { return !slices.Equal(got, want) })
}

func steady(replay intercept.Replay) bool {
	return len(replay.Outputs) == 0 || gives(replay, replay.Outputs[0])
}

func (r *replayer) judge(f *finding, share time.Duration) error {
	new, err := r.replay(newSide, f, intercept.Request{Launches: f.Launches, Time: share})
	if err != nil {
		return err
	}
	// Where the new driver gives the very bits that were recorded, the old has nothing to add.
	var open []*intercept.Launch
	var under []intercept.Replay
	for i, replay := range new {
		if !gives(replay, f.Launches[i].After) {
			open, under = append(open, f.Launches[i]), append(under, replay)
		}
	}
	if f.output, f.compared = evidence.Same, len(new)-len(open); len(open) == 0 {
		return nil
	}
	old, err := r.replay(oldSide, f, intercept.Request{Launches: open, Time: share})
	for i := 0; i < len(old) && err == nil && f.output != evidence.Differs; i++ {
		var d difference
		if d, err = r.judgeLaunch(f, open[i], old[i], under[i]); err == nil && d.output == evidence.Differs && under[i].Outcome != record.Timeout {
			d, err = r.confirm(f, open[i], old[i], &under[i])
		}
		if f.compared++; severity(d.output) > severity(f.output) {
			f.output, f.reason, f.values, f.launch, f.under = d.output, d.text, d.values, open[i], under[i]
		}
		if beyondRounding := len(d.values) > 0; d.output == evidence.Varies && beyondRounding {
			break // A kernel with a race would sooner or later look steady by chance.
		}
	}
	return err
}

// confirm judges a launch again, with the runs of a fresh process on each side added.
func (r *replayer) confirm(f *finding, l *intercept.Launch, old intercept.Replay, new *intercept.Replay) (difference, error) {
	for side, earlier := range []*intercept.Replay{&old, new} {
		again, err := r.replay(side, f, intercept.Request{Launches: []*intercept.Launch{l}})
		if err != nil {
			return difference{}, err
		}
		if again[0].Outcome != earlier.Outcome {
			return difference{output: evidence.Varies, text: fmt.Sprintf("%s under %s in some runs only", cmp.Or(earlier.Fault, again[0].Fault), r.label(side))}, nil
		}
		earlier.Outputs = append(earlier.Outputs, again[0].Outputs...)
	}
	return r.judgeLaunch(f, l, old, *new)
}

// judgeLaunch returns a difference whose text completes a sentence that starts with the kernel's name.
func (r *replayer) judgeLaunch(f *finding, l *intercept.Launch, old, new intercept.Replay) (difference, error) {
	say := func(d difference, output evidence.Output, format string, args ...any) (difference, error) {
		return difference{output, fmt.Sprintf(format, args...), d.values}, nil
	}
	switch {
	case old.Outcome != record.OK:
		return say(difference{}, evidence.Unknown, "%s when it is replayed alone under %s", old.Fault, r.label(oldSide))
	case new.Outcome == record.Unsupported:
		return say(difference{}, evidence.Unknown, "%s under %s", new.Fault, r.label(newSide))
	}
	_, own, err := r.extremes(f, l, l.After, old.Outputs)
	if err != nil {
		return own, err
	}
	switch {
	case severity(own.output) > severity(evidence.Rounding) && !steady(old):
		return say(own, evidence.Varies, "varies from run to run under %s itself, in %s", r.label(oldSide), own.text)
	case severity(own.output) > severity(evidence.Rounding):
		return say(own, evidence.Unknown, "gives other results when it is replayed alone under %s than in the program, so it has a race, or inputs beside its arguments", r.label(oldSide))
	case new.Outcome != record.OK:
		return say(own, evidence.Differs, "%s under %s, and runs under %s", new.Fault, r.label(newSide), r.label(oldSide))
	}
	least, most, err := r.extremes(f, l, l.After, new.Outputs)
	switch {
	case err != nil:
		return most, err
	case least.output == evidence.Differs:
		return say(least, evidence.Differs, "gives other results under %s than under %s from the same inputs, in %s", r.label(newSide), r.label(oldSide), least.text)
	case own.output != evidence.Same:
		return say(difference{}, evidence.Varies, "varies from run to run under %s itself, in %s", r.label(oldSide), own.text)
	case most.output == evidence.Same:
		return most, nil
	case !steady(new):
		return say(difference{}, evidence.Varies, "varies from run to run under %s, in %s", r.label(newSide), most.text)
	case most.output == evidence.Rounding:
		return say(most, evidence.Rounding, "differs only by rounding, in %s", most.text)
	}
	return say(most, most.output, "has other bits in %s", most.text)
}

// extremes returns the least and the greatest difference of some outputs from the one that is wanted.
func (r *replayer) extremes(f *finding, l *intercept.Launch, want intercept.Memory, outputs []intercept.Memory) (least, most difference, err error) {
	var all []difference
	for _, got := range slices.CompactFunc(slices.Clone(outputs), slices.Equal) {
		d := difference{output: evidence.Same}
		if !slices.Equal(got, want) {
			var typed typedLaunch
			if typed, err = r.typed(f, l); err == nil {
				d, err = typed.compare(want, got)
			}
		}
		if all = append(all, d); err != nil {
			return least, most, err
		}
	}
	bySeverity := func(a, b difference) int { return severity(a.output) - severity(b.output) }
	return slices.MinFunc(all, bySeverity), slices.MaxFunc(all, bySeverity), nil
}
