//go:build linux && cgo

// Package cuda is the backend for NVIDIA's driver API. It needs the driver alone, since kernels come as PTX.
//
// Its names are no promise: other programs reach it through backends.Named.
package cuda

import (
	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/internal/accuracy"
	"github.com/accelbench/accelbench/backends/internal/gpu"
	"github.com/accelbench/accelbench/backends/reproducer"
)

// New returns the backend named "cuda".
func New() driver.Backend { return vendor }

var vendor = &gpu.Vendor{
	API: gpu.CUDA,
	Runtime: gpu.Search{
		Symbol:   "cuInit",
		Names:    []string{"libcuda.so.1"},
		Patterns: []string{"libcuda.so*", "lib*/libcuda.so*", "lib/*-linux-gnu/libcuda.so*", "*compat/libcuda.so*"},
	},
	Compiler: gpu.Search{
		Symbol:   "nvrtcCreateProgram",
		Names:    []string{"libnvrtc.so", "libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so.11.2"},
		Patterns: []string{"libnvrtc.so*", "lib*/libnvrtc.so*", "lib/*-linux-gnu/libnvrtc.so*", "targets/*/lib/libnvrtc.so*"},
		Prefixes: []string{"$CUDA_HOME", "$CUDA_PATH", "/usr/local/cuda"},
	},
	Stubs:           []string{"lib*/stubs/libcuda.so", "targets/*/lib/stubs/libcuda.so"},
	Env:             []string{"CUDA_", "NVIDIA_VISIBLE_", "__GL_", "__NV_"},
	Remedy:          "this backend needs an NVIDIA GPU and its driver, release 455 or later",
	Repairs:         repairs,
	StubResult:      stubResult,
	Kernel:          gpu.KernelDriver{Module: "nvidia", File: "nvidiactl", PCIVendor: "0x10de", Access: deviceAccess},
	Targets:         []string{"sm_", virtualTarget},
	Limits:          limits,
	Resources:       resources,
	ResourceSection: ".nv.info",
	Start:           start,
	Offline:         compilerFor,
	// For other functions NVIDIA publishes the errors that it has seen, which promise nothing.
	Accuracy:        accuracy.IEEE754,
	CacheVariables:  []string{"CUDA_CACHE_PATH"},
	ReproducerFlags: reproducer.Flags{Preprocessor: "-I/usr/local/cuda/include", Libraries: "-lcuda"},
}
