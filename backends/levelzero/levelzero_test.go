//go:build linux && cgo

package levelzero

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/drivertest"
	"github.com/accelbench/accelbench/backends/drivertest/testproc"
	"github.com/accelbench/accelbench/internal/testing/testenv"
	"github.com/accelbench/accelbench/kernels/catalog"
)

// onEveryDouble runs a test, in its own process, for each pair of loader and treatment of handles that can occur.
func onEveryDouble(t *testing.T, test func(*testing.T)) {
	buildDouble(t)
	for _, pair := range []struct {
		name    string
		loader  func(*testing.T) string
		handles []string
	}{
		{"system loader", systemLoader, []string{"fresh", "cached", "opaque"}},
		{"newer loader", newerLoader, []string{"fresh", "put", "opaque"}},
	} {
		for _, handles := range pair.handles {
			t.Run(pair.name+" with "+handles+" handles", func(t *testing.T) {
				if inChildWithDouble(t, pair.loader(t), handles) {
					test(t)
				}
			})
		}
	}
}

func onBothLoaders(t *testing.T, test func(t *testing.T, newer bool)) {
	buildDouble(t)
	for name, loader := range map[string]func(*testing.T) string{"system": systemLoader, "newer": newerLoader} {
		t.Run(name, func(t *testing.T) {
			if inChildWithDouble(t, loader(t), "cached") {
				test(t, name == "newer")
			}
		})
	}
}

func openDouble(t *testing.T, index int) (driver.Device, *driver.Memory) {
	t.Helper()
	runtime.LockOSThread()
	d, err := New().Open(index, driver.Options{})
	succeed(t, err)
	t.Cleanup(func() { succeed(t, d.Close()) })
	m, err := d.Memory("device")
	succeed(t, err)
	return d, m
}

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestConformance(t *testing.T) {
	onEveryDouble(t, func(t *testing.T) { drivertest.Run(t, New(), driver.Options{}) })
}

func TestHandlesLeaveNoDescriptors(t *testing.T) {
	onEveryDouble(t, func(t *testing.T) {
		_, m := openDouble(t, 0)
		descriptors := func() int {
			open, err := os.ReadDir("/proc/self/fd")
			succeed(t, err)
			return len(open)
		}
		before := descriptors()
		b, err := m.Alloc(4096, 0)
		succeed(t, err)
		for range 3 {
			h, err := m.Export(b, 0)
			succeed(t, err)
			opened, err := m.Open(h)
			succeed(t, err)
			succeed(t, errors.Join(m.Close(opened), m.Release(h)))
		}
		// Beside the double's own file, only a driver that cannot be told of a release may keep a descriptor.
		kept := 1
		if way := os.Getenv("DOUBLE_HANDLES"); way == "cached" || way == "opaque" && strings.Contains(t.Name(), "system") {
			kept++
		}
		if got := descriptors() - before; got != kept {
			t.Errorf("%d descriptors are open after the releases, want %d", got, kept)
		}
		succeed(t, m.Free(b))
		if got := descriptors() - before; got != 0 {
			t.Errorf("%d descriptors are open after the free", got)
		}
	})
}

func TestDescribesACard(t *testing.T) {
	onBothLoaders(t, func(t *testing.T, newer bool) {
		devices, err := New().Devices(driver.Options{})
		succeed(t, err)
		if len(devices) != 2 || !devices[0].Software || devices[0].Details["throttle"] != "" {
			t.Fatalf("got %+v, want a software device and a card", devices)
		}
		card, version := devices[1], map[bool]string{false: "1.3.12345", true: "1.6.12345+7"}[newer]
		if card.Type != "gpu" || card.ID != "ffff:003a" || card.Version != version || card.FreeMemory != 48<<20 {
			t.Errorf("the card is %+v", card)
		}
		want := map[string]string{
			"runtime": "Level Zero 1.3", "bus": "0abc:3a:00.0", "clocks": "core 1600 MHz, memory 3200 MHz", "throttle": "temperature",
		}
		if !maps.Equal(card.Details, want) {
			t.Errorf("details are %v, want %v", card.Details, want)
		}
		if got := card.Accuracy["float32"]; got.Source != "OpenCL's full profile" || got.ULP["sin"] != 4 || got.Fast == nil {
			t.Errorf("the card is held to %+v", got)
		}
		for _, m := range card.Memories {
			if want := map[string]uint64{"device": 64 << 10, "host": 64 << 10, "shared": 2 << 20}[m.Name]; m.Granule != want {
				t.Errorf("%s memory has the granule %d, want %d", m.Name, m.Granule, want)
			}
			if m.Need(driver.Coherent) == nil || m.Need(driver.SharedAtomics) == nil {
				t.Errorf("%s memory promises more than the card: %v", m.Name, m.Has)
			}
		}
		d, _ := openDouble(t, 1)
		if _, err := d.Build(catalog.Conformance.Float64, driver.BuildOptions{}); !errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("float64 on a card without it: %v", err)
		}
	})
}

