//go:build linux && cgo

package kernel

import (
	"fmt"
	"slices"

	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/mem"
	"github.com/accelbench/accelbench/bench/internal/workload"
	"github.com/accelbench/accelbench/kernels"
	"github.com/accelbench/accelbench/kernels/catalog"
)

// A kernelWorkload is a program with a known answer.
type kernelWorkload struct {
	// keys tell the workloads of one case apart.
	keys    string
	program *kernels.Program
	tiled   func(passes int) *workload.Tiled
	// groups is the size of a timed launch on two compute units, or 0 for a workload that is only checked.
	groups uint32
	// passes is how many a timed launch makes on a large GPU, where it then takes a few milliseconds. It is 0 for a kernel that has no passes.
	passes int
	// fixedSize is set if groups does not grow with the device.
	fixedSize bool
	// timed is set for the workloads that a default run times. A full run times all.
	timed bool
}

func onePass(tiled func() *workload.Tiled) func(int) *workload.Tiled {
	return func(int) *workload.Tiled { return tiled() }
}

func peak(real workload.Real) func(int) *workload.Tiled {
	return func(passes int) *workload.Tiled { return workload.Peak(real, passes) }
}

func init() {
	fixed := func(name, title, summary string, workloads ...kernelWorkload) {
		registerKernels(name, title, 2, summary, func(bench.Plan) []kernelWorkload { return workloads })
	}
	fixed("reduce", "reducing an array", "reductions by a tree in local memory, by sub-group shuffles, and row by row under a condition",
		kernelWorkload{keys: "shape=tree", program: catalog.ReduceTree, tiled: onePass(workload.ReduceTree), groups: 128},
		kernelWorkload{keys: "shape=shuffle", program: catalog.ReduceShuffle, tiled: onePass(workload.ReduceShuffle), groups: 128},
		kernelWorkload{keys: "shape=rows", program: catalog.ReduceRows, tiled: onePass(workload.ReduceRows), groups: 128})
	fixed("scan", "computing prefix sums", "prefix sums by doubling, by sweeps of a tree, and to decode runs",
		kernelWorkload{keys: "shape=doubling", program: catalog.ScanDoubling, tiled: onePass(workload.ScanDoubling), groups: 128},
		kernelWorkload{keys: "shape=sweep", program: catalog.ScanSweep, tiled: onePass(workload.ScanSweep), groups: 128},
		kernelWorkload{keys: "shape=runs", program: catalog.ScanRuns, tiled: onePass(workload.ScanRuns), groups: 64})
	fixed("transpose", "transposing a matrix", "a transpose through local memory",
		kernelWorkload{program: catalog.Transpose, tiled: onePass(workload.Transpose), groups: 64})
	fixed("matmul", "multiplying matrices", "a matrix product, tiled in local memory and in registers",
		kernelWorkload{program: catalog.MatrixProduct, tiled: workload.MatrixProduct, groups: 32, passes: 128, timed: true})
	fixed("stencil", "stepping a stencil", "steps of a five-point stencil in local memory",
		kernelWorkload{program: catalog.Stencil, tiled: onePass(workload.Stencil), groups: 128})
	fixed("histogram", "counting into a histogram", "a histogram by atomic additions in local memory",
		kernelWorkload{program: catalog.Histogram, tiled: onePass(workload.Histogram), groups: 128})
	fixed("sort", "sorting an array", "a bitonic sorting network",
		kernelWorkload{program: catalog.Sort, tiled: workload.Sort, groups: 128, passes: 64, timed: true})
	fixed("hash", "hashing integers", "an unrolled integer hash",
		kernelWorkload{program: catalog.Hash, tiled: workload.Hash, groups: 128, passes: 64, timed: true})
	fixed("multiword", "arithmetic on large integers", "products and shifts of 256-bit integers",
		kernelWorkload{program: catalog.Multiword, tiled: onePass(workload.Multiword), groups: 64})
	fixed("dot", "computing dot products", "dot products of 8- and 16-bit integers",
		kernelWorkload{keys: "type=int8", program: catalog.Dot8, tiled: func(int) *workload.Tiled { return workload.Dot(8) }, groups: 128},
		kernelWorkload{keys: "type=int16", program: catalog.Dot16, tiled: func(int) *workload.Tiled { return workload.Dot(16) }, groups: 64})
	fixed("peak", "arithmetic at full speed", "the peak rate of multiply-adds",
		kernelWorkload{keys: "type=float32", program: catalog.Peak32, tiled: peak(workload.Float32), groups: 32, passes: 16, timed: true},
		kernelWorkload{keys: "type=float64", program: catalog.Peak64, tiled: peak(workload.Float64), groups: 32, passes: 16})
	registerKernels("fft", "a Fourier transform", 2, "a Fourier transform that needs many registers", fftWorkloads)
	registerKernels("bandwidth", "reading device memory", 2, "the peak rate of reading device memory", bandwidthWorkloads)
	registerKernels("builtins", "computing built-in functions", 1, "every integer and math built-in on edge values", builtinWorkloads)
}

