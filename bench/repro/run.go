//go:build linux && cgo

// Package repro holds the family Repro: whether results are accurate, and the same in every run.
//
// Its API is no promise, and may change in any release.
package repro

import (
	"slices"
	"time"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/dispatch"
	"github.com/accelbench/accelbench/bench/internal/family"
	"github.com/accelbench/accelbench/bench/internal/grid"
	"github.com/accelbench/accelbench/bench/internal/loops"
	"github.com/accelbench/accelbench/bench/internal/repeats"
	"github.com/accelbench/accelbench/bench/internal/workload"
	"github.com/accelbench/accelbench/kernels"
	"github.com/accelbench/accelbench/kernels/catalog"
	"github.com/accelbench/accelbench/report/record"
)

// Family is for the list in package families.
var Family = family.Family{Name: "Repro"}

// A problemMaker prepares a workload's inputs and reference in one type.
type problemMaker func(workload.Real) (*workload.Problem, error)

// A reproWorkload is one computation whose bits and accuracy are checked.
type reproWorkload struct {
	// keys follow the type in the name.
	keys     string
	programs catalog.Reals
	problem  problemMaker
	// racy is set when the order of operations is left to the device, so that the bits may vary.
	racy bool
	// timed lists the types that a default run times. A full run times all.
	timed []workload.Real
	// bounded, where it is set and returns a problem, adds a check of a bound that holds only with the compiler's flags given.
	bounded func(workload.Real) (_ problemMaker, flags []string)
	// flags are added to the compiler's options.
	flags []string
}

func registerRepro(name, title, summary string, workloads func(bench.Plan) []reproWorkload, tradeoff record.Tradeoff) {
	bench.Register(bench.Case{
		Case:       record.Case{Name: "Repro/" + name, Title: title, Version: 1, Tradeoff: tradeoff},
		Summary:    summary,
		Concurrent: true,
		Points: grid.UnlessOffline(func(plan bench.Plan) (points []bench.Point) {
			all := workloads(plan)
			for _, real := range []workload.Real{workload.Float32, workload.Float64} {
				for _, w := range all {
					points = append(points, reproPoint{w, real, plan}.points()...)
				}
			}
			return points
		}),
	})
}

// A reproPoint is a workload in one type.
type reproPoint struct {
	reproWorkload
	real workload.Real
	plan bench.Plan
}

func (p reproPoint) program() *kernels.Program {
	if p.real == workload.Float32 {
		return p.programs.Float32
	}
	return p.programs.Float64
}

func (p reproPoint) points() (points []bench.Point) {
	keys, unsupported := "type="+p.real.Name+"/"+p.keys, p.plan.Device.CanRun(p.program())
	if p.plan.Full || slices.Contains(p.timed, p.real) {
		points = append(points, bench.Point{Keys: keys, Unsupported: unsupported, Time: p.time, Shared: true})
	}
	points = append(points,
		bench.Point{Keys: keys + "/check=bits", Unsupported: unsupported, Check: p.checkBits, Peer: p.serveRuns},
		bench.Point{Keys: keys + "/check=accuracy", Unsupported: unsupported, Check: p.checkAccuracy})
	if held := p; p.bounded != nil {
		if held.problem, held.flags = p.bounded(p.real); held.problem != nil {
			points = append(points, bench.Point{Keys: keys + "/check=bound", Unsupported: unsupported, Check: held.checkAccuracy})
		}
	}
	return points
}

// A loadedProblem is a problem on the device.
type loadedProblem struct {
	*workload.Problem
	buffer  *dispatch.Buffer
	program *kernels.Program
	kernel  driver.Kernel
}

func (p reproPoint) build(env bench.Env) (driver.Kernel, error) {
	if p.flags == nil {
		return env.Kernel(p.program())
	}
	return dispatch.Build(env, p.program(), driver.BuildOptions{Flags: p.flags})
}

func (p reproPoint) load(env bench.Env) (l loadedProblem, err error) {
	l.program = p.program()
	if l.kernel, err = p.build(env); err != nil {
		return l, err
	}
	if l.Problem, err = p.problem(p.real); err != nil {
		return l, err
	}
	promised := p.plan.Device.Accuracy[p.real.Name]
	l.Leeway = workload.Leeway{AnyRounding: promised.AnyRounding, SinglePrecision: promised.SinglePrecision}
	l.buffer, err = dispatch.NewBuffer(env, l.Image)
	return l, err
}

func (l loadedProblem) run() (time.Duration, error) {
	return l.buffer.Run(l.kernel, l.program, l.Steps, l.Outputs...)
}

// judge says how accurate the latest run was.
func (l loadedProblem) judge() (record.Finding, error) {
	result, err := l.buffer.Read(l.Outputs[0])
	if err != nil {
		return record.Finding{}, err
	}
	finding, err := l.Judge(result)
	if err != nil {
		return finding, bench.Wrong(err.Error())
	}
	return finding, nil
}

// objects runs the problem once more and returns its outputs.
func (l loadedProblem) objects() (objects []record.Object, err error) {
	if _, err := l.run(); err != nil {
		return nil, err
	}
	for _, output := range l.Outputs {
		data, err := l.buffer.Read(output)
		if err != nil {
			return nil, err
		}
		objects = append(objects, repeats.NewObject(output.Name, l.Real.Name, data))
	}
	return objects, nil
}

func (p reproPoint) time(env bench.Env) (bench.Loop, error) {
	l, err := p.load(env)
	if err != nil {
		return nil, err
	}
	// Some drivers generate code at the first launch.
	_, err = l.run()
	return loops.RepeatedRuns(l.run, func() error {
		finding, err := l.judge()
		if finding.Status == record.Fail {
			return bench.Wrong(finding.Detail)
		}
		return err
	}), err
}

func (p reproPoint) checkAccuracy(env bench.Env) (finding record.Finding, err error) {
	l, err := p.load(env)
	if err != nil {
		return finding, err
	}
	// An update that is lost only now and then needs several runs to show.
	runs := 1
	if p.racy {
		runs = p.plan.Repeats
	}
	for range runs {
		if _, err := l.run(); err != nil {
			return finding, err
		}
		if finding, err = l.judge(); err != nil || finding.Status == record.Fail {
			break
		}
	}
	return finding, err
}

func (p reproPoint) serveRuns(env bench.Env) (bench.Handler, error) {
	l, err := p.load(env)
	return repeats.Serve(l.objects), err
}

func (p reproPoint) checkBits(env bench.Env) (record.Finding, error) {
	l, err := p.load(env)
	if err != nil {
		return record.Finding{}, err
	}
	finding, err := repeats.Compare(env, p.plan, l.objects, p.racy)
	if err == nil {
		// A kernel that computes nothing is reproducible too, so the result must also be right.
		_, err = l.judge()
	}
	return finding, err
}