func TestErrorsQuoteTheDriver(t *testing.T) {
	onBothLoaders(t, func(t *testing.T, _ bool) {
		d, m := openDouble(t, 0)
		if mapped, _ := os.ReadFile("/proc/self/maps"); !strings.Contains(string(mapped), "libze_validation_layer") {
			t.Error("the validation layer is not loaded")
		}
		_, err := m.Alloc(4096, 48)
		if !errors.Is(err, errors.ErrUnsupported) || !strings.Contains(err.Error(), "ZE_RESULT_ERROR_UNSUPPORTED_ALIGNMENT") {
			t.Errorf("alignment 48: %v", err)
		}
		_, err = d.Build(catalog.Conformance.Constants, driver.BuildOptions{Constants: []driver.Constant{{ID: 4242, Size: 4}}})
		if err == nil || !strings.Contains(err.Error(), "ZE_RESULT_ERROR_MODULE_BUILD_FAILURE\nno constant has the ID 4242") {
			t.Errorf("an unknown constant: %v", err)
		}
		_, err = d.Build(catalog.Conformance.Plain, driver.BuildOptions{Module: []byte("not a module")})
		if err == nil || !strings.Contains(err.Error(), "malformed SPIR-V") {
			t.Errorf("a malformed module: %v", err)
		}
	})
}

func TestWaitingForAStreamAddsNoBarrier(t *testing.T) {
	if !inChildWithDouble(t, newerLoader(t), "cached") {
		return
	}
	t.Setenv("DOUBLE_NO_BARRIERS", "1")
	d, m := openDouble(t, 0)
	b, err := m.Alloc(16, 0)
	succeed(t, err)
	stream, err := driver.OpsOf(d).NewStream()
	succeed(t, err)
	succeed(t, errors.Join(stream.Copy(m.Place(b).At(8), m.Place(b), 8), stream.Wait(), stream.Close(), m.Free(b)))
}

func TestATickIsNoWholeNumberOfNanoseconds(t *testing.T) {
	if !inChildWithDouble(t, systemLoader(t), "cached") {
		return
	}
	t.Setenv("DOUBLE_ONE_SECOND", "1")
	d, m := openDouble(t, 0)
	k, err := d.Build(catalog.Conformance.Plain, driver.BuildOptions{})
	succeed(t, err)
	b, err := m.Alloc(4096, 0)
	succeed(t, err)
	if got, err := k.(driver.Profiler).Time(m, b, 1, [4]uint32{}); err != nil || got.Round(time.Microsecond) != time.Second {
		t.Errorf("a second took %v (%v)", got, err)
	}
	succeed(t, errors.Join(k.Close(), m.Free(b)))
}

// The double ends the process if its handler runs on a goroutine's stack.
func TestAFaultHandlerThatComesAfterTheBuild(t *testing.T) {
	if !inChildWithDouble(t, systemLoader(t), "cached") {
		return
	}
	d, _ := openDouble(t, 0)
	k, err := d.Build(catalog.Conformance.Plain, driver.BuildOptions{})
	succeed(t, err)
	m, err := d.Memory("shared")
	succeed(t, err)
	b, err := m.Alloc(4096, 0)
	succeed(t, err)
	succeed(t, errors.Join(k.Launch(m, b, 1, [4]uint32{1, 2, 3, 4}), k.Wait()))
	if slices.Max(unsafe.Slice((*byte)(b.Host), b.Size)) == 0 {
		t.Error("the kernel's output did not come back")
	}
	succeed(t, errors.Join(k.Close(), m.Free(b)))
}

