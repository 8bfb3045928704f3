// Package gpudouble builds the test doubles of CUDA and HIP, whose sources are in backends/internal/gpu/testdata.
//
// These variables in a worker's environment vary a double that is already built:
//
//	DOUBLE_START_LOG=FILE   A context takes 0.3 s, and starting takes 0.7 s more if no other process that
//	                        names FILE has started and still lives. Each such cost adds a line to FILE.
//	DOUBLE_SLOWDOWN=10      Allocating and freeing device memory take that many percent longer.
//	DOUBLE_INIT_RESULT=803  cuInit, or hipGetDeviceCount, gives that result.
//	DOUBLE_KILOHERTZ=1000   CUDA gives that clock for its cores and its memory, and so has peak rates.
//	DOUBLE_DEAD_PAIR=2,5    What either device stores through a handle of the other is lost.
//	DOUBLE_SLOW_LINK=1,6    A copy through such a handle takes four times as long.
//	DOUBLE_FAILING=3        That one of more than two devices has an uncorrected ECC error and an Xid.
//	DOUBLE_REPLAYING=3      Its count of PCIe replays rises.
//	DOUBLE_FAULT=NAME       The double has a fault of a real driver; start.h lists the names.
package gpudouble

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/accelbench/accelbench/internal/testing/testenv"
)

// A Double says which driver to imitate. The zero value is CUDA with two Ampere GPUs on PCIe.
type Double struct {
	// ROCm is ROCm's major release, or 0 for CUDA.
	ROCm int
	// Reports is the release that it claims to be, if that is another.
	Reports     int
	HostAtomics bool
	// Gibibytes is the size of a device, or 0 for 16.
	Gibibytes int
	// The rest are CUDA's. A Capability of 0 is Ampere's.
	Capability, ComputeMode int
	// Devices is their number, up to 8, or 0 for two of different models.
	Devices int
	NoNVML  bool
}

// Build returns the runtime's library, which lies in a prefix with its companions as a vendor's does.
func (d Double) Build(t testing.TB) string {
	t.Helper()
	folder := filepath.Join(t.TempDir(), "lib")
	if err := os.Mkdir(folder, 0o755); err != nil {
		t.Fatal(err)
	}
	atomics := 0
	if d.HostAtomics {
		atomics = 1
	}
	link := func(name string, sources ...string) string {
		args := []string{"-O0", fmt.Sprintf("-DPROGRAMS=%q", testenv.Programs(t)),
			fmt.Sprint("-DROCM=", d.ROCm), fmt.Sprint("-DREPORTS=", cmp.Or(d.Reports, d.ROCm)),
			fmt.Sprint("-DHOST_ATOMICS=", atomics), fmt.Sprint("-DGIBIBYTES=", cmp.Or(d.Gibibytes, 16)),
			fmt.Sprint("-DCAPABILITY=", cmp.Or(d.Capability, 80)), fmt.Sprint("-DCOMPUTE_MODE=", d.ComputeMode),
			fmt.Sprint("-DDEVICES=", cmp.Or(d.Devices, 2))}
		for _, source := range sources {
			args = append(args, filepath.Join(testenv.Root(), "backends/internal/gpu/testdata", source))
		}
		library := filepath.Join(folder, name)
		if err := os.WriteFile(library, compile(t, name, args), 0o755); err != nil {
			t.Fatal(err)
		}
		return library
	}
	switch d.ROCm {
	case 0:
		if !d.NoNVML {
			link("libnvidia-ml.so.1", "nvml.c")
		}
		return link("libcuda.so.1", "cuda.c")
	case 5:
		return link("libamdhip64.so.5", "hip.c", "hiprtc.c")
	}
	link(fmt.Sprint("libhiprtc.so.", d.ROCm), "hiprtc.c")
	return link(fmt.Sprint("libamdhip64.so.", d.ROCm), "hip.c")
}

// compiled holds each library's bytes by the compiler's arguments. Every test gets a copy, which has its own state when loaded.
var compiled sync.Map

func compile(t testing.TB, name string, args []string) []byte {
	t.Helper()
	key := strings.Join(args, " ")
	if data, ok := compiled.Load(key); ok {
		return data.([]byte)
	}
	data, err := os.ReadFile(testenv.SharedLibrary(t, name, args...))
	if err != nil {
		t.Fatal(err)
	}
	compiled.Store(key, data)
	return data
}
