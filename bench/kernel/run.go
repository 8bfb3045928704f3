//go:build linux && cgo

package kernel

import (
	"bytes"
	"cmp"
	"errors"
	"path"
	"runtime"
	"time"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/builds"
	"github.com/accelbench/accelbench/bench/internal/dispatch"
	"github.com/accelbench/accelbench/bench/internal/family"
	"github.com/accelbench/accelbench/bench/internal/grid"
	"github.com/accelbench/accelbench/bench/internal/mem"
	"github.com/accelbench/accelbench/bench/internal/workload"
	"github.com/accelbench/accelbench/kernels/catalog"
	"github.com/accelbench/accelbench/report/record"
)

const (
	// A launch grows with the device up to maxUnits compute units, which is about the size of a large GPU.
	maxUnits    = 128
	smallGroups = 4
	// A check makes several launches of several groups, because a lost barrier shows only now and then.
	checkedGroups, checkedLaunches = 8, 3

	// deviceSeconds is the unit of a time by the device's own timer.
	deviceSeconds = "device-" + record.Seconds
)

// scaled returns the size of a launch that fills the device as so many groups fill two compute units.
func scaled(p bench.Plan, groups uint32) uint32 {
	if p.Small {
		return min(groups, smallGroups)
	}
	units := cmp.Or(p.Device.ComputeUnits, maxUnits)
	if p.Device.Software {
		units = runtime.NumCPU() // Drivers count the same CPUs differently, and must get the same work.
	}
	return groups * uint32((min(units, maxUnits)+1)/2)
}

func registerKernels(name, summary string, workloads func(bench.Plan) []kernelWorkload) {
	kernelCases["Kernel/"+name] = workloads
	family.RegisterConcurrent("Kernel/"+name, summary, func(plan bench.Plan) (points []bench.Point) {
		for _, w := range workloads(plan) {
			points = append(points, w.points(plan)...)
		}
		return points
	})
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
	if plan.Target == "" {
		add("check=result", bench.Point{Check: func(env bench.Env) (record.Finding, error) { return w.check(env, plan) }})
	}
	if !grid.OnHost(plan) && (plan.Full || !plan.Device.Software) {
		add("count=code", w.codePoint(plan))
	}
	return points
}

// A loadedWorkload is a workload's buffer on the device. The input is followed by the output.
type loadedWorkload struct {
	*workload.Tiled
	memory *driver.Memory
	buffer *driver.Buffer
	groups uint32
	args   [4]uint32
	// blank is the output before a launch, and output the room to read it into.
	blank, output []byte
}

func (w kernelWorkload) load(env bench.Env, groups uint32) (l *loadedWorkload, err error) {
	l = &loadedWorkload{Tiled: w.tiled(), groups: groups}
	inputTile, outputTile := l.TileSizes()
	inputSize, outputSize := int(groups)*inputTile, int(groups)*outputTile
	l.args = [4]uint32{uint32(inputSize), l.Args[0], l.Args[1]}
	if l.memory, l.buffer, err = dispatch.Allocate(env, uint64(inputSize+outputSize)); err != nil {
		return nil, err
	}
	period := l.Period()
	chunk := bytes.Repeat(period, min(inputSize, 4*mem.MiB)/len(period)+1)
	for at := 0; at < inputSize && err == nil; at += len(chunk) {
		err = l.memory.Write(l.buffer, uint64(at), chunk[:min(len(chunk), inputSize-at)])
	}
	l.blank, l.output = bytes.Repeat([]byte{workload.Unwritten}, outputSize), make([]byte, outputSize)
	return l, err
}

// run blanks the output, so that a launch that does nothing cannot pass, calls launch, and reads the output.
func (l *loadedWorkload) run(launch func() error) error {
	if err := l.memory.Write(l.buffer, uint64(l.args[0]), l.blank); err != nil {
		return err
	}
	if err := launch(); err != nil {
		return err
	}
	return l.memory.Read(l.buffer, uint64(l.args[0]), l.output)
}

