//go:build linux && cgo

package kernel

import (
	"cmp"
	"errors"
	"path"
	"time"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/builds"
	"github.com/accelbench/accelbench/bench/internal/dispatch"
	"github.com/accelbench/accelbench/bench/internal/family"
	"github.com/accelbench/accelbench/bench/internal/grid"
	"github.com/accelbench/accelbench/bench/internal/peers"
	"github.com/accelbench/accelbench/bench/internal/workload"
	"github.com/accelbench/accelbench/kernels/catalog"
)

func init() {
	family.RegisterConcurrent("Kernel/compile", "compiling a large kernel", "time to build a large generated kernel and launch it once, with a cold cache", compilePoints)
}

var largeWorkload = kernelWorkload{program: catalog.Large, tiled: onePass(workload.Large)}

func compilePoints(plan bench.Plan) []bench.Point {
	// A software driver starts its own compiler first, which makes the rounds too slow for a default run.
	if grid.OnHost(plan) || plan.Device.Software && !plan.Full {
		return largeWorkload.points(plan)
	}
	timed := bench.Point{
		Keys: path.Join(builds.TargetKey(plan), "cache=cold"), Once: true, Shared: true,
		Time: func(env bench.Env) (bench.Loop, error) {
			return func(int) (bench.Batch, error) {
				elapsed, err := peers.TimeIn(builds.AskWithColdCache(env))
				return bench.Batch{Ops: 1, Elapsed: elapsed}, err
			}, nil
		},
		Peer: peers.AnswerWith(func(env bench.Env) (bench.Message, error) {
			_, elapsed, err := largeWorkload.buildAndLaunch(env, plan)
			return peers.TimeReply(elapsed), err
		}),
	}
	return append(largeWorkload.points(plan), timed)
}

// buildAndLaunch returns the time of a build and of one small, verified launch, before which some drivers generate no code.
func (w kernelWorkload) buildAndLaunch(env bench.Env, plan bench.Plan) (kernel driver.Kernel, elapsed time.Duration, err error) {
	build := func() error {
		kernel, err = dispatch.Build(env, w.program, driver.BuildOptions{})
		return err
	}
	if elapsed, err = bench.TimeCall(build); err != nil || plan.Target != "" {
		return kernel, elapsed, err
	}
	l, err := w.load(env, launchSize{groups: 1, passes: 1})
	if err != nil {
		return nil, 0, err
	}
	var launching time.Duration
	if err := l.Run(func() error {
		launching, err = bench.TimeCall(func() error { return l.Launch(kernel) })
		return err
	}); err != nil {
		return nil, 0, err
	}
	return kernel, elapsed + launching, l.Check()
}

// codePoint counts what the driver tells of the workload's code. Where it tells no size, that is read from its
// binary. A device's binary may include whatever its cache holds, so that takes a new process, and a full run.
func (w kernelWorkload) codePoint(plan bench.Plan) bench.Point {
	return bench.Point{
		Count: func(env bench.Env) ([]bench.Metric, error) {
			kernel, err := env.Kernel(w.program)
			if err != nil {
				return nil, err
			}
			metrics, err := toldMetrics(kernel)
			if err != nil || len(metrics) > 0 && metrics[0].Unit == builds.TextBytes {
				return metrics, err
			}
			var binary bench.Message
			switch {
			case plan.Target != "":
				binary.Data, err = kernel.Binary()
			case plan.Full:
				binary, err = builds.AskWithColdCache(env)
			default:
				err = driver.Unsupported("the driver does not describe a kernel's code; --full measures its binary")
			}
			if errors.Is(err, errors.ErrUnsupported) && len(metrics) > 0 {
				return metrics, nil
			}
			return append(metrics, builds.CodeSize(binary.Data)), err
		},
		Peer: peers.AnswerWith(func(env bench.Env) (reply bench.Message, err error) {
			kernel, err := env.Kernel(w.program)
			if err == nil {
				reply.Data, err = kernel.Binary()
			}
			return reply, err
		}),
	}
}

// toldMetrics returns those of code size, registers, spills and occupancy that the kernel tells, in that order.
func toldMetrics(kernel driver.Kernel) (metrics []bench.Metric, err error) {
	profiler, ok := kernel.(driver.Profiler)
	if !ok {
		return nil, nil
	}
	code, err := profiler.Code()
	if errors.Is(err, errors.ErrUnsupported) {
		return nil, nil
	}
	add := func(unit string, value int) {
		if value != driver.Untold {
			metrics = append(metrics, bench.Metric{Unit: unit, Value: float64(value), Exact: true})
		}
	}
	add(builds.TextBytes, code.Bytes)
	add("registers", code.Registers)
	add("spill-bytes", code.SpillBytes)
	add("occupancy", cmp.Or(code.Occupancy, driver.Untold))
	return metrics, err
}
