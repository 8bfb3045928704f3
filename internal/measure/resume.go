//go:build linux && cgo

package measure

import (
	"fmt"
	"maps"
	"slices"

	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/harness"
)

// Resume makes RunPair continue a saved comparison: its writers must append to the text of the two sides.
// It refuses unless the job measures the same things in the same place, since the rounds are then judged as one series.
func (j *Job) Resume(old, new *record.Saved) error {
	if old.Run.Pair == "" || old.Run.Pair != new.Run.Pair || old.Run.Interleaved {
		return fmt.Errorf("%s and %s are not the two sides of one ab", old.Run.Source, new.Run.Source)
	}
	j.saved = []*record.Saved{old, new}
	_, headers := j.headers()
	for i, header := range headers {
		saved := j.saved[i].Run
		if what := differsFrom(saved, header); what != "" {
			return cannotResume(saved, what)
		}
	}
	// Which devices and libraries a program uses shows only in its warm-up.
	if j.Config.Program == nil {
		if err := j.CheckSavedDevices(); err != nil {
			return err
		}
	}
	// A whole comparison gets no tasks that it lacks, and a partial one gets those that it had not come to.
	partial := old.Run.Partial || new.Run.Partial
	j.Tasks = slices.DeleteFunc(j.Tasks, func(t *Task) bool { return !partial && !mentions(old.Run, t.Name) && !mentions(new.Run, t.Name) })
	for _, t := range j.Tasks {
		for i, side := range j.Sides {
			if m, saved := t.on(side), j.saved[i].Run; m != nil && mentions(saved, t.Name) {
				m.done, m.counted = !t.Timed() || samplesOf(saved, t.Name) == 0, true
			}
		}
		t.resumed = j.savedSamples(t.Name)
		if a, b := samplesOf(old.Run, t.Name), samplesOf(new.Run, t.Name); a != b && a > 0 && b > 0 {
			return fmt.Errorf("%s and %s ended in different rounds, so their samples cannot be paired; leave --resume out", old.Run.Source, new.Run.Source)
		}
	}
	return nil
}

// Saved returns the run that the side's file already holds, or nil.
func (j *Job) Saved(side int) *record.Run {
	if j.saved == nil {
		return nil
	}
	return j.saved[side].Run
}

func (j *Job) savedSamples(name string) (most int) {
	for _, saved := range j.saved {
		most = max(most, samplesOf(saved.Run, name))
	}
	return most
}

func samplesOf(run *record.Run, name string) int {
	if at := slices.IndexFunc(run.Results, func(r record.Result) bool { return r.Name == name }); at >= 0 {
		return len(run.Results[at].Samples)
	}
	return 0
}

func mentions(run *record.Run, name string) bool {
	return slices.ContainsFunc(run.Results, func(r record.Result) bool { return r.Name == name }) ||
		slices.ContainsFunc(run.Findings, func(f record.Finding) bool { return f.Name == name })
}

// differsFrom names what a saved run had that the side now lacks, or returns "".
func differsFrom(saved *record.Run, now record.Header) string {
	switch {
	case saved.Method != harness.Method || saved.Tool != now.Tool:
		return "another release of accelbench"
	case saved.Node != now.Node || !maps.Equal(saved.Machine, now.Machine):
		return "another machine, or other settings of it"
	case saved.Driver != now.Driver:
		return "the driver " + saved.Driver
	case !slices.Equal(saved.Flags, now.Flags):
		return fmt.Sprintf("the flags %q", saved.Flags)
	case !slices.Equal(saved.Command, now.Command):
		return fmt.Sprintf("the program %q", saved.Command)
	case !maps.Equal(saved.Env, now.Env):
		return "other environment variables"
	}
	return ""
}

// CheckSavedDevices refuses to resume a comparison on other devices, or with other libraries.
func (j *Job) CheckSavedDevices() error {
	sameBuild := func(a, b record.Library) bool { return a.Build == b.Build }
	for i, saved := range j.saved {
		if !slices.EqualFunc(saved.Run.Devices, j.Sides[i].devicesWithHost(), func(was record.Device, d *Device) bool {
			return was.ID == d.Info.ID && was.Version == d.Info.Version && slices.EqualFunc(was.Libraries, d.Info.Libraries, sameBuild)
		}) {
			return cannotResume(saved.Run, "other devices, or another build of the driver")
		}
	}
	return nil
}

func cannotResume(saved *record.Run, what string) error {
	return fmt.Errorf("%s was measured with %s; repeat the command that made it, or leave --resume out", saved.Source, what)
}
