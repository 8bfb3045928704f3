//go:build linux && cgo

package bench

import (
	"errors"
	"path"
	"time"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench/internal/workload"
	"github.com/accelbench/accelbench/kernels/catalog"
)

func init() {
	register("Kernel/compile", "time to build a large generated kernel and launch it once, with a cold cache", compilePoints)
}

var largeWorkload = kernelWorkload{program: catalog.Large, tiled: workload.Large}

func compilePoints(plan Plan) []Point {
	// A software driver starts its own compiler first, which makes the rounds too slow for a default run.
	if plan.onHost() || plan.Device.Software && !plan.Full {
		return largeWorkload.points(plan)
	}
	timed := Point{
		Keys: path.Join(targetKey(plan), "cache=cold"), Rounds: buildRounds, Once: true, Shared: true,
		Time: func(env Env) (Loop, error) {
			return func(int) (Batch, error) {
				elapsed, err := timeIn(askWithColdCache(env))
				return Batch{Ops: 1, Elapsed: elapsed}, err
			}, nil
		},
		Peer: answerWith(func(env Env) (Message, error) {
			_, elapsed, err := largeWorkload.buildAndLaunch(env, plan)
			return timeReply(elapsed), err
		}),
	}
	return append(largeWorkload.points(plan), timed)
}

// buildAndLaunch returns the time of a build and of one small, verified launch, before which some drivers generate no code.
func (w kernelWorkload) buildAndLaunch(env Env, plan Plan) (kernel driver.Kernel, elapsed time.Duration, err error) {
	build := func() error {
		kernel, err = buildWith(env, w.program, driver.BuildOptions{})
		return err
	}
	if elapsed, err = timeCall(build); err != nil || plan.Target != "" {
		return kernel, elapsed, err
	}
	l, err := w.load(env, 1)
	if err != nil {
		return nil, 0, err
	}
	var launching time.Duration
	if err := l.run(func() error {
		launching, err = timeCall(func() error { return l.launch(kernel) })
		return err
	}); err != nil {
		return nil, 0, err
	}
	return kernel, elapsed + launching, l.verify()
}

// codePoint counts what the driver tells of the workload's code. Where it tells no size, that is read from its
// binary. A device's binary may include whatever its cache holds, so that takes a new process, and a full run.
func (w kernelWorkload) codePoint(plan Plan) Point {
	return Point{
		Count: func(env Env) ([]Metric, error) {
			kernel, err := env.Kernel(w.program)
			if err != nil {
				return nil, err
			}
			metrics, err := toldMetrics(kernel)
			if err != nil || len(metrics) > 0 && metrics[0].Unit == textBytes {
				return metrics, err
			}
			var binary Message
			switch {
			case plan.Target != "":
				binary.Data, err = kernel.Binary()
			case plan.Full:
				binary, err = askWithColdCache(env)
			default:
				err = driver.Unsupported("the driver does not describe a kernel's code; --full measures its binary")
			}
			if errors.Is(err, errors.ErrUnsupported) && len(metrics) > 0 {
				return metrics, nil
			}
			return append(metrics, codeSize(binary.Data)), err
		},
		Peer: answerWith(func(env Env) (reply Message, err error) {
			kernel, err := env.Kernel(w.program)
			if err == nil {
				reply.Data, err = kernel.Binary()
			}
			return reply, err
		}),
	}
}

// toldMetrics returns those of code size, registers and spills that the kernel tells, in that order.
func toldMetrics(kernel driver.Kernel) (metrics []Metric, err error) {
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
			metrics = append(metrics, Metric{Unit: unit, Value: float64(value), Exact: true})
		}
	}
	add(textBytes, code.Bytes)
	add("registers", code.Registers)
	add("spill-bytes", code.SpillBytes)
	return metrics, err
}
