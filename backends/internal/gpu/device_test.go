//go:build linux && cgo

package gpu_test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/accelbench/accelbench/backends/cuda"
	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/hip"
	"github.com/accelbench/accelbench/backends/internal/facts"
	"github.com/accelbench/accelbench/backends/machine"
	"github.com/accelbench/accelbench/internal/testing/testenv"
	"github.com/accelbench/accelbench/kernels"
	"github.com/accelbench/accelbench/kernels/catalog"
	"github.com/accelbench/accelbench/report/record"
)

func fakeSysfs(t *testing.T, files map[string]string) {
	real := facts.Sysfs
	facts.Sysfs = t.TempDir()
	t.Cleanup(func() { facts.Sysfs = real })
	for name, text := range files {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(facts.Sysfs, name)), 0o755))
		must(t, os.WriteFile(filepath.Join(facts.Sysfs, name), []byte(text+"\n"), 0o644))
	}
}

func wantFacts(t *testing.T, info driver.Info, id, version string, details map[string]string) {
	t.Helper()
	details["scope"] = "system"
	if info.ID != id || info.Version != version || !maps.Equal(info.Details, details) {
		t.Errorf("got  %s %s %q\nwant %s %s %q", info.ID, info.Version, info.Details, id, version, details)
	}
}

func wantClock(t *testing.T, d driver.Device, hertz float64, throttled ...string) {
	t.Helper()
	if got := d.(driver.ClockReader).Clock(); got.Hertz != hertz || !slices.Equal(got.Throttled, throttled) {
		t.Errorf("the clock is %+v, want %g Hz and %q", got, hertz, throttled)
	}
}

func TestExclusiveModeAdmitsManyClientsOfMPS(t *testing.T) {
	t.Setenv("DOUBLE_MPS", "1")
	if info := (double{ComputeMode: 3}).devices(t)[0]; info.OneProcess || info.Details["sharing"] != "MPS" {
		t.Errorf("got one process: %v, and the details %v", info.OneProcess, info.Details)
	}
}

func TestNVMLIsMatchedByBus(t *testing.T) {
	fakeSysfs(t, nil)
	t.Setenv("DOUBLE_KILOHERTZ", "1000000")
	devices := double{}.devices(t)
	wantFacts(t, devices[0], "10de:d0b0", "0.1.2", map[string]string{
		"architecture": "sm_80", "runtime": "CUDA 11.4", "bus": "fffe:a0:00.0",
		"link": "PCIe 1 x8 (at best 4 x16)", record.PeakBandwidth: "16000000000", record.PeakFlops: "16000000000",
	})
	wantFacts(t, devices[1], "10de:d0b1", "0.1.2", map[string]string{
		"architecture": "sm_80", "runtime": "CUDA 11.4", "bus": "fffe:a1:00.0",
		record.PeakBandwidth: "16000000000",
	})
	options := double{}.options(t)
	wantClock(t, open(t, cuda.New(), 0, options), 1410e6)
	wantClock(t, open(t, cuda.New(), 1, options), 1005e6, "power cap", "hardware thermal slowdown", "0x1000")
	if free := devices[0].FreeMemory; free != 48<<20 {
		t.Errorf("%d bytes are free, want NVML's 48 MiB", free)
	}
}

func TestFreeMemoryKeepsWithinTheHosts(t *testing.T) {
	for _, d := range []double{{Gibibytes: 1 << 16, NoNVML: true}, {Gibibytes: 1 << 16, ROCm: 6}} {
		// The host's figure moves, but never to the 64 TiB that the card has.
		if listed, opened, host := d.devices(t)[0].FreeMemory, d.open(t).Info().FreeMemory, machine.FreeMemory(); max(listed, opened) > 16*host {
			t.Errorf("%s lists %d free bytes and opens with %d, where the host has %d", d.backend().Name(), listed, opened, host)
		}
	}
}

func TestForwardCompatibilityShowsBothReleases(t *testing.T) {
	for name, want := range map[string][2]string{"libcuda.so.580.95.05": {"580.95.05", "0.1.2"}, "libcuda.so.1.1": {"0.1.2", ""}} {
		options := double{}.options(t)
		must(t, os.Rename(options.Library, filepath.Join(filepath.Dir(options.Library), name)))
		must(t, os.Symlink(name, options.Library))
		info := getAll(cuda.New().Devices(options))(t)[0]
		if got := [2]string{info.Version, info.Details["kernel driver"]}; got != want {
			t.Errorf("%s has the version and kernel driver %q, want %q", name, got, want)
		}
	}
}

