//go:build linux && cgo

package bench

import (
	"github.com/accelbench/accelbench/internal/catalog"
	"github.com/accelbench/accelbench/internal/workload"
)

func init() {
	registerRepro("muladd", "bits of a*b+c with contraction on and off, and of fma, and whether each is fused", muladdWorkloads)
	registerRepro("math", "bits and accuracy of sin, exp, log, pow, tanh, sqrt and division, by default and with fast math", mathWorkloads)
}

func muladdWorkloads(plan Plan) []reproWorkload {
	with := func(problem func(workload.Real, workload.Fusion) *workload.Problem, promised workload.Fusion) func(workload.Real) (*workload.Problem, error) {
		return seededProblem(func(real workload.Real) *workload.Problem { return problem(real, promised) })
	}
	fma := workload.Fused
	if plan.Device.Backend == "vulkan" {
		fma = workload.AnyFusion // GLSL lets fma round twice
	}
	return []reproWorkload{
		{keys: "form=expression/contraction=on", programs: catalog.Arithmetic, problem: with(workload.MultiplyAdd, workload.AnyFusion)},
		{keys: "form=expression/contraction=off", programs: catalog.ArithmeticUnfused, problem: with(workload.MultiplyAdd, workload.Unfused)},
		{keys: "form=fma", programs: catalog.Arithmetic, problem: with(workload.FMA, fma)},
	}
}

func mathWorkloads(plan Plan) (workloads []reproWorkload) {
	for _, f := range workload.Functions {
		exact, fast := catalog.Arithmetic, catalog.ArithmeticFast
		if f.Elementary() {
			exact, fast = catalog.Elementary, catalog.ElementaryFast
		}
		bounded := func(real workload.Real) *workload.Problem {
			return f.Problem(real, promisedBound(plan.Device.Backend, real, f.Name))
		}
		unbounded := func(real workload.Real) *workload.Problem { return f.Problem(real, workload.Bound{}) }
		workloads = append(workloads,
			reproWorkload{keys: "function=" + f.Name + "/math=default", programs: exact, problem: seededProblem(bounded)},
			reproWorkload{keys: "function=" + f.Name + "/math=fast", programs: fast, problem: seededProblem(unbounded)})
	}
	return workloads
}

// promisedBound returns what a backend's API promises of a function, on the inputs that it is
// tried on. CUDA and HIP publish the errors that they have seen, which promise nothing.
func promisedBound(backend string, real workload.Real, function string) workload.Bound {
	const correctlyRounded = 0.5
	var source string
	var ulps, absolute map[string]float64
	switch single := real == workload.Float32; {
	case backend == "opencl", backend == "levelzero":
		source = "OpenCL's full profile"
		ulps = map[string]float64{"sin": 4, "exp": 3, "log": 3, "pow": 16, "tanh": 5, "sqrt": 3, "divide": 2.5}
		if !single {
			ulps["sqrt"], ulps["divide"] = correctlyRounded, correctlyRounded
		}
	case backend == "vulkan" && single:
		// exp may be off by 3 + 2|x| ULP, and x reaches 10.
		source = "Vulkan's SPIR-V environment"
		ulps = map[string]float64{"exp": 23, "log": 3, "divide": 2.5}
		absolute = map[string]float64{"sin": 0x1p-11, "log": 0x1p-21}
	case backend == "host", backend == "cuda":
		source = "IEEE 754"
		ulps = map[string]float64{"sqrt": correctlyRounded, "divide": correctlyRounded}
	}
	if ulps[function] == 0 && absolute[function] == 0 {
		return workload.Bound{}
	}
	return workload.Bound{ULP: ulps[function], Absolute: absolute[function], Source: source}
}
