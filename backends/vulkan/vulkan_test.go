//go:build linux && cgo

package vulkan

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/drivertest"
	"github.com/accelbench/accelbench/backends/drivertest/testproc"
	"github.com/accelbench/accelbench/internal/testing/testenv"
	"github.com/accelbench/accelbench/kernels"
	"github.com/accelbench/accelbench/kernels/catalog"
	"github.com/accelbench/accelbench/kernels/spirv"
)

func systemManifest(t *testing.T) string {
	return testenv.SystemFile(t, "/usr/share/vulkan/icd.d/lvp_icd*.json", "mesa-vulkan-drivers")
}

func locate(t *testing.T, path string) driver.Selection {
	t.Helper()
	selection, ok := New().Locate(path)
	if !ok {
		t.Fatalf("found no driver in %s", path)
	}
	return selection
}

func onBothLavapipes(t *testing.T, test func(t *testing.T, path string)) {
	t.Run("system", func(t *testing.T) { test(t, systemManifest(t)) })
	t.Run("26.2.3", func(t *testing.T) { test(t, testenv.Prefix(t, "lavapipe-26.2.3")) })
}

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openMemory(t *testing.T, name string) (driver.Device, *driver.Memory) {
	t.Helper()
	runtime.LockOSThread()
	d, err := New().Open(0, driver.Options{})
	succeed(t, err)
	t.Cleanup(func() { succeed(t, d.Close()) })
	m, err := d.Memory(name)
	succeed(t, err)
	return d, m
}

func alloc(t *testing.T, m *driver.Memory, size uint64) *driver.Buffer {
	t.Helper()
	b, err := m.Alloc(size, 0)
	succeed(t, err)
	t.Cleanup(func() { succeed(t, m.Free(b)) })
	return b
}

// withMemory runs a test on one kind of memory, in a process of its own for each lavapipe.
func withMemory(t *testing.T, name string, test func(*testing.T, driver.Device, *driver.Memory)) {
	onBothLavapipes(t, func(t *testing.T, path string) {
		if testenv.InChild(t, locate(t, path).Env...) {
			d, m := openMemory(t, name)
			test(t, d, m)
		}
	})
}

func TestConformance(t *testing.T) {
	onBothLavapipes(t, func(t *testing.T, path string) {
		if selection := locate(t, path); testenv.InChild(t, selection.Env...) {
			drivertest.Run(t, New(), driver.Options{Library: selection.Library})
		}
	})
}

// The layer is older than the newer lavapipe, whose structures it would not know.
func TestValidationLayerFindsNothing(t *testing.T) {
	const layer = "VK_LAYER_KHRONOS_validation"
	if os.Getenv("VK_INSTANCE_LAYERS") == layer {
		drivertest.Run(t, New(), driver.Options{})
		buildEveryProgram(t)
		_, m := openMemory(t, "device")
		if _, err := m.Alloc(1, 0); err != nil { // never freed, to show that the layer is awake
			t.Error(err)
		}
		return
	}
	testenv.SystemFile(t, "/usr/share/vulkan/explicit_layer.d/VkLayer_khronos_validation.json", "vulkan-validationlayers")
	output, err := testproc.Again(t, append(locate(t, systemManifest(t)).Env, "VK_INSTANCE_LAYERS="+layer,
		"VK_LAYER_ENABLES=VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT")...).CombinedOutput()
	complaints := bytes.Count(output, []byte("Validation Error")) + bytes.Count(output, []byte("Validation Warning"))
	// The planted leak is a buffer and its memory.
	if leaks := bytes.Count(output, []byte("Validation Error: [ VUID-vkDestroyDevice-device-")); err != nil || leaks != 2 || complaints != leaks {
		t.Errorf("%d complaints, %d of them leaks (%v):\n%s", complaints, leaks, err, output)
	}
}

func buildEveryProgram(t *testing.T) {
	d, _ := openMemory(t, "device")
	for _, p := range kernels.All() {
		k, err := d.Build(p, driver.BuildOptions{})
		if p.FastMath || slices.Contains(p.Needs, kernels.Float64Math) {
			expectRefusal(t, p.Name, err)
		} else if err != nil {
			t.Errorf("%s: %v", p.Name, err)
		} else {
			succeed(t, k.Close())
		}
	}
}

func expectRefusal(t *testing.T, what string, err error) {
	t.Helper()
	if !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("%s: got %v, want a refusal", what, err)
	}
}

