//go:build linux && cgo

package explain

import (
	"context"
	"fmt"
	"path/filepath"
	"strconv"
	"time"

	"github.com/accelbench/accelbench/backends"
	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/reproducer"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/families"
	"github.com/accelbench/accelbench/internal/measure"
	"github.com/accelbench/accelbench/internal/worker"
	"github.com/accelbench/accelbench/report/evidence"
	"github.com/accelbench/accelbench/report/record"
)

// Reproduce writes the standalone program of a benchmark to dir, which must not exist yet. It first builds a copy
// elsewhere, and runs that on each driver, so that an interruption leaves nothing in dir.
// The error wraps errors.ErrUnsupported for a benchmark that has no such program.
func Reproduce(ctx context.Context, j *measure.Job, name, dir string) (*reproducer.Result, error) {
	return reproduceSubject(ctx, j, name, dir, func(plan bench.Plan) (reproducer.Subject, error) { return families.Reproducer(plan, name) })
}

func reproduceSubject(ctx context.Context, j *measure.Job, name, dir string, subjectFor func(bench.Plan) (reproducer.Subject, error)) (*reproducer.Result, error) {
	r := j.Task(name)
	if r == nil {
		return nil, fmt.Errorf("the run has no benchmark %s", name)
	}
	// The program is written for the last driver that has the benchmark, which in a pair is the new one.
	if r.Point.Unsupported != nil {
		return nil, r.Point.Unsupported
	}
	session := r.Measurements[0].Device.Session
	for _, m := range r.Measurements {
		if m.Point.Unsupported == nil {
			session = m.Device.Session
		}
	}
	subject, err := subjectFor(session.Plan)
	if err != nil {
		return nil, err
	}
	var devices []*measure.Device
	for _, side := range j.Sides {
		devices = append(devices, side.DeviceOf(session.Backend))
	}
	return writeAndTry(ctx, j, subject, dir, devices, j.Config.Timeout)
}

// writeAndTry runs the benchmark's program on each side's device, which may be nil, and then writes it to dir.
func writeAndTry(ctx context.Context, j *measure.Job, subject reproducer.Subject, dir string, devices []*measure.Device, timeout time.Duration) (*reproducer.Result, error) {
	named, err := backends.Named(subject.Device.Backend)
	if err != nil {
		return nil, err
	}
	backend, ok := named.(reproducer.Backend)
	if !ok {
		return nil, driver.Unsupported(fmt.Sprintf("the %s backend writes no reproducers", subject.Device.Backend))
	}
	program, err := reproducer.Compose(subject, backend.Operations())
	if err != nil {
		return nil, err
	}
	scratch, remove, err := worker.NewScratch()
	if err != nil {
		return nil, err
	}
	defer remove()
	built := filepath.Join(scratch, "reproducer")
	if err := program.Write(built); err != nil {
		return nil, err
	}
	result := &reproducer.Result{Calls: program.Calls}
	if err := reproducer.Build(ctx, built); err != nil {
		result.NotBuilt, devices = err.Error(), nil
	}
	for i, d := range devices {
		outcome := reproducer.Run{Exit: -1, Ended: "did not run: the driver has no device for " + subject.Device.Backend}
		if d != nil {
			if outcome = runReproducer(ctx, timeout, built, d, backend.Operations().ByName); outcome.Exit != 0 {
				if err := j.Sides[i].CheckFolders(d.Env); err != nil {
					return nil, err
				}
			}
		}
		outcome.Label = j.Sides[i].Label
		result.Runs = append(result.Runs, outcome)
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return result, program.Write(dir)
}

// reported returns what a ticket says of the reproducer in dir.
func reported(j *measure.Job, dir string, result *reproducer.Result) *evidence.Reproducer {
	filtered := j.Sides[0].Out.Text
	r := &evidence.Reproducer{Dir: dir, Missing: filtered(result.NotBuilt), Calls: result.Calls}
	for side, run := range result.Runs {
		r.Runs[side] = evidence.Run{Ended: filtered(run.Ended), Output: filtered(run.Output), Seconds: run.NsPerOp / 1e9}
	}
	return r
}

// runReproducer runs a built program on the device, and confirms that the requested driver served it.
func runReproducer(ctx context.Context, timeout time.Duration, dir string, d *measure.Device, byName bool) reproducer.Run {
	choice := strconv.Itoa(d.Session.Index)
	if byName {
		choice = d.Info.Name
	}
	// As for a benchmark, the limit leaves out the start of the driver.
	run := reproducer.Execute(ctx, dir, d.Env, timeout+d.StartTime().Round(time.Second), choice)
	var loaded []record.Library
	for _, path := range run.Loaded {
		loaded = append(loaded, record.Library{Path: path})
	}
	if want := d.Session.Options.Library; want != "" && len(loaded) > 0 && !measure.IsLoaded(want, loaded) {
		return reproducer.Run{Exit: -1, Ended: "did not run: the API's loader did not load " + filepath.Base(want)}
	}
	return run
}
