//go:build linux && cgo

package opencl

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/drivertest"
	"github.com/accelbench/accelbench/backends/machine"
	"github.com/accelbench/accelbench/internal/testing/testenv"
	"github.com/accelbench/accelbench/kernels"
	"github.com/accelbench/accelbench/kernels/catalog"
)

func systemPoCL(t *testing.T) string {
	return testenv.SystemFile(t, "/etc/OpenCL/vendors/pocl.icd", "pocl-opencl-icd")
}

func rusticl(t *testing.T) string {
	return testenv.SystemFile(t, "/etc/OpenCL/vendors/rusticl.icd", "mesa-opencl-icd")
}

// on runs body in a process that has only the driver at path.
func on(t *testing.T, path string, body func(driver.Options), env ...string) {
	t.Helper()
	selection, ok := New().Locate(path)
	if !ok {
		t.Fatalf("no driver at %s", path)
	}
	if testenv.InChild(t, append(selection.Env, env...)...) {
		body(driver.Options{Library: selection.Library})
	}
}

func openFirst(t *testing.T, options driver.Options) driver.Device {
	t.Helper()
	runtime.LockOSThread()
	d, err := New().Open(0, options)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func runPlain(d driver.Device) error {
	m, _ := d.Memory("buffer")
	k, err := d.Build(catalog.Conformance.Plain, driver.BuildOptions{})
	if err != nil {
		return err
	}
	b, err := m.Alloc(4096, 0)
	if err != nil {
		return err
	}
	return errors.Join(k.Launch(m, b, 1, [4]uint32{}), k.Wait(), k.Close(), m.Free(b))
}

func TestConformance(t *testing.T) {
	const svm, usm = "svm_coarse svm_fine svm_atomics ", "usm_host usm_device usm_shared "
	ignoresAlignment := []string{"usm_host: misaligned", "usm_device: misaligned", "usm_shared: misaligned"}
	for _, c := range []struct {
		name, memories, scope string
		path                  func(*testing.T) string // nil for a prefix in .drivers
		quick                 bool
		faults                []string
	}{
		// PoCL 3.1 replays a command buffer with the kernel's latest arguments, not those that were recorded.
		{name: "system-pocl", path: systemPoCL, faults: []string{"command buffers, with svm_coarse: the launches did not"}, quick: true},
		{name: "rusticl", path: rusticl, quick: true},
		{name: "pocl-7.1", memories: svm + usm, scope: allDevices, faults: ignoresAlignment, quick: true},
		{name: "pocl-6.0", memories: svm + usm, scope: allDevices, faults: ignoresAlignment},
		{name: "pocl-5.0", memories: svm + usm, scope: allDevices, faults: ignoresAlignment},
		{name: "intel-2024.2.1", memories: svm + usm, scope: allDevices},
		{name: "intel-2026.2.0", memories: svm + usm, scope: allDevices},
	} {
		t.Run(c.name, func(t *testing.T) {
			if !c.quick {
				testenv.NeedFull(t)
			}
			if c.path == nil {
				c.path = func(t *testing.T) string { return testenv.Prefix(t, c.name) }
			}
			on(t, c.path(t), func(options driver.Options) {
				drivertest.Run(t, New(), options, c.faults...)
				info := openFirst(t, options).Info()
				if !info.Software || info.ID != machine.CPUModel() {
					t.Errorf("not described as software on this CPU: %+v", info.Device)
				}
				var names string
				for _, m := range info.Memories {
					names += m.Name + " "
				}
				if c.memories != "" && (names != c.memories+"buffer " || info.Details["scope"] != c.scope || !slices.Contains(info.Features, kernels.Constants)) {
					t.Errorf("it offers %s, scope %q and %q", names, info.Details["scope"], info.Features)
				}
			}, "RUSTICL_ENABLE=llvmpipe")
		})
	}
}

func TestAnAdvertisedScopeThatDoesNotCompileIsAnError(t *testing.T) {
	on(t, systemPoCL(t), func(options driver.Options) {
		d := openFirst(t, options)
		if info := d.Info(); !strings.HasPrefix(info.Version, "3.1") {
			t.Skip("the fault is PoCL 3.1's, and this is " + info.Version)
		} else if info.Driver != "PoCL" || info.Details["scope"] != "device" || !slices.Contains(info.Scopes, allDevices) {
			t.Errorf("%s uses scope %q of %q", info.Driver, info.Details["scope"], info.Scopes)
		}
		_, err := d.Build(catalog.PingPong, driver.BuildOptions{Scope: allDevices})
		if err == nil || errors.Is(err, errors.ErrUnsupported) || !strings.Contains(err.Error(), "CL_BUILD_PROGRAM_FAILURE") ||
			!strings.Contains(err.Error(), "memory_scope_all_svm_devices") {
			t.Errorf("got %v, want a failure with the compiler's log", err)
		}
	})
}

// An action is the kernel's struct sigaction.
type action struct{ handler, flags, restorer, mask uintptr }

func signalActions() []action {
	actions := make([]action, 32)
	for signal := range actions {
		unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(signal), 0, uintptr(unsafe.Pointer(&actions[signal])), 8, 0, 0)
	}
	return actions
}

