//go:build linux && cgo

package spec

import (
	"time"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/dispatch"
	"github.com/accelbench/accelbench/bench/internal/grid"
	"github.com/accelbench/accelbench/bench/internal/loops"
	"github.com/accelbench/accelbench/bench/internal/workload"
	"github.com/accelbench/accelbench/kernels"
	"github.com/accelbench/accelbench/kernels/catalog"
	"github.com/accelbench/accelbench/kernels/spirv"
	"github.com/accelbench/accelbench/report/record"
)

func init() {
	breakEven := record.Tradeoff{Kind: record.BreakEvenTradeoff, Baseline: "variant=argument", Setup: "Spec/build/cache=cold"}
	bench.Register(bench.Case{
		Case:    record.Case{Name: "Spec/run", Title: "running a specialized kernel", Version: 1, Tradeoff: breakEven},
		Summary: "time per launch of a sanitizer-style kernel, with the device type as an argument, a constant or a define",
		Points:  grid.Shared(grid.UnlessOffline(specRunPoints)),
	})
}

// A shadowVariant is one way to tell the sanitizer-style kernel the type of device.
type shadowVariant struct {
	name    string
	program *kernels.Program
	device  workload.DeviceType
}

func shadowVariants(device workload.DeviceType, defined *kernels.Program) []shadowVariant {
	return []shadowVariant{
		{"argument", catalog.ShadowArgument, device},
		{"constant", catalog.ShadowConstant, device},
		{"define", defined, device},
	}
}

// timedShadowVariants are what Spec/build and Spec/run both time, since a break-even point needs the two.
var timedShadowVariants = shadowVariants(workload.CPU, catalog.ShadowDefineCPU)

func specRunPoints(plan bench.Plan) (points []bench.Point) {
	for _, v := range timedShadowVariants {
		points = append(points, bench.Point{Keys: "variant=" + v.name, Unsupported: plan.Device.CanRun(v.program), Time: v.timeLaunches})
	}
	return points
}

func (v shadowVariant) timeLaunches(env bench.Env) (bench.Loop, error) {
	kernel, _, err := v.build(env)
	if err != nil {
		return nil, err
	}
	run, verify, err := v.prepare(env, kernel)
	if err != nil {
		return nil, err
	}
	// Some drivers generate code at the first launch, which Spec/build counts.
	_, err = run()
	return loops.RepeatedRuns(run, verify), err
}

// build returns the kernel and the time that the driver took over it.
func (v shadowVariant) build(env bench.Env) (kernel driver.Kernel, elapsed time.Duration, err error) {
	options, err := v.options(env.Device().Info())
	if err != nil {
		return nil, 0, err
	}
	elapsed, err = bench.TimeCall(func() error {
		kernel, err = dispatch.Build(env, v.program, options)
		return err
	})
	return kernel, elapsed, err
}

func (v shadowVariant) options(device driver.Info) (options driver.BuildOptions, err error) {
	if v.program != catalog.ShadowConstant {
		return options, nil
	}
	id := uint32(catalog.ShadowConstantID)
	if device.SPIRV != "" {
		if options.Module, err = v.program.Compiled(device.SPIRV); err != nil {
			return options, err
		}
		if options.Module, id, err = moveToFreeID(options.Module, id); err != nil {
			return options, err
		}
	}
	options.Constants = []driver.Constant{{ID: id, Size: 4, Bits: uint64(v.device)}}
	return options, nil
}

// moveToFreeID gives our constant an ID that nothing else in the module has, and leaves the others theirs.
func moveToFreeID(module []byte, ours uint32) (moved []byte, id uint32, err error) {
	if id, err = spirv.FreeID(module); err != nil {
		return nil, 0, err
	}
	moved, err = spirv.Renumber(module, ours, id)
	return moved, id, err
}

// prepare returns functions that launch the kernel and that verify its latest output.
func (v shadowVariant) prepare(env bench.Env, kernel driver.Kernel) (run func() (time.Duration, error), verify func() error, err error) {
	shadow := workload.NewShadow(v.device)
	s, err := dispatch.NewBuffer(env, shadow.Image)
	if err != nil {
		return nil, nil, err
	}
	steps := []workload.Step{{Items: workload.ShadowItems}}
	if v.program == catalog.ShadowArgument {
		steps[0].Args[0] = uint32(v.device)
	}
	run = func() (time.Duration, error) { return s.Run(kernel, v.program, steps, shadow.Output) }
	verify = func() error {
		output, err := s.Read(shadow.Output)
		if err != nil {
			return err
		}
		if err := shadow.Verify(output); err != nil {
			return bench.Wrong(err.Error())
		}
		return nil
	}
	return run, verify, nil
}

// launchOnce verifies the kernel, and returns how long its launch took.
func (v shadowVariant) launchOnce(env bench.Env, kernel driver.Kernel) (time.Duration, error) {
	run, verify, err := v.prepare(env, kernel)
	if err != nil {
		return 0, err
	}
	elapsed, err := run()
	if err != nil {
		return 0, err
	}
	return elapsed, verify()
}