func TestARefusedFetchNamesTheRemedy(t *testing.T) {
	if !inChildWithDouble(t, newerLoader(t), "sealed") {
		return
	}
	_, m := openDouble(t, 0)
	b, err := m.Alloc(4096, 0)
	succeed(t, err)
	h, err := m.Export(b, 0)
	succeed(t, err)
	if _, err := m.Open(h); err == nil || !strings.Contains(err.Error(), "ZE_RESULT_ERROR_INVALID_ARGUMENT") || !strings.Contains(err.Error(), "SYS_PTRACE") {
		t.Errorf("got %v", err)
	}
	succeed(t, errors.Join(m.Release(h), m.Free(b)))
}

func TestABrokenDriverIsAFailure(t *testing.T) {
	source := filepath.Join(t.TempDir(), "driver.c")
	succeed(t, os.WriteFile(source, []byte("extern int gone; int "+driverSymbol+"(void) { return gone; }"), 0o644))
	unresolved := testenv.SharedLibrary(t, "libze_broken.so", source, "-Wl,--unresolved-symbols=ignore-all")
	for name, c := range map[string]struct{ library, want string }{
		"symbol":     {unresolved, "undefined symbol: gone; reinstall"},
		"dependency": {buildDouble(t), "ZE_RESULT_ERROR_DEPENDENCY_UNAVAILABLE; install matching"},
	} {
		for age, loader := range map[string]func(*testing.T) string{"system": systemLoader, "newer": newerLoader} {
			t.Run(name+" under the "+age+" loader", func(t *testing.T) {
				if !testenv.InChild(t, append(strictEnv(loader(t), "cached"), driversVariable+"="+c.library, "DOUBLE_INIT_RESULT=0x70020000")...) {
					return
				}
				if _, err := New().Devices(driver.Options{}); err == nil || errors.Is(err, errors.ErrUnsupported) || !strings.Contains(err.Error(), c.want) {
					t.Errorf("got %v, want a failure with %q", err, c.want)
				}
			})
		}
	}
}

func TestTheDoubleIsSlowToStart(t *testing.T) {
	if !inChildWithDouble(t, systemLoader(t), "cached") {
		return
	}
	log, start := filepath.Join(t.TempDir(), "starts"), time.Now()
	t.Setenv("DOUBLE_START_LOG", log)
	openDouble(t, 0)
	if text, _ := os.ReadFile(log); string(text) != "wake\ncontext\n" || time.Since(start) < time.Second {
		t.Errorf("the start took %v, and logged %q", time.Since(start), text)
	}
}

func TestDoubleIsStrict(t *testing.T) {
	if os.Getenv("DOUBLE_HANDLES") != "" {
		_, m := openDouble(t, 0)
		_, err := m.Alloc(1, 0) // and never freed
		succeed(t, err)
		return
	}
	output, err := testproc.Again(t, append(strictEnv(systemLoader(t), "cached"), "ZE_ENABLE_ALT_DRIVERS="+buildDouble(t))...).CombinedOutput()
	if err == nil || !strings.Contains(string(output), "destroy_context requires live_objects == 0") {
		t.Errorf("a leaked buffer gave %v:\n%.500s", err, output)
	}
}

func TestRealDriverWithoutAGPU(t *testing.T) {
	library := testenv.SystemFile(t, "/usr/lib/*/libze_intel_gpu.so.1", "intel-opencl-icd")
	selection, ok := New().Locate("/usr")
	if !ok || !strings.HasPrefix(selection.Library, library) || !slices.Contains(selection.Env, "ZE_ENABLE_ALT_DRIVERS="+selection.Library) {
		t.Fatalf("/usr gives %+v", selection)
	}
	if !testenv.InChild(t, selection.Env...) {
		return
	}
	_, err := New().Devices(driver.Options{Library: selection.Library})
	if gpus, _ := filepath.Glob("/dev/dri/renderD*"); gpus != nil {
		t.Skip("this machine has a GPU")
	}
	if !errors.Is(err, errors.ErrUnsupported) || !strings.Contains(err.Error(), "zeInit: ZE_RESULT_ERROR_UNINITIALIZED") {
		t.Errorf("got %v", err)
	}
}

func TestLocateTellsALoaderFromADriver(t *testing.T) {
	loader := newerLoader(t)
	for _, path := range []string{loader, filepath.Dir(filepath.Dir(loader))} {
		selection, ok := New().Locate(path)
		if !ok || selection.Library != loader || !slices.Equal(selection.Env, []string{"LD_LIBRARY_PATH=" + filepath.Dir(loader)}) {
			t.Errorf("%s gives %+v", path, selection)
		}
	}
}
