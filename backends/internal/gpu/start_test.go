//go:build linux && cgo

package gpu_test

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/accelbench/accelbench/backends/cuda"
	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/internal/startup"
	"github.com/accelbench/accelbench/internal/testing/testenv"
)

// fakeMachine gives the test a sysfs with those files, and no device file but one that it may not use, if that is named.
func fakeMachine(t *testing.T, sysfs map[string]string, forbidden string) {
	fakeSysfs(t, sysfs)
	real := startup.Access
	t.Cleanup(func() { startup.Access = real })
	startup.Access = func(file string) error {
		if filepath.Base(file) == forbidden {
			return syscall.EACCES
		}
		return syscall.ENOENT
	}
}

func TestBrokenDriverIsAFailure(t *testing.T) {
	const slot = "bus/pci/devices/fffe:a0:00.0/"
	onBus := func(vendor string) map[string]string {
		return map[string]string{slot + "vendor": vendor, slot + "class": "0x030200"}
	}
	hidden := onBus("0x10de")
	hidden["module/nvidia/version"] = "0.1.2"
	libraries := map[int]driver.Options{0: double{}.options(t), 6: double{ROCm: 6}.options(t)}
	for name, c := range map[string]struct {
		rocm   int
		result string
		sysfs  map[string]string
		// file is a device file that cannot be opened.
		file   string
		broken bool
		want   string
	}{
		"mismatch":        {0, "803", nil, "", true, "cuInit: CUDA_ERROR_SYSTEM_DRIVER_MISMATCH (803); libcuda and the kernel module are of different releases"},
		"no fabric":       {0, "802", nil, "", true, "(802); start nvidia-fabricmanager"},
		"unknown result":  {0, "555", nil, "", true, "cuInit: error 555; read the kernel's log"},
		"no GPU":          {0, "100", onBus("0x1002"), "", false, "CUDA_ERROR_NO_DEVICE (100); this backend needs an NVIDIA GPU"},
		"hidden GPU":      {0, "100", hidden, "", false, "CUDA_ERROR_NO_DEVICE (100)"},
		"no module":       {0, "100", onBus("0x10de"), "", true, "the nvidia module is not loaded"},
		"stub alone":      {0, "34", nil, "", false, "CUDA_ERROR_STUB_LIBRARY"},
		"stub in the way": {0, "34", nil, "nvidiactl", true, "stub hides the driver's library"},
		"no AMD GPU":      {6, "100", nil, "", false, "hipErrorNoDevice (100); this backend needs an AMD GPU"},
		"no permission":   {6, "100", nil, "kfd", true, "add this user to the groups render and video"},
		"no amdgpu":       {6, "100", onBus("0x1002"), "", true, "the amdgpu module is not loaded"},
	} {
		t.Run(name, func(t *testing.T) {
			fakeMachine(t, c.sysfs, c.file)
			t.Setenv("DOUBLE_INIT_RESULT", c.result)
			want, backend := wantRefusal, double{ROCm: c.rocm}.backend()
			if c.broken {
				want = wantFailure
			}
			_, err := backend.Devices(libraries[c.rocm])
			want(t, err, c.want)
			_, err = backend.Open(0, libraries[c.rocm])
			want(t, err, c.want)
		})
	}
}

func TestDamagedLibraryIsAFailure(t *testing.T) {
	for want, text := range map[string]string{
		"has no symbol cuDriverGetVersion": "int cuInit(unsigned flags) { return 0; }",
		"undefined symbol: absent":         "int absent(void); int cuInit(unsigned flags) { return absent(); }",
	} {
		source := filepath.Join(t.TempDir(), "damaged.c")
		must(t, os.WriteFile(source, []byte(text), 0o644))
		_, err := cuda.New().Devices(driver.Options{Library: testenv.SharedLibrary(t, "libcuda.so.1", source)})
		wantFailure(t, err, want+"; the library is damaged or too old")
	}
}

func TestOnlyTheFirstOpenCostsAStart(t *testing.T) {
	log := filepath.Join(t.TempDir(), "starts")
	t.Setenv("DOUBLE_START_LOG", log)
	options := double{}.options(t)
	options.Brief = true
	first := open(t, cuda.New(), 0, options)
	must(t, get(cuda.New().Open(0, options))(t).Close())
	memory := get(first.Memory("device"))(t)
	must(t, memory.Free(get(memory.Alloc(4096, 0))(t)))
	if starts := string(getAll(os.ReadFile(log))(t)); strings.Count(starts, "wake") != 1 || strings.Count(starts, "context") != 1 {
		t.Errorf("the starts were:\n%s", starts)
	}
	if link := first.Info().Details["link"]; link != "" {
		t.Errorf("a brief open asked NVML, which said %s", link)
	}
}
