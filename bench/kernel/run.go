//go:build linux && cgo

package kernel

import (
	"errors"
	"path"
	"time"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/builds"
	"github.com/accelbench/accelbench/bench/internal/dispatch"
	"github.com/accelbench/accelbench/bench/internal/grid"
	"github.com/accelbench/accelbench/bench/internal/workload"
	"github.com/accelbench/accelbench/kernels/catalog"
	"github.com/accelbench/accelbench/report/record"
)

// A check makes several launches, because a lost barrier shows only now and then.
const checkedLaunches = 3

func registerKernels(name, title string, version int, summary string, workloads func(bench.Plan) []kernelWorkload) {
	kernelCases["Kernel/"+name] = workloads
	bench.Register(bench.Case{Case: record.Case{Name: "Kernel/" + name, Title: title, Version: version}, Summary: summary, Concurrent: true, Points: func(plan bench.Plan) (points []bench.Point) {
		for _, w := range workloads(plan) {
			points = append(points, w.points(plan)...)
		}
		return points
	}})
}

func (w kernelWorkload) points(plan bench.Plan) (points []bench.Point) {
	add := func(key string, p bench.Point) {
		p.Keys, p.Unsupported, p.Shared = path.Join(builds.TargetKey(plan), w.keys, key), plan.Device.CanRun(w.program), true
		points = append(points, p)
	}
	// The host's kernels come from no driver, so their times tell little.
	if plan.Target == "" && w.groups > 0 && (plan.Full || w.timed && !grid.OnHost(plan)) {
		timed := bench.Point{Time: func(env bench.Env) (bench.Loop, error) { return w.time(env, plan) }}
		// A soak sees only launches, so one workload is enough for it.
		timed.NoSoak = w.program != catalog.Sort
		add("", timed)
	}
	check := func(build func(bench.Env) (driver.Kernel, error)) bench.Point {
		return bench.Point{Check: func(env bench.Env) (record.Finding, error) {
			kernel, err := build(env)
			if err != nil {
				return record.Finding{}, err
			}
			return w.check(env, plan, kernel)
		}}
	}
	if plan.Target == "" {
		add("check=result", check(func(env bench.Env) (driver.Kernel, error) { return env.Kernel(w.program) }))
	}
	// A software driver takes too long to compile every workload twice.
	if plan.Target == "" && !grid.OnHost(plan) && (plan.Full || w.timed || !plan.Device.Software) {
		add("check=unoptimized", check(func(env bench.Env) (driver.Kernel, error) {
			return dispatch.Build(env, w.program, driver.BuildOptions{Unoptimized: true})
		}))
	}
	if !grid.OnHost(plan) && (plan.Full || !plan.Device.Software) {
		add("count=code", w.codePoint(plan))
	}
	return points
}

func (w kernelWorkload) load(env bench.Env, size launchSize) (*dispatch.Tiled, error) {
	return dispatch.LoadTiled(env, w.tiled(size.passes), size.groups)
}

func (w kernelWorkload) check(env bench.Env, plan bench.Plan, kernel driver.Kernel) (record.Finding, error) {
	l, err := w.load(env, checkedSize(plan))
	if err != nil {
		return record.Finding{}, err
	}
	for range checkedLaunches {
		if err := l.Run(func() error { return l.Launch(kernel) }); err != nil {
			return record.Finding{}, err
		}
		if err := l.Verify(l.Output); err != nil {
			var builtins workload.WrongBuiltins
			errors.As(err, &builtins)
			return record.Finding{Status: record.Fail, Value: bench.ErrWrong.Error(), Detail: err.Error(), Failed: builtins}, nil
		}
	}
	return record.Finding{Status: record.Pass, Value: "right result"}, nil
}

func (w kernelWorkload) time(env bench.Env, plan bench.Plan) (bench.Loop, error) {
	kernel, err := env.Kernel(w.program)
	if err != nil {
		return nil, err
	}
	l, err := w.load(env, w.timedSize(plan))
	if err != nil {
		return nil, err
	}
	launches := timedLaunches{plain: func() error { return l.Launch(kernel) }, apart: !plan.Device.Software}
	switch k := kernel.(type) {
	case driver.RepeatTimer:
		launches.timed = func() (time.Duration, error) { return k.TimeRepeat(l.Memory, l.Buffer, l.Groups, l.Args) }
	case driver.Profiler:
		launches.timed = func() (time.Duration, error) { return k.Time(l.Memory, l.Buffer, l.Groups, l.Args) }
	}
	state := stateMetrics(env.Device())
	return func(n int) (batch bench.Batch, err error) {
		if err := l.Run(func() error {
			batch, err = launches.batch(n)
			batch.Metrics = append(batch.Metrics, state()...)
			return err
		}); err != nil {
			return bench.Batch{}, err
		}
		batch.Metrics = append(batch.Metrics, bench.Metric{Unit: l.Rate, Value: l.Work * float64(l.Groups) / launchSeconds(batch)})
		return batch, l.Check()
	}, launches.warmUp()
}
