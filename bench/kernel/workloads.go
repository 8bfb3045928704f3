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
	tiled   func() *workload.Tiled
	// groups is the size of a timed launch on two compute units, or 0 for a workload that is only checked.
	groups uint32
	// fixedSize is set if groups does not grow with the device.
	fixedSize bool
	// timed is set for the workloads that a default run times. A full run times all.
	timed bool
}

func init() {
	fixed := func(name, summary string, workloads ...kernelWorkload) {
		registerKernels(name, summary, func(bench.Plan) []kernelWorkload { return workloads })
	}
	fixed("reduce", "reductions by a tree in local memory, by sub-group shuffles, and row by row under a condition",
		kernelWorkload{keys: "shape=tree", program: catalog.ReduceTree, tiled: workload.ReduceTree, groups: 128},
		kernelWorkload{keys: "shape=shuffle", program: catalog.ReduceShuffle, tiled: workload.ReduceShuffle, groups: 128},
		kernelWorkload{keys: "shape=rows", program: catalog.ReduceRows, tiled: workload.ReduceRows, groups: 128})
	fixed("scan", "prefix sums by doubling, by sweeps of a tree, and to decode runs",
		kernelWorkload{keys: "shape=doubling", program: catalog.ScanDoubling, tiled: workload.ScanDoubling, groups: 128},
		kernelWorkload{keys: "shape=sweep", program: catalog.ScanSweep, tiled: workload.ScanSweep, groups: 128},
		kernelWorkload{keys: "shape=runs", program: catalog.ScanRuns, tiled: workload.ScanRuns, groups: 64})
	fixed("transpose", "a transpose through local memory",
		kernelWorkload{program: catalog.Transpose, tiled: workload.Transpose, groups: 64})
	fixed("matmul", "a matrix product, tiled in local memory and in registers",
		kernelWorkload{program: catalog.MatrixProduct, tiled: workload.MatrixProduct, groups: 32, timed: true})
	fixed("stencil", "steps of a five-point stencil in local memory",
		kernelWorkload{program: catalog.Stencil, tiled: workload.Stencil, groups: 128})
	fixed("histogram", "a histogram by atomic additions in local memory",
		kernelWorkload{program: catalog.Histogram, tiled: workload.Histogram, groups: 128})
	fixed("sort", "a bitonic sorting network",
		kernelWorkload{program: catalog.Sort, tiled: workload.Sort, groups: 128, timed: true})
	fixed("hash", "an unrolled integer hash",
		kernelWorkload{program: catalog.Hash, tiled: workload.Hash, groups: 128, timed: true})
	fixed("multiword", "products and shifts of 256-bit integers",
		kernelWorkload{program: catalog.Multiword, tiled: workload.Multiword, groups: 64})
	fixed("dot", "dot products of 8- and 16-bit integers",
		kernelWorkload{keys: "type=int8", program: catalog.Dot8, tiled: func() *workload.Tiled { return workload.Dot(8) }, groups: 128},
		kernelWorkload{keys: "type=int16", program: catalog.Dot16, tiled: func() *workload.Tiled { return workload.Dot(16) }, groups: 64})
	fixed("peak", "the peak rate of multiply-adds",
		kernelWorkload{keys: "type=float32", program: catalog.Peak32, tiled: func() *workload.Tiled { return workload.Peak(workload.Float32) }, groups: 32, timed: true},
		kernelWorkload{keys: "type=float64", program: catalog.Peak64, tiled: func() *workload.Tiled { return workload.Peak(workload.Float64) }, groups: 32})
	registerKernels("fft", "a Fourier transform that needs many registers", fftWorkloads)
	registerKernels("bandwidth", "the peak rate of reading device memory", bandwidthWorkloads)
	registerKernels("builtins", "every integer and math built-in on edge values", builtinWorkloads)
}

func fftWorkloads(plan bench.Plan) []kernelWorkload {
	in := func(real workload.Real) func() *workload.Tiled {
		return func() *workload.Tiled {
			return workload.FFT(real, workload.Leeway{SinglePrecision: plan.Device.Accuracy[real.Name].SinglePrecision})
		}
	}
	return []kernelWorkload{
		{keys: "type=float32", program: catalog.FFT.Float32, tiled: in(workload.Float32), groups: 32, timed: !plan.Device.Software},
		{keys: "type=float64", program: catalog.FFT.Float64, tiled: in(workload.Float64), groups: 32, timed: !plan.Device.Software},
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
			tiled: func() *workload.Tiled { return workload.Bandwidth(int(p.GroupSize)) }, groups: uint32(size / workload.BandwidthTile), fixedSize: true,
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
		return kernelWorkload{keys: keys, program: p, tiled: func() *workload.Tiled { return workload.MathBuiltins(real, p != catalog.MathBasic64, relaxed) }}
	}
	wide := catalog.MathBuiltins.Float64
	if !slices.Contains(plan.Device.Features, kernels.Float64Math) {
		wide = catalog.MathBasic64
	}
	return []kernelWorkload{
		{keys: "type=integer", program: catalog.IntegerBuiltins, tiled: workload.IntegerBuiltins},
		math("type=float32/math=default", catalog.MathBuiltins.Float32, workload.Float32),
		math("type=float32/math=fast", catalog.MathFast32, workload.Float32),
		math("type=float64/math=default", wide, workload.Float64),
	}
}
