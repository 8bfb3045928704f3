//go:build linux && cgo

package explain

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/accelbench/accelbench/backends"
	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/reproducer"
	"github.com/accelbench/accelbench/bench/families"
	"github.com/accelbench/accelbench/internal/measure"
	"github.com/accelbench/accelbench/internal/worker"
	"github.com/accelbench/accelbench/report/record"
)

// Reproduce writes the standalone program of a row to dir, which must not exist yet. It first builds a copy
// elsewhere, and runs that on each driver, so that an interruption leaves nothing in dir.
// The error wraps errors.ErrUnsupported for a row that has no such program.
func Reproduce(ctx context.Context, j *measure.Job, name, dir string) (*reproducer.Result, error) {
	r := j.Row(name)
	if r == nil {
		return nil, fmt.Errorf("the run has no row %s", name)
	}
	// The program is written for the last driver that has the row, which in a pair is the new one.
	if r.Point.Unsupported != nil {
		return nil, r.Point.Unsupported
	}
	session := r.Measurements[0].Device.Session
	for _, m := range r.Measurements {
		if m.Point.Unsupported == nil {
			session = m.Device.Session
		}
	}
	named, err := backends.Named(session.Backend)
	if err != nil {
		return nil, err
	}
	backend, ok := named.(reproducer.Backend)
	if !ok {
		return nil, driver.Unsupported(fmt.Sprintf("the %s backend writes no reproducers", session.Backend))
	}
	row, err := families.Reproducer(session.Plan, name)
	if err != nil {
		return nil, err
	}
	program, err := reproducer.Compose(row, backend.Operations())
	if err != nil {
		return nil, err
	}
	result, err := try(ctx, j, program, session, backend.Operations().ByName)
	if err != nil {
		return nil, err
	}
	return result, program.Write(dir)
}

// try builds the program in the scratch folder, and runs it on each driver.
func try(ctx context.Context, j *measure.Job, program *reproducer.Program, session worker.Session, byName bool) (*reproducer.Result, error) {
	scratch, err := os.MkdirTemp(session.Scratch, "reproducer")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	built := filepath.Join(scratch, "built")
	if err := program.Write(built); err != nil {
		return nil, err
	}
	result := &reproducer.Result{Calls: program.Calls}
	if err := reproducer.Build(ctx, built); err != nil {
		result.NotBuilt = err.Error()
		return result, context.Cause(ctx)
	}
	for _, run := range j.Sides {
		outcome := reproducer.Run{Exit: -1, Ended: "did not run: the driver has no device for " + session.Backend}
		if d := run.DeviceOf(session.Backend); d != nil {
			if outcome = runReproducer(ctx, j.Config.Timeout, built, d, byName); outcome.Exit != 0 {
				if err := run.CheckFolders(d.Env); err != nil {
					return nil, err
				}
			}
		}
		outcome.Label = run.Label
		result.Runs = append(result.Runs, outcome)
	}
	return result, context.Cause(ctx)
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