func TestHIPReadsTheKernelsFacts(t *testing.T) {
	const slot = "bus/pci/devices/fffe:b0:00.0/"
	fakeSysfs(t, map[string]string{
		"module/amdgpu/version": "6.10.5", slot + "vendor": "0x1002", slot + "device": "0x740f",
		slot + "current_link_speed": "16.0 GT/s PCIe", slot + "current_link_width": "16",
		slot + "pp_dpm_sclk": "0: 500Mhz\n1: 800Mhz *\n2: 1700Mhz", slot + "numa_node": "1", slot + "local_cpulist": "8-15,24-31",
	})
	devices := double{ROCm: 6}.devices(t)
	wantFacts(t, devices[0], "1002:740f", "6.7.12345", map[string]string{
		"architecture": "gfx90a:sramecc+:xnack-", "runtime": "HIP 6.7.12345", "bus": "fffe:b0:00.0", "kernel driver": "6.10.5",
		"link": "16.0 GT/s PCIe x16", record.NearCPUs: "8-15,24-31",
	})
	wantClock(t, open(t, double{ROCm: 6}.backend(), 0, double{ROCm: 6}.options(t)), 800e6)
	wantFacts(t, devices[1], "1002:gfx1030", "6.7.12345", map[string]string{
		"architecture": "gfx1030", "runtime": "HIP 6.7.12345", "bus": "fffe:b1:00.0", "kernel driver": "6.10.5",
	})
}

func TestManagedMemoryIsOptIn(t *testing.T) {
	options := double{}.options(t)
	for managed, want := range map[bool]string{false: "device pinned registered vmm vmm_fd pool_fd", true: "device pinned registered vmm vmm_fd pool_fd managed"} {
		options.Managed = managed
		var names []string
		for _, kind := range getAll(cuda.New().Devices(options))(t)[0].Memories {
			names = append(names, kind.Name)
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("with Managed %v the kinds are %s, want %s", managed, got, want)
		}
	}
}

func TestBlockingLaunchesRuleOutCoherence(t *testing.T) {
	for variable, rocm := range map[string]int{"CUDA_LAUNCH_BLOCKING": 0, "HIP_LAUNCH_BLOCKING": 6, "AMD_SERIALIZE_KERNEL": 6} {
		t.Run(variable, func(t *testing.T) {
			t.Setenv(variable, "3")
			pinned := get(double{ROCm: rocm, HostAtomics: true}.open(t).Memory("pinned"))(t)
			wantRefusal(t, pinned.Need(driver.Coherent), variable)
			wantRefusal(t, pinned.Need(driver.SharedAtomics), variable)
		})
	}
}

func TestProhibitedModeIsAFailure(t *testing.T) {
	_, err := cuda.New().Open(0, double{ComputeMode: 2}.options(t))
	wantFailure(t, err, "admits no process")
}

func TestOldBoardInExclusiveModeWithoutNVML(t *testing.T) {
	fakeSysfs(t, map[string]string{"module/nvidia/version": "0.3.4"})
	options := double{Capability: 60, ComputeMode: 3, NoNVML: true}.options(t)
	_, err := cuda.New().Open(1, options)
	wantRefusal(t, err, "one process at a time, and it has one: cuDevicePrimaryCtxRetain: CUDA_ERROR_DEVICE_UNAVAILABLE (46)")

	device := open(t, cuda.New(), 0, options)
	wantRefusal(t, get(device.Memory("device"))(t).Need(driver.Exportable), "one process at a time")
	if !device.Info().OneProcess {
		t.Error("the device does not say that it admits one process")
	}
	_, err = device.Build(catalog.ShadowArgument, driver.BuildOptions{})
	wantRefusal(t, err, "need sm_70 or later, and the GPU is sm_60")
	// A machine with a real NVML answers in the double's place.
	if _, err := os.Stat("/dev/nvidiactl"); err != nil && device.Info().Version != "0.3.4" {
		t.Errorf("the version is %s, want the kernel module's", device.Info().Version)
	}
}

func TestRefusalsAndFailuresStayApart(t *testing.T) {
	device := double{}.open(t)
	plain, virtual := get(device.Memory("device"))(t), get(device.Memory("vmm"))(t)
	_, err := plain.Alloc(0, 0)
	wantRefusal(t, err, "cuMemAlloc_v2: CUDA_ERROR_INVALID_VALUE (1)")
	_, err = plain.Alloc(4096, 4096)
	wantRefusal(t, err, "takes no alignment")
	_, err = virtual.Alloc(4096, 48)
	wantRefusal(t, err, "cuMemAddressReserve: CUDA_ERROR_INVALID_VALUE (1)")
	_, err = plain.Alloc(1<<40, 0)
	wantFailure(t, err, "cuMemAlloc_v2: CUDA_ERROR_OUT_OF_MEMORY (2)")
	wantFailure(t, plain.Free(&driver.Buffer{Address: 256}), "cuMemFree_v2: CUDA_ERROR_INVALID_VALUE (1)")

	buffer := get(plain.Alloc(4096, 0))(t)
	_, err = plain.Open(get(plain.Export(buffer, 0))(t))
	wantFailure(t, err, "cuIpcOpenMemHandle_v2: CUDA_ERROR_INVALID_CONTEXT (201)")

	_, err = device.Build(catalog.PingPong, driver.BuildOptions{Scope: "galaxy"})
	wantFailure(t, err, "choose from block, device, system")
	kernel := get(device.Build(catalog.PingPong, driver.BuildOptions{}))(t)
	// A query of the stream, which would add to a timed launch, would report the fault at once.
	must(t, kernel.Launch(plain, &driver.Buffer{}, 1, [4]uint32{}))
	wantFailure(t, kernel.Wait(), "CUDA_ERROR_ILLEGAL_ADDRESS (700)")
	wantFailure(t, kernel.Close(), "CUDA_ERROR_ILLEGAL_ADDRESS (700)")
}

