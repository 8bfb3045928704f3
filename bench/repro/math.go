//go:build linux && cgo

package repro

import (
	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/workload"
	"github.com/accelbench/accelbench/kernels/catalog"
	"github.com/accelbench/accelbench/report/record"
)

func init() {
	registerRepro("muladd", "rounding a multiply-add", "bits of a*b+c with contraction on and off, and of fma, and whether each is fused", muladdWorkloads, record.Tradeoff{})
	registerRepro("math", "computing math functions", "bits and accuracy of sin, exp, log, pow, tanh, sqrt and division, by default and with fast math", mathWorkloads, record.Tradeoff{})
}

func muladdWorkloads(plan bench.Plan) []reproWorkload {
	expression := func(promised workload.Fusion) problemMaker {
		return seededProblem(func(real workload.Real) *workload.Problem { return workload.MultiplyAdd(real, promised) })
	}
	fma := func(real workload.Real) *workload.Problem {
		if plan.Device.Accuracy[real.Name].UnfusedFMA {
			return workload.FMA(real, workload.AnyFusion)
		}
		return workload.FMA(real, workload.Fused)
	}
	return []reproWorkload{
		{keys: "form=expression/contraction=on", programs: catalog.Arithmetic, problem: expression(workload.AnyFusion)},
		{keys: "form=expression/contraction=off", programs: catalog.ArithmeticUnfused, problem: expression(workload.Unfused)},
		{keys: "form=fma", programs: catalog.Arithmetic, problem: seededProblem(fma)},
	}
}

func mathWorkloads(plan bench.Plan) (workloads []reproWorkload) {
	for _, f := range workload.Functions {
		exact, fast := catalog.Arithmetic, catalog.ArithmeticFast
		if f.Elementary() {
			exact, fast = catalog.Elementary, catalog.ElementaryFast
		}
		bounded := func(real workload.Real) *workload.Problem {
			return f.Problem(real, promisedBound(plan.Device.Accuracy[real.Name], f.Name))
		}
		unbounded := func(real workload.Real) *workload.Problem { return f.Problem(real, workload.Bound{}) }
		fastBound := func(real workload.Real) (problemMaker, []string) {
			promised := plan.Device.Accuracy[real.Name].Fast
			if promised == nil || promisedBound(*promised, f.Name) == (workload.Bound{}) {
				return nil, nil
			}
			return seededProblem(func(real workload.Real) *workload.Problem { return f.Problem(real, promisedBound(*promised, f.Name)) }), promised.Flags
		}
		workloads = append(workloads,
			reproWorkload{keys: "function=" + f.Name + "/math=default", programs: exact, problem: seededProblem(bounded)},
			reproWorkload{keys: "function=" + f.Name + "/math=fast", programs: fast, problem: seededProblem(unbounded), bounded: fastBound})
	}
	return workloads
}

// promisedBound returns what a device's API promises of a function.
func promisedBound(promised driver.Accuracy, function string) workload.Bound {
	bound := workload.Bound{
		ULP: promised.ULP[function], Growth: promised.Growth[function],
		Absolute: promised.Absolute[function], AbsoluteWithin: promised.AbsoluteWithin[function],
	}
	if bound != (workload.Bound{}) {
		bound.Source = promised.Source
	}
	return bound
}