func fftWorkloads(plan bench.Plan) []kernelWorkload {
	in := func(real workload.Real) func(int) *workload.Tiled {
		return func(passes int) *workload.Tiled {
			return workload.FFT(real, workload.Leeway{SinglePrecision: plan.Device.Accuracy[real.Name].SinglePrecision}, passes)
		}
	}
	return []kernelWorkload{
		{keys: "type=float32", program: catalog.FFT.Float32, tiled: in(workload.Float32), groups: 32, passes: 129, timed: !plan.Device.Software},
		{keys: "type=float64", program: catalog.FFT.Float64, tiled: in(workload.Float64), groups: 32, passes: 129, timed: !plan.Device.Software},
	}
}

// bandwidthWorkloads reads more than most caches hold. A software device gets less than the 128 MiB that Vulkan promises to bind.
func bandwidthWorkloads(plan bench.Plan) []kernelWorkload {
	size := uint64(512 * mem.MiB)
	if plan.Small {
		size = smallGroups * workload.BandwidthTile
	} else if plan.Device.Software {
		size = 120 * mem.MiB
	}
	read := func(p *kernels.Program, timed bool) kernelWorkload {
		return kernelWorkload{
			keys: fmt.Sprintf("group=%d/size=%s", p.GroupSize, mem.SizeName(size)), program: p, timed: timed,
			tiled: func(int) *workload.Tiled { return workload.Bandwidth(int(p.GroupSize)) }, groups: uint32(size / workload.BandwidthTile), fixedSize: true,
		}
	}
	if plan.Device.Software {
		return []kernelWorkload{read(catalog.Bandwidth, false), read(catalog.BandwidthSerial, true)}
	}
	return []kernelWorkload{read(catalog.Bandwidth, true)}
}

func builtinWorkloads(plan bench.Plan) []kernelWorkload {
	math := func(keys string, p *kernels.Program, real workload.Real) kernelWorkload {
		// An API that does not fix the rounding of a sum promises nothing of infinities and NaN either.
		relaxed := p.FastMath || plan.Device.Accuracy[real.Name].AnyRounding
		return kernelWorkload{keys: keys, program: p, tiled: func(int) *workload.Tiled { return workload.MathBuiltins(real, p != catalog.MathBasic64, relaxed) }}
	}
	wide := catalog.MathBuiltins.Float64
	if !slices.Contains(plan.Device.Features, kernels.Float64Math) {
		wide = catalog.MathBasic64
	}
	return []kernelWorkload{
		{keys: "type=integer", program: catalog.IntegerBuiltins, tiled: onePass(workload.IntegerBuiltins)},
		math("type=float32/math=default", catalog.MathBuiltins.Float32, workload.Float32),
		math("type=float32/math=fast", catalog.MathFast32, workload.Float32),
		math("type=float64/math=default", wide, workload.Float64),
	}
}
