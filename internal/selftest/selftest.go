//go:build linux && cgo

// Package selftest tries all of accelbench on a node's devices, to show whether its numbers can be trusted there.
// It runs the commands as a user would, from the running binary, and keeps what they print and save in one archive.
package selftest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/accelbench/accelbench/internal/measure"
	"github.com/accelbench/accelbench/internal/worker"
	"github.com/accelbench/accelbench/report/record"
)

// Suffix ends the name of an archive, which unpacks into a folder named as the rest.
const Suffix = ".tar.gz"

// MinBudget leaves some time beside what stopping and packing may take.
const MinBudget = 10 * time.Second

const (
	// A command that is told to stop has stopTime to save its results. Packing them takes less than packTime.
	stopTime, packTime = 2 * time.Second, time.Second
	// A step may take overdraft times its share of the time, so that one which hangs leaves some for the others.
	overdraft = 3
	// maxDetails is how many lines the summary has for one step.
	maxDetails = 12
)

// A Verdict is the answer of a whole test.
type Verdict string

// The verdicts, as the summary's last line gives them.
const (
	Passed    Verdict = "passed"
	Failed    Verdict = "FAILED"
	NoGPU     Verdict = "no GPU was found, so nothing was checked; name a software device with --backend"
	OutOfTime Verdict = "nothing failed, but the time ran out; give a larger --budget, or one --backend"
)

// An outcome is how one step ended.
type outcome string

const (
	pass outcome = "PASS"
	fail outcome = "FAIL"
	// cut is for a step that ran out of time, and open for a comparison that noise left undecided.
	cut  outcome = "CUT"
	open outcome = "OPEN"
	skip outcome = "SKIP"
)

type result struct {
	outcome outcome
	details []string
}

func because(o outcome, reason string) result { return result{o, []string{reason}} }

// A test is one use of Run.
type test struct {
	config measure.Config
	// root is what the archive holds: folder, and nothing else. empty stays so.
	root, folder, empty, archive string
	screen                       io.Writer
	summary                      strings.Builder
	seen                         map[outcome]bool
}

// Run tests the devices of config's one driver within its Budget, and prints each step's outcome to screen. It leaves out
// software devices unless config names a backend or a driver. The archive is whole after each step. If ctx is cancelled, the error is its cause.
func Run(ctx context.Context, config measure.Config, archive string, screen io.Writer) (Verdict, error) {
	limited, cancel := context.WithTimeout(ctx, config.Budget-stopTime-packTime)
	defer cancel()
	scratch, remove, err := worker.NewScratch()
	if err != nil {
		return "", err
	}
	defer remove()
	t := &test{config: config, root: filepath.Join(scratch, "root"), empty: filepath.Join(scratch, "empty"), archive: archive, screen: screen, seen: map[outcome]bool{}}
	t.folder = filepath.Join(t.root, strings.TrimSuffix(filepath.Base(archive), Suffix))
	if err := errors.Join(os.MkdirAll(t.folder, 0o777), os.Mkdir(t.empty, 0o700)); err != nil {
		return "", err
	}
	side, err := measure.OpenDriver(limited, &t.config, config.Drivers[0], config.Backends)
	if err != nil && limited.Err() == nil {
		return "", err
	}
	t.say(fmt.Sprintf("accelbench %s on %s, %s; this is complete if its last line starts with END", config.Version, measure.ThisLaunch().Node, time.Now().UTC().Format(time.DateTime)))
	var subjects []*subject
	if err != nil {
		t.note("loading the driver", result{outcome: cut})
	} else {
		subjects = t.choose(side)
	}
	if err := t.takeSteps(ctx, limited, subjects); err != nil {
		return "", err
	}
	verdict := Passed
	switch {
	case t.seen[fail]:
		verdict = Failed
	case t.seen[cut]:
		verdict = OutOfTime
	case len(subjects) == 0:
		verdict = NoGPU
	}
	t.say("END " + string(verdict))
	return verdict, t.save()
}

// choose returns the devices to test, and notes the drivers that would not start.
func (t *test) choose(side *measure.Side) (subjects []*subject) {
	for _, backend := range slices.Sorted(maps.Keys(side.LoadFaults)) {
		t.note(backend+" start", because(fail, side.LoadFaults[backend].Describe()))
	}
	for _, d := range side.Devices {
		if fault := d.Info.Details["fault"]; fault != "" && side.Path == "" {
			t.note(d.Info.Backend+" start", because(fail, fault))
		}
		if !d.Info.Software || t.config.Backends != nil || side.Path != "" {
			t.say(fmt.Sprintf("%s: device %d, %s, %s %s", d.Info.Backend, d.Session.Index, d.Info.Name, d.Info.Driver, d.Info.Version))
			subjects = append(subjects, &subject{test: t, device: d})
		}
	}
	return subjects
}

// takeSteps takes each step on every device before the next, and divides the time that is left anew for each.
func (t *test) takeSteps(ctx, limited context.Context, subjects []*subject) error {
	deadline, _ := limited.Deadline()
	weights := 0
	for _, s := range steps {
		weights += s.weight * len(subjects)
	}
	for _, step := range steps {
		for _, s := range subjects {
			if err := errors.Join(t.save(), context.Cause(ctx)); err != nil {
				return err
			}
			s.name = s.device.Info.Backend + "-" + step.name
			s.share = time.Until(deadline) * time.Duration(step.weight) / time.Duration(max(weights, 1))
			weights -= step.weight
			began := time.Now()
			allowed, cancel := context.WithTimeout(limited, overdraft*s.share)
			r := step.take(s, allowed)
			cancel()
			t.note(fmt.Sprintf("%s %s (%.1f s)", s.device.Info.Backend, step.name, time.Since(began).Seconds()), r)
		}
	}
	return errors.Join(t.save(), context.Cause(ctx))
}

func (t *test) say(line string) {
	fmt.Fprintln(io.MultiWriter(&t.summary, t.screen), line)
}

func (t *test) note(what string, r result) {
	t.seen[r.outcome] = true
	t.say(fmt.Sprintf("%-4s %s", r.outcome, what))
	for i, detail := range r.details {
		if i == maxDetails {
			t.say(fmt.Sprintf("     and %d more lines, in the archive", len(r.details)-i))
			break
		}
		t.say("     " + strings.Join(strings.Fields(detail), " "))
	}
}

func (t *test) save() error {
	if err := os.WriteFile(filepath.Join(t.folder, "summary.txt"), []byte(t.summary.String()), 0o666); err != nil {
		return err
	}
	return pack(t.root, t.archive)
}

// A subject is one device, with the step that it is taking.
type subject struct {
	*test
	device *measure.Device
	// name is that of the step's files, and share the time that it should take.
	name  string
	share time.Duration
	// timed is the run of every benchmark, once there is one.
	timed *record.Run
}