func sameHandlers(a, b []action) bool {
	return slices.EqualFunc(a, b, func(a, b action) bool { return a.handler == b.handler })
}

func TestGoKeepsItsSignalHandlers(t *testing.T) {
	on(t, testenv.Prefix(t, "pocl-7.1"), func(options driver.Options) {
		before := signalActions()
		if err := runPlain(openFirst(t, options)); err != nil {
			t.Fatal(err)
		}
		if after := signalActions(); !sameHandlers(before, after) || before[unix.SIGSEGV].handler == 0 {
			t.Errorf("the handlers went from\n%x to\n%x", before, after)
		}
	}, "POCL_KERNEL_CACHE=0")
}

// PoCL's handler for SIGSEGV stands in for that of Intel's GPU driver.
func TestAMigratingDriverKeepsItsFaultHandler(t *testing.T) {
	on(t, testenv.Prefix(t, "pocl-7.1"), func(options driver.Options) {
		const onStack = 0x8000000
		driverOwnsFaults = true
		before := signalActions()
		if err := runPlain(openFirst(t, options)); err != nil {
			t.Fatal(err)
		}
		after := signalActions()
		if faults := after[unix.SIGSEGV]; faults.handler == before[unix.SIGSEGV].handler || faults.flags&onStack == 0 {
			t.Errorf("SIGSEGV has %+x, want the driver's handler on the signal stack", faults)
		}
		if after[unix.SIGSEGV] = before[unix.SIGSEGV]; !sameHandlers(before, after) {
			t.Errorf("the other handlers went from\n%x to\n%x", before, after)
		}
	}, "POCL_KERNEL_CACHE=0")
}

func TestAKernelThatNeverRanIsAnError(t *testing.T) {
	on(t, testenv.Prefix(t, "pocl-7.1"), func(options driver.Options) {
		if err := runPlain(openFirst(t, options)); err == nil || !strings.Contains(err.Error(), "did not run") {
			t.Errorf("without a linker: got %v", err)
		}
	}, "POCL_KERNEL_CACHE=0", "PATH="+t.TempDir())
}

func TestRefusals(t *testing.T) {
	on(t, testenv.Prefix(t, "pocl-7.1"), func(options driver.Options) {
		d := openFirst(t, options)
		for _, c := range []struct {
			memory      string
			size, align uint64
		}{{"svm_coarse", 4096, 4096}, {"svm_fine", 0, 0}, {"svm_fine", 64, 1 << 32}, {"usm_host", 0, 0}, {"usm_host", 64, 1 << 32}, {"buffer", 0, 0}, {"buffer", 64, 1 << 20}} {
			m, _ := d.Memory(c.memory)
			if _, err := m.Alloc(c.size, c.align); !errors.Is(err, errors.ErrUnsupported) {
				t.Errorf("%+v: got %v, want a refusal", c, err)
			}
		}
		const invalidValue = -30
		if m, _ := d.Memory("buffer"); errors.Is(m.Err("touch", invalidValue), errors.ErrUnsupported) {
			t.Error("CL_INVALID_VALUE is a refusal from a call that allocates nothing")
		}
		for _, bad := range []driver.BuildOptions{{Module: []byte{}}, {Module: []byte("not SPIR-V at all, no")}, {Constants: []driver.Constant{{ID: 8, Size: 4}}}} {
			if _, err := d.Build(catalog.Conformance.Constants, bad); err == nil {
				t.Errorf("%+v was accepted", bad)
			}
		}
	})
}

