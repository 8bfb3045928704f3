package catalog

import "github.com/accelbench/accelbench/kernels"

// WorkloadGroupSize is the size of a group in most Kernel workloads. Vulkan promises no more,
// and it spans two of the widest sub-groups, so that a barrier that is lost can show.
const WorkloadGroupSize = 128

// The programs of the Kernel family. Each workload has its own, so that its code can be
// measured, and so that a fault in one does not spoil another.
var (
	ReduceTree    = workload("reduce_tree", "reduce.h", "SHAPE_tree=1")
	ReduceShuffle = workload("reduce_shuffle", "reduce.h", "SHAPE_shuffle=1", kernels.SubGroups)
	ReduceRows    = workload("reduce_rows", "reduce.h", "")
	ScanDoubling  = workload("scan_doubling", "scan.h", "SHAPE_doubling=1")
	ScanSweep     = workload("scan_sweep", "scan.h", "SHAPE_sweep=1")
	ScanRuns      = workload("scan_runs", "scan.h", "")
	Transpose     = workload("transpose", "transpose.h", "")
	MatrixProduct = workload("matmul", "matmul.h", "")
	FFT           = reals(kernels.Program{Name: "fft", File: "fft.h"}, nil, nil)
	Stencil       = workload("stencil", "stencil.h", "")
	Histogram     = workload("histogram", "histogram.h", "")
	Sort          = workload("sort", "sort.h", "")
	Hash          = workload("hash", "hash.h", "")
	Multiword     = workload("multiword", "multiword.h", "")
	Dot8          = workload("dot8", "dot.h", "WIDTH=8", kernels.SmallIntegers)
	Dot16         = workload("dot16", "dot.h", "WIDTH=16", kernels.SmallIntegers)
	Peak32        = workload("peak32", "peak.h", "REAL_BITS=32")
	Peak64        = workload("peak64", "peak.h", "REAL_BITS=64", kernels.Float64)
	Bandwidth     = workload("bandwidth", "peak.h", "")
	Large         = workload("large", "large.h", "")
	// BandwidthSerial has one work-item in a group, which is how a CPU reads fastest.
	BandwidthSerial = kernels.Register(kernels.Program{Name: "bandwidth_serial", File: "peak.h", GroupSize: 1})
)

// The programs that call every built-in. MathBasic64 is for devices that have float64 without its elementary functions.
var (
	IntegerBuiltins = workload("builtins_integer", "builtins.h", "", kernels.SmallIntegers)
	MathBuiltins    = reals(kernels.Program{Name: "builtins_math", File: "builtins.h"}, nil, []kernels.Feature{kernels.Float64Math})
	MathFast32      = kernels.Register(kernels.Program{Name: "builtins_fast32", File: "builtins.h", Defines: []string{"REAL_BITS=32"}, GroupSize: 64, FastMath: true})
	MathBasic64     = kernels.Register(kernels.Program{Name: "builtins_basic64", File: "builtins.h", Defines: []string{"REAL_BITS=64", "BASIC_ONLY=1"}, GroupSize: 64, Needs: []kernels.Feature{kernels.Float64}})
)

func workload(name, file, define string, needs ...kernels.Feature) *kernels.Program {
	p := kernels.Program{Name: name, File: file, GroupSize: WorkloadGroupSize, Needs: needs}
	if define != "" {
		p.Defines = []string{define}
	}
	return kernels.Register(p)
}