func TestVirtualMemoryAligns(t *testing.T) {
	for _, d := range []double{{}, {ROCm: 7}} {
		virtual := get(d.open(t).Memory("vmm"))(t)
		for align := uint64(8); align <= 1<<30; align *= 8 {
			buffer := get(virtual.Alloc(100, align))(t)
			if buffer.Address%max(align, virtual.MinAlign) != 0 || buffer.Size != 100 {
				t.Errorf("%s: alignment %d gives %d bytes at %#x", d.backend().Name(), align, buffer.Size, buffer.Address)
			}
			must(t, virtual.Free(buffer))
		}
	}
}

func TestCUDADoubleWantsTheContextsThread(t *testing.T) {
	memory := get(double{}.open(t).Memory("device"))(t)
	elsewhere := make(chan error)
	go func() {
		_, err := memory.Alloc(4096, 0)
		elsewhere <- err
	}()
	wantFailure(t, <-elsewhere, "CUDA_ERROR_INVALID_CONTEXT (201)")
}

// A runtime that misreports its release makes the backend pass the other release's flag.
func TestHIPDoubleRejectsTheWrongOpenFlag(t *testing.T) {
	for _, c := range []struct {
		double
		want string
	}{
		{double{ROCm: 5}, "hipErrorInvalidContext"}, // the flag passes, and the exporter is turned away
		{double{ROCm: 6}, "hipErrorInvalidContext"},
		{double{ROCm: 5, Reports: 6}, "hipErrorInvalidValue"},
		{double{ROCm: 6, Reports: 5}, "hipErrorInvalidValue"},
	} {
		memory := get(c.open(t).Memory("device"))(t)
		_, err := memory.Open(get(memory.Export(get(memory.Alloc(4096, 0))(t), 0))(t))
		wantFailure(t, err, c.want)
	}
}

func TestMissingPieces(t *testing.T) {
	options := double{ROCm: 6}.options(t)
	_, err := hip.New().Open(2, options)
	wantFailure(t, err, "hip has no device 2: it has 2")
	_, err = hip.New().Devices(driver.Options{Library: filepath.Join(t.TempDir(), "libamdhip64.so")})
	wantRefusal(t, err, "cannot open shared object file")
	_, err = cuda.New().Devices(options)
	wantFailure(t, err, "has no symbol cuInit; the library is damaged or too old")
	if slices.ContainsFunc(double{ROCm: 5}.devices(t)[0].Memories, func(m driver.MemoryInfo) bool { return m.Name == "vmm" }) {
		t.Error("ROCm 5 has virtual memory")
	}
}

// A double finds a kernel among the programs compiled as C, so this outside program borrows the name and PTX of one.
func TestCUDATakesAnOutsideKernelAsPTX(t *testing.T) {
	device := doubles["cuda-pcie"].open(t)
	outside := &kernels.Program{Name: catalog.Lists.Name, GroupSize: catalog.Lists.GroupSize, Text: `#include "lists.h"`}
	_, err := device.Build(outside, driver.BuildOptions{})
	wantRefusal(t, err, "NVRTC") // which is absent, or newer than the double
	outside.Forms = map[kernels.Format][]byte{kernels.PTX: getAll(catalog.Lists.Compiled(kernels.PTX))(t)}
	must(t, get(device.Build(outside, driver.BuildOptions{}))(t).Close())
}

func TestCUDACompilesSourceWithAnNVRTCNoNewerThanTheDriver(t *testing.T) {
	home := testenv.Prefix(t, "nvrtc-12.9")
	if !testenv.InChild(t, "LD_LIBRARY_PATH="+filepath.Join(home, "lib")) {
		return
	}
	outside := &kernels.Program{Name: catalog.Lists.Name, GroupSize: catalog.Lists.GroupSize, Text: `#include "lists.h"`}
	must(t, get(double{Reports: 13}.open(t).Build(outside, driver.BuildOptions{}))(t).Close())
	_, err := double{Reports: 12}.open(t).Build(outside, driver.BuildOptions{})
	wantRefusal(t, err, "a driver for CUDA 12.0 refuses the PTX of NVRTC 12.9")
}