func TestNoDeviceQuotesTheDriver(t *testing.T) {
	systemPoCL(t) // which brings the loader
	expect := func(t *testing.T, want string) {
		_, err := New().Devices(driver.Options{})
		if !errors.Is(err, errors.ErrUnsupported) || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "install") {
			t.Errorf("got %v, want %q and a remedy", err, want)
		}
	}
	t.Run("no platform", func(t *testing.T) {
		if testenv.InChild(t, "OCL_ICD_VENDORS="+t.TempDir(), "OCL_ICD_FILENAMES=") {
			expect(t, "CL_PLATFORM_NOT_FOUND_KHR (-1001)")
		}
	})
	t.Run("empty platform", func(t *testing.T) {
		on(t, systemPoCL(t), func(driver.Options) { expect(t, "CL_DEVICE_NOT_FOUND (-1)") }, "POCL_DEVICES=none")
	})
}

func write(t *testing.T, file, text string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(text), 0o644)); err != nil {
		t.Fatal(err)
	}
	return file
}

func TestLocate(t *testing.T) {
	prefix := filepath.Join(t.TempDir(), "a [b]")
	library := write(t, filepath.Join(prefix, "lib/libvendor.so"), "")
	source := write(t, filepath.Join(prefix, "vendor.c"), "void clGetExtensionFunctionAddress(void) {}")
	loader := filepath.Join(prefix, "lib", loaderName)
	if err := errors.Join(os.Rename(testenv.SharedLibrary(t, "vendor.so", source), library), os.Link(library, loader)); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		library: library,
		prefix:  library,
		write(t, filepath.Join(prefix, "etc/OpenCL/vendors/bare.icd"), "libvendor.so\r\n"): library,
		write(t, filepath.Join(t.TempDir(), "absolute.icd"), library):                      library,
		write(t, filepath.Join(t.TempDir(), "dangling.icd"), "libabsent.so"):               "",
		write(t, filepath.Join(t.TempDir(), "empty.icd"), ""):                              "",
		loader: "",
		source: "",
	} {
		if selection, ok := New().Locate(path); selection.Library != want || ok != (want != "") {
			t.Errorf("Locate(%q) = %+v, want %q", path, selection, want)
		}
	}
}

func TestDeclarationsMatchKhronosHeaders(t *testing.T) {
	testenv.SystemFile(t, "/usr/include/CL/cl_ext.h", "opencl-c-headers")
	api, err := os.ReadFile("api.h")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ right, wrong, caught string }{
		{},
		{"clSVMAlloc, (ab_cl_context, uint64_t, size_t, uint32_t)", "clSVMAlloc, (ab_cl_context, uint64_t, size_t, size_t)", "clSVMAlloc"},
		{"X(CL_MEM_SVM_ATOMICS, 0x800)", "X(CL_MEM_SVM_ATOMICS, 0x400)", "CL_MEM_SVM_ATOMICS"},
	} {
		header := write(t, filepath.Join(t.TempDir(), "api.h"), strings.Replace(string(api), c.right, c.wrong, 1))
		output, err := testenv.CC("-fsyntax-only", "-I"+filepath.Dir(header), "testdata/headers.c")
		if (err != nil) != (c.caught != "") || !strings.Contains(output, c.caught) {
			t.Errorf("with %q planted: %v\n%s", c.wrong, err, output)
		}
	}
}