func (l *loadedWorkload) launch(kernel driver.Kernel) error {
	return dispatch.LaunchAndWait(kernel, l.memory, l.buffer, l.groups, l.args)
}

// verify returns an ErrWrong if the latest run's output is wrong.
func (l *loadedWorkload) verify() error {
	if err := l.Verify(l.output); err != nil {
		return bench.Wrong(err.Error())
	}
	return nil
}

func (w kernelWorkload) check(env bench.Env, plan bench.Plan) (record.Finding, error) {
	kernel, err := env.Kernel(w.program)
	if err != nil {
		return record.Finding{}, err
	}
	l, err := w.load(env, scaled(plan, checkedGroups))
	if err != nil {
		return record.Finding{}, err
	}
	for range checkedLaunches {
		if err := l.run(func() error { return l.launch(kernel) }); err != nil {
			return record.Finding{}, err
		}
		if err := l.Verify(l.output); err != nil {
			var builtins workload.WrongBuiltins
			errors.As(err, &builtins)
			return record.Finding{Status: record.Fail, Value: bench.ErrWrong.Error(), Detail: err.Error(), Failed: builtins}, nil
		}
	}
	return record.Finding{Status: record.Pass, Value: "right result"}, nil
}

func (w kernelWorkload) timedGroups(plan bench.Plan) uint32 {
	if w.fixedSize {
		return w.groups
	}
	return scaled(plan, w.groups)
}

func (w kernelWorkload) time(env bench.Env, plan bench.Plan) (bench.Loop, error) {
	kernel, err := env.Kernel(w.program)
	if err != nil {
		return nil, err
	}
	l, err := w.load(env, w.timedGroups(plan))
	if err != nil {
		return nil, err
	}
	launches := timedLaunches{plain: func() error { return l.launch(kernel) }}
	if profiler, ok := kernel.(driver.Profiler); ok {
		launches.timed = func() (time.Duration, error) { return profiler.Time(l.memory, l.buffer, l.groups, l.args) }
	}
	return func(n int) (batch bench.Batch, err error) {
		if err := l.run(func() error { batch, err = launches.batch(n); return err }); err != nil {
			return bench.Batch{}, err
		}
		rate := bench.Metric{Unit: l.Rate, Value: l.Work * float64(l.groups) * float64(n) / batch.Elapsed.Seconds()}
		batch.Metrics = append(batch.Metrics, rate)
		return batch, l.verify()
	}, launches.warmUp()
}

// timedLaunches has two ways to launch a kernel and wait for it. timed, which reads the device's timer, may be nil.
type timedLaunches struct {
	plain func() error
	timed func() (time.Duration, error)
	// before, if set, precedes each launch and is not timed.
	before func() error
}

// warmUp launches once, since some drivers generate code then, and learns whether the device has a timer.
func (t *timedLaunches) warmUp() error {
	_, err := t.batch(1)
	if errors.Is(err, errors.ErrUnsupported) && t.timed != nil {
		t.timed = nil
		_, err = t.batch(1)
	}
	return err
}

func (t *timedLaunches) batch(n int) (bench.Batch, error) {
	var onDevice time.Duration
	launch := t.plain
	if t.timed != nil {
		launch = func() error {
			elapsed, err := t.timed()
			onDevice += elapsed
			return err
		}
	}
	batch := bench.Batch{Ops: n}
	for range n {
		if t.before != nil {
			if err := t.before(); err != nil {
				return bench.Batch{}, err
			}
		}
		elapsed, err := bench.TimeCall(launch)
		if err != nil {
			return bench.Batch{}, err
		}
		batch.Elapsed += elapsed
	}
	if t.timed != nil {
		batch.Metrics = []bench.Metric{{Unit: deviceSeconds, Value: onDevice.Seconds() / float64(n)}}
	}
	return batch, nil
}
