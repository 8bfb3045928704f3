//go:build linux && cgo

package gpu_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/accelbench/accelbench/backends/cuda"
	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/hip"
	"github.com/accelbench/accelbench/backends/internal/dl"
	"github.com/accelbench/accelbench/internal/testing/testenv"
)

func debianHIP(t *testing.T) string {
	return testenv.SystemFile(t, "/usr/lib/*/libamdhip64.so.5", "libamdhip64-dev")
}

// installed returns a function that finds a file below one of the prefixes in .drivers.
func installed(name, pattern string) func(*testing.T) string {
	return func(t *testing.T) string {
		return testenv.SystemFile(t, filepath.Join(testenv.Prefix(t, name), pattern), name)
	}
}

// symbolsOf expands an expression over our lists, such as "AB_GPU_CALLS(AB_CUDA_SYMBOL)".
func symbolsOf(t *testing.T, lists string) []string {
	source := filepath.Join(t.TempDir(), "lists.c")
	must(t, os.WriteFile(source, []byte("#define FIRST(a, ...) #a\n#define SECOND(a, b) #b\n"+lists), 0o644))
	text := get(testenv.CC("-E", "-P", "-imacros", "api.h", "-imacros", "../../cuda/api.h", "-imacros", "../../hip/api.h", source))(t)
	symbols := strings.Fields(strings.ReplaceAll(text, `"`, " "))
	if len(symbols) == 0 {
		t.Fatalf("%s names no symbol", lists)
	}
	return symbols
}

func absent(library string, symbols []string) []string {
	return slices.DeleteFunc(symbols, func(symbol string) bool { return dl.Exports(library, symbol) })
}

func TestRealLibrariesHaveOurSymbols(t *testing.T) {
	const (
		libcuda = "AB_GPU_ALL_CALLS(AB_CUDA_SYMBOL) AB_CUDA_CALLS(AB_OWN_SYMBOL)"
		nvml    = "AB_NVML_CALLS(AB_OWN_SYMBOL) AB_NVML_REASON_CALLS(AB_OWN_SYMBOL) AB_NVML_NODE_CALLS(AB_OWN_SYMBOL)"
		nvrtc   = "AB_COMPILER_CALLS(AB_CUDA_SYMBOL) AB_COMPILER_ERROR_NAME(FIRST)"
		libhip  = "AB_GPU_CALLS(AB_HIP_SYMBOL) AB_GPU_TIMER_CALLS(AB_HIP_SYMBOL) AB_GPU_VIRTUAL_CALLS(AB_HIP_SYMBOL) " +
			"AB_GPU_GRAPH_CALLS(AB_HIP_SYMBOL) AB_GPU_POOL_CALLS(AB_HIP_SYMBOL) AB_GPU_OCCUPANCY_CALL(AB_HIP_SYMBOL) AB_HIP_CALLS(AB_OWN_SYMBOL) " +
			"AB_HIP_PROPERTIES_CALL(AB_OWN_SYMBOL) AB_HIP_ERROR_NAME(FIRST) "
		hiprtc = "AB_COMPILER_CALLS(AB_HIP_SYMBOL) AB_COMPILER_ERROR_NAME(SECOND)"
	)
	for name, library := range map[string]struct {
		find  func(*testing.T) string
		lists string
	}{
		"CUDA 13.0":    {installed("cuda-13.0", "targets/*/lib/stubs/libcuda.so"), libcuda},
		"NVML 12.9":    {installed("cuda-tools-12.9", "targets/*/lib/stubs/libnvidia-ml.so"), nvml},
		"NVRTC 12.9":   {installed("nvrtc-12.9", "lib/libnvrtc.so.12"), nvrtc},
		"NVRTC 13.0":   {installed("nvrtc-13.0", "lib/libnvrtc.so.13"), nvrtc},
		"HIP 5.2.3":    {debianHIP, libhip + hiprtc},
		"HIP 6.3.3":    {installed("hip-6.3.3", "lib/libamdhip64.so"), libhip + "hipGetDevicePropertiesR0600"},
		"hiprtc 6.3.3": {installed("hip-6.3.3", "lib/libhiprtc.so"), hiprtc},
		"comgr 6.3.3":  {installed("hip-6.3.3", "lib/libamd_comgr.so"), "AB_COMGR_CALLS(AB_OWN_SYMBOL)"},
	} {
		t.Run(name, func(t *testing.T) {
			const planted = "cuMemAlloc_v9"
			if got := absent(library.find(t), symbolsOf(t, library.lists+" "+planted)); !slices.Equal(got, []string{planted}) {
				t.Errorf("the library lacks %v, want only the planted %s", got, planted)
			}
		})
	}
}

