//go:build linux && cgo

// Package hip is the backend for AMD's HIP runtime, in ROCm 5, 6 and 7. Kernels are compiled by hiprtc.
//
// Its names are no promise: other programs reach it through backends.Named.
package hip

import (
	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/internal/gpu"
	"github.com/accelbench/accelbench/backends/reproducer"
)

// New returns the backend named "hip".
func New() driver.Backend { return vendor }

var vendor = &gpu.Vendor{
	API:             gpu.HIP,
	Runtime:         search("hipGetDeviceCount", "libamdhip64.so"),
	Compiler:        search("hiprtcCreateProgram", "libhiprtc.so"),
	Env:             []string{"HIP_", "HSA_", "ROCR_", "ROC_", "AMD_", "GPU_"},
	Remedy:          "this backend needs an AMD GPU, access to /dev/kfd, and ROCm's HIP runtime",
	Kernel:          gpu.KernelDriver{Module: "amdgpu", File: "kfd", PCIVendor: "0x1002", Access: "add this user to the groups render and video"},
	Targets:         []string{"gfx"},
	Limits:          limits,
	Resources:       resources,
	ResourceSection: ".note",
	Start:           start,
	Offline:         compilerFor,
	// There is no Accuracy: AMD publishes the errors that it has seen, which promise nothing.
	CacheVariables: []string{"AMD_COMGR_CACHE_DIR"},
	ReproducerFlags: reproducer.Flags{
		Preprocessor: "-D__HIP_PLATFORM_AMD__ -I/opt/rocm/include",
		// Early versions of HIP keep their compiler inside the runtime library.
		Libraries: "-L/opt/rocm/lib -lamdhip64 $(shell $(CC) $(LDFLAGS) -L/opt/rocm/lib -shared -o /dev/null -lhiprtc 2>/dev/null && echo -lhiprtc)",
	},
}

// search puts the plain name first, so that the release on the library path wins over a newer one of the system's.
func search(symbol, name string) gpu.Search {
	return gpu.Search{
		Symbol:   symbol,
		Names:    []string{name, name + ".7", name + ".6", name + ".5"},
		Patterns: []string{name + "*", "lib*/" + name + "*", "lib/*-linux-gnu/" + name + "*"},
		Prefixes: []string{"$ROCM_PATH", "/opt/rocm"},
	}
}