func TestModulesDeclareOnlyWhatProgramsNeed(t *testing.T) {
	const shader, int64s = 1, 11
	features := map[uint32]kernels.Feature{
		10: kernels.Float64, 12: kernels.Atomics64, 22: kernels.SmallIntegers, 39: kernels.SmallIntegers, 4448: kernels.SmallIntegers,
		4433: kernels.SmallIntegers, 61: kernels.SubGroups, 65: kernels.SubGroups,
	}
	for _, p := range kernels.All() {
		module, err := p.Compiled(kernels.VulkanSPIRV)
		if err != nil {
			continue // buildEveryProgram knows which may be absent
		}
		declared, err := spirv.Capabilities(module)
		succeed(t, err)
		for _, c := range declared {
			needed := slices.Contains(p.Needs, features[c]) || features[c] == kernels.Atomics64 && slices.Contains(p.Needs, kernels.RelaxedCAS64)
			if c != shader && c != int64s && !needed {
				t.Errorf("%s declares capability %d, but needs only %q", p.Name, c, p.Needs)
			}
		}
		if p == catalog.PingPong && !slices.Equal(declared, []uint32{shader}) {
			t.Errorf("%s declares %v", p.Name, declared)
		}
	}
}

func TestCodeComesFromNamedStatistics(t *testing.T) {
	got := codeFrom(map[string]int{"Code size": 640, "SGPRs": 128, "Spilled VGPRs": 3, "VGPRs": 24})
	if want := (driver.Code{Bytes: 640, Registers: 24, SpillBytes: driver.Untold}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	got = codeFrom(map[string]int{"Code Size": 640, "Number of GPRs": 24, "SLM Size": 16})
	if want := (driver.Code{Bytes: 640, Registers: 24, SpillBytes: 16}); got != want {
		t.Errorf("NVK: got %+v, want %+v", got, want)
	}
	if got = codeFrom(map[string]int{"GRF registers": 128}); got.Registers != 128 {
		t.Errorf("ANV: got %+v", got)
	}
}

// withTwoHeaps is testenv.InChild for a test of the driver in testdata.
func withTwoHeaps(t *testing.T, env ...string) bool {
	testenv.SystemFile(t, "/usr/include/vulkan/vk_icd.h", "libvulkan-dev")
	mock := testenv.SystemFile(t, "/usr/lib/chromium/libVkICD_mock_icd.so", "chromium")
	library := testenv.SharedLibrary(t, "libheaps.so", "testdata/heaps.c", fmt.Sprintf("-DINNER=%q", mock))
	manifest := filepath.Join(filepath.Dir(library), "heaps.json")
	succeed(t, os.WriteFile(manifest, fmt.Appendf(nil, `{"file_format_version": "1.0.0", "ICD": {"library_path": %q, "api_version": "1.2.0"}}`, library), 0o644))
	return testenv.InChild(t, append(manifestEnv(manifest), env...)...)
}

func TestFreeMemoryIsThatOfEachKindsHeap(t *testing.T) {
	if !withTwoHeaps(t) {
		return
	}
	for name, want := range map[string]uint64{"device": 23 << 30, "coherent": 15 << 30} {
		_, m := openMemory(t, name)
		if got, err := m.Available(); got != want || err != nil {
			t.Errorf("%s memory has %d bytes free (%v), want %d", name, got, err, want)
		}
	}
}

func TestADeviceWithoutMemorySaysSo(t *testing.T) {
	if !withTwoHeaps(t, "NO_MEMORY=1") {
		return
	}
	_, err := New().Devices(driver.Options{})
	if expectRefusal(t, "listing", err); !strings.Contains(fmt.Sprint(err), "lacks device-local or host-coherent memory") {
		t.Errorf("got %v", err)
	}
}

func TestTheVariablesOfMesasCompilersAreRecorded(t *testing.T) {
	for name, want := range map[string]bool{"INTEL_DEBUG": true, "ACO_DEBUG": true, "ANV_QUEUE_OVERRIDE": true, "NVK_DEBUG": true, "INTEL_LICENSE_FILE": false} {
		if got := slices.ContainsFunc(new(backend).EnvPrefixes(), func(prefix string) bool { return strings.HasPrefix(name, prefix) }); got != want {
			t.Errorf("%s is recorded: %v", name, got)
		}
	}
}

func TestStagingSpansItsBuffer(t *testing.T) {
	withMemory(t, "device", func(t *testing.T, _ driver.Device, m *driver.Memory) {
		want, got := make([]byte, 2<<20+3), make([]byte, 2<<20+3)
		rand.NewChaCha8([32]byte{}).Read(want)
		b := alloc(t, m, uint64(len(want))+5)
		succeed(t, errors.Join(m.Write(b, 5, want), m.Read(b, 5, got)))
		if !bytes.Equal(got, want) {
			t.Error("what was written is not read back")
		}
	})
}

func TestRefusesWhatVulkanLeavesUndefined(t *testing.T) {
	withMemory(t, "exportable", func(t *testing.T, d driver.Device, m *driver.Memory) {
		_, err := m.Alloc(0, 0)
		expectRefusal(t, "size 0", err)
		_, err = m.Alloc(m.MaxSize+1, 0)
		expectRefusal(t, "too large a size", err)
		_, err = m.Alloc(4096, 2*m.MaxAlign)
		expectRefusal(t, "an alignment", err)

		b := alloc(t, m, 8192)
		_, err = m.Export(b, 4096)
		expectRefusal(t, "an interior pointer", err)
		h, err := m.Export(b, 0)
		succeed(t, err)
		h.Bytes[32]++ // in the driver's UUID
		_, err = m.Open(h)
		expectRefusal(t, "another driver's handle", errors.Join(err, m.Release(h)))

		k, err := d.Build(catalog.Conformance.Plain, driver.BuildOptions{})
		succeed(t, err)
		expectRefusal(t, "too many groups", k.Launch(m, b, 1<<32-1, [4]uint32{}))
		_, err = k.Binary()
		expectRefusal(t, "lavapipe's binary", errors.Join(err, k.Close()))
		if _, err := d.Build(catalog.Conformance.Plain, driver.BuildOptions{Module: []byte{}}); err == nil || !strings.Contains(err.Error(), "malformed") {
			t.Errorf("an empty module: %v", err)
		}

		imported, err := d.Memory("imported")
		succeed(t, err)
		_, err = imported.Pin(alloc(t, imported, 8192).Host, 100)
		expectRefusal(t, "pinning part of a page", err)
	})
}

func TestHandleRule(t *testing.T) {
	withMemory(t, "exportable", func(t *testing.T, _ driver.Device, m *driver.Memory) {
		export := func(b *driver.Buffer) *driver.Handle {
			h, err := m.Export(b, 0)
			succeed(t, err)
			return h
		}
		expect := func(what string, a, b *driver.Handle, equal bool) {
			if forth, back := m.Compare(a, b), m.Compare(b, a); (forth == 0) != equal || forth*back > 0 || (back == 0) != equal {
				t.Errorf("%s compare as %d and %d", what, forth, back)
			}
		}
		b := alloc(t, m, 4096)
		first, second := export(b), export(b)
		expect("two exports", first, second, true)
		stale := *first
		succeed(t, errors.Join(m.Release(first), m.Release(second)))
		other := export(alloc(t, m, 4096))
		stale.FD = other.FD
		expect("two buffers with one descriptor number", &stale, other, false)

		// A driver that exports its device node gives every buffer one inode.
		onNode := func(serial byte) *driver.Handle {
			node, err := os.Open(os.DevNull)
			succeed(t, err)
			t.Cleanup(func() { node.Close() })
			return &driver.Handle{Bytes: [64]byte{56: serial}, FD: int32(node.Fd())}
		}
		one, another := onNode(1), onNode(2)
		expect("two files of one node", one, another, false)
		another.FD = one.FD
		expect("a closed and a new file of one node", one, another, false)
	})
}

func TestQuotedVersion(t *testing.T) {
	for about, want := range map[string]string{
		"Mesa 22.3.6 (LLVM 15.0.6)":          "22.3.6",
		"Mesa 25.1.0-devel (git-0123456789)": "25.1.0-devel",
		"550.54.14":                          "550.54.14",
		"2023.Q4.3 (LLPC)":                   "2023.Q4.3",
		"":                                   "5.0.0",
	} {
		if got := quotedVersion(about, 5<<22); got != want {
			t.Errorf("%q gives %q, want %q", about, got, want)
		}
	}
}

// Lavapipe 22.3 leaves a loop after 65,535 turns. The cases rely on the kernel still ending in order, with a true count.
func TestLongLoopReportsWhatItDid(t *testing.T) {
	withMemory(t, "coherent", func(t *testing.T, d driver.Device, m *driver.Memory) {
		const asked, ended, sum, count = 200_000, 32, 128, 160
		b := alloc(t, m, 4096)
		words := (*[1024]uint32)(b.Host)
		clear(words[:])
		k, err := d.Build(catalog.Contended, driver.BuildOptions{})
		succeed(t, err)
		succeed(t, errors.Join(k.Launch(m, b, 1, [4]uint32{asked, sum, count}), k.Wait(), k.Close()))
		t.Logf("%d of %d turns", words[count], asked)
		if words[ended] != 1 || words[count] == 0 || words[count] != words[sum] {
			t.Errorf("the kernel added %d, reported %d, and left %d in its end word", words[sum], words[count], words[ended])
		}
	})
}