// inChild selects a driver and gives the test a process with it. It returns false in the parent.
func inChild(t *testing.T, backend driver.Backend, path string) (driver.Options, bool) {
	t.Helper()
	selection, ok := backend.Locate(path)
	if !ok {
		t.Fatalf("%s holds no %s driver", path, backend.Name())
	}
	// The HIP runtimes must see no device, whatever the machine has.
	return driver.Options{Library: selection.Library}, testenv.InChild(t, append(selection.Env, "HIP_VISIBLE_DEVICES=-1")...)
}

func TestRealRuntimesRefuseCleanly(t *testing.T) {
	for name, c := range map[string]struct {
		backend driver.Backend
		find    func(*testing.T) string
		want    string
	}{
		"CUDA stub": {cuda.New(), installed("cuda-13.0", ""), "cuInit: CUDA_ERROR_STUB_LIBRARY (34); this backend needs an NVIDIA GPU"},
		"NVRTC":     {cuda.New(), installed("nvrtc-13.0", ""), "is a compiler and has no device"},
		"HIP 5.2.3": {hip.New(), debianHIP, "hipErrorNoDevice (100); this backend needs an AMD GPU"},
		"HIP 6.3.3": {hip.New(), installed("hip-6.3.3", ""), "hipErrorNoDevice (100); this backend needs an AMD GPU"},
	} {
		t.Run(name, func(t *testing.T) {
			options, ok := inChild(t, c.backend, c.find(t))
			if !ok {
				return
			}
			fakeMachine(t, nil, "")
			_, err := c.backend.Devices(options)
			wantRefusal(t, err, c.want)
			_, err = c.backend.Open(0, options)
			wantRefusal(t, err, c.want)
		})
	}
}

func wantRefusal(t *testing.T, err error, text string) {
	t.Helper()
	if !errors.Is(err, errors.ErrUnsupported) || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want a refusal with %q", err, text)
	}
}

func wantFailure(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || errors.Is(err, errors.ErrUnsupported) || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want a failure with %q", err, text)
	}
}

func TestLocate(t *testing.T) {
	for _, d := range []double{{}, {ROCm: 6}} {
		library := d.build(t)
		for _, path := range []string{library, filepath.Dir(library), filepath.Dir(filepath.Dir(library))} {
			for _, backend := range []driver.Backend{cuda.New(), hip.New()} {
				selection, ok := backend.Locate(path)
				if ok != (backend == d.backend()) || ok && selection.Library != library {
					t.Errorf("%s locates %s as %v, %v", backend.Name(), path, selection, ok)
				}
			}
		}
	}
}

func TestLocateFindsAForwardCompatibilityPackage(t *testing.T) {
	for _, folder := range []string{"compat", "cuda-compat"} { // NVIDIA's and conda-forge's
		prefix := t.TempDir()
		must(t, os.Rename(filepath.Dir(double{NoNVML: true}.build(t)), filepath.Join(prefix, folder)))
		if selection, _ := cuda.New().Locate(prefix); selection.Library != filepath.Join(prefix, folder, "libcuda.so.1") {
			t.Errorf("a prefix with %s gives %+v", folder, selection)
		}
	}
}
