//go:build linux && cgo

package explain

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/reproducer"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/internal/explain/intercept"
	"github.com/accelbench/accelbench/internal/measure"
	"github.com/accelbench/accelbench/internal/worker"
	"github.com/accelbench/accelbench/kernels/kernelgen"
	"github.com/accelbench/accelbench/report/evidence"
	"github.com/accelbench/accelbench/report/record"
)

// Attach adds a reproducer to the evidence on a benchmark or a check of the two runs, or the reason why there is none.
func Attach(ctx context.Context, j *measure.Job, runs evidence.Pair[*record.Run], name string, options Options, found *evidence.Evidence) (err error) {
	var result *reproducer.Result
	switch dir := options.Folder(); {
	case j.Task(name) == nil:
		err = driver.Unsupported("this is a fault of the driver as a whole")
	case record.CaseOf(name) == "Kernel/user":
		if found.Kernel, err = examineUserKernel(ctx, j, name, options, dir); err == nil {
			found.Reproducer = found.Kernel.Exhibit.Reproducer
		}
	case record.CaseOf(name) == "Kernel/generated":
		if result, err = reproduceSubject(ctx, j, name, dir, func(plan bench.Plan) (reproducer.Subject, error) { return failedSeed(runs, name, plan) }); err == nil {
			found.Reproducer = reported(j, dir, result)
		}
	default:
		if result, err = Reproduce(ctx, j, name, dir); err == nil {
			found.Reproducer = reported(j, dir, result)
		}
	}
	if errors.Is(err, errors.ErrUnsupported) {
		found.Reproducer, err = &evidence.Reproducer{Missing: j.Sides[0].Out.Text(err.Error())}, nil
	}
	return err
}

// failedSeed returns the reproducer of a generated kernel that fails: under the new driver alone if any does.
func failedSeed(runs evidence.Pair[*record.Run], name string, plan bench.Plan) (reproducer.Subject, error) {
	var failed evidence.Pair[[]record.FailedItem]
	for side, run := range runs {
		if at := slices.IndexFunc(run.Findings, func(f record.Finding) bool { return f.Name == name }); at >= 0 {
			failed[side] = run.Findings[at].Failed
		}
	}
	fresh := slices.DeleteFunc(slices.Clone(failed[newSide]), func(item record.FailedItem) bool {
		return slices.ContainsFunc(failed[oldSide], func(old record.FailedItem) bool { return old.Name == item.Name })
	})
	for _, item := range slices.Concat(fresh, failed[newSide], failed[oldSide]) {
		var seed uint64
		if _, err := fmt.Sscanf(item.Name, "seed %d", &seed); err != nil {
			continue
		}
		// As in the check, only OpenCL is given each kernel's own source.
		k := kernelgen.Generate(seed)
		program := new(k.Kind.Embedded())
		if plan.Device.Backend == "opencl" {
			program, _ = kernelgen.Program(k)
		}
		about := fmt.Sprintf("%s, %s of generator version %d. An interpreter gave the answer,\nand found no race, divergent barrier, undefined behaviour or rounding.", name, item.Name, kernelgen.Version)
		return reproducer.Generated(about, k, program, plan.Device), nil
	}
	return reproducer.Subject{}, driver.Unsupported("no generated kernel failed")
}

// examineUserKernel records a worker as it would a user's program, while that sets up the benchmark of a --kernel.
func examineUserKernel(ctx context.Context, j *measure.Job, name string, options Options, dir string) (*evidence.Kernel, error) {
	backend := record.Key(name, "backend")
	at := slices.IndexFunc(apis, func(api intercept.API) bool { return api.Backend() == backend })
	devices := evidence.Pair[*measure.Device]{j.Sides[oldSide].DeviceOf(backend), j.Sides[newSide].DeviceOf(backend)}
	if at < 0 || slices.Contains(devices[:], nil) {
		return nil, driver.Unsupported("it takes a device under each driver")
	}
	scratch, remove, err := worker.NewScratch()
	if err != nil {
		return nil, err
	}
	defer remove()
	ways, err := apis[at].Install(scratch)
	if err != nil {
		return nil, driver.Unsupported(err.Error())
	}
	r := &replayer{ctx: ctx, job: j, api: apis[at]}
	recorded, room := scratch+"/run", roomIn(scratch, options.RecordLimit)
	for side, d := range devices {
		r.sessions[side] = intercept.Session{Env: d.Env, Recording: recorded, Room: room, Hang: j.Config.Timeout}
		for _, library := range d.Info.Libraries {
			r.sessions[side].Libraries = append(r.sessions[side].Libraries, library.Path)
		}
	}
	if err := os.Mkdir(recorded, 0o700); err != nil {
		return nil, err
	}
	variable, err := r.api.Begin(recorded, room)
	if err != nil {
		return nil, err
	}
	// A worker opens its driver with dlopen, which the last way is for.
	old := devices[oldSide]
	w, err := (&measure.Device{Session: old.Session, Env: measure.Extend(old.Env, ways[len(ways)-1](old.Env), variable)}).Start(ctx, max(j.Config.Timeout, measure.MinLoadTimeout))
	if err == nil {
		w.Allow(j.Config.Timeout)
		err = w.Begin(strings.TrimSuffix(name, "/check=bits"))
		w.Close()
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	} else if err != nil {
		return nil, driver.Unsupported("the kernel does not run under " + r.label(oldSide))
	}
	recording, err := r.api.Read(recorded)
	if err != nil {
		return nil, err
	} else if len(recording.Kernels) == 0 {
		return nil, driver.Unsupported("recording the kernel takes an ICD loader from 2021 or later")
	}
	k := recording.Kernels[0]
	k.Launches = k.Launches[:min(len(k.Launches), 1)]
	findings, err := r.judgeAll([]*intercept.Kernel{k}, replayTime)
	if err != nil {
		return nil, err
	}
	f := findings[0]
	if f.compared == 0 {
		return nil, driver.Unsupported("the kernel " + f.reason)
	}
	exhibit, err := r.exhibit(f, dir)
	return &evidence.Kernel{Cost: evidence.Cost{Name: k.Name}, Output: f.output, Reason: f.reason, Exhibit: exhibit}, err
}
