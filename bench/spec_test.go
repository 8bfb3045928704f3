//go:build linux && cgo

package bench

import (
	"bytes"
	"errors"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/host"
	"github.com/accelbench/accelbench/backends/vulkan"
	"github.com/accelbench/accelbench/bench/internal/workload"
	"github.com/accelbench/accelbench/internal/testing/testenv"
	"github.com/accelbench/accelbench/kernels"
	"github.com/accelbench/accelbench/kernels/catalog"
	"github.com/accelbench/accelbench/kernels/spirv"
	"github.com/accelbench/accelbench/report/record"
)

// withConstants runs a test, in a process of its own, on a real driver that has specialization constants.
func withConstants(t *testing.T, test func(testEnv)) {
	backend := vulkan.New()
	selection, ok := backend.Locate(testenv.SystemFile(t, "/usr/share/vulkan/icd.d/lvp_icd.*json", "mesa-vulkan-drivers"))
	if !ok {
		t.Fatal("the Vulkan backend does not accept lavapipe")
	}
	if testenv.InChild(t, selection.Env...) {
		runtime.LockOSThread()
		test(newTestEnv(t, backend))
	}
}

func TestSpecShadowMatchesTheReferenceForEveryType(t *testing.T) {
	withConstants(t, func(env testEnv) {
		variants := []shadowVariant{{"define", catalog.ShadowDefineCPU, workload.CPU}, {"define", catalog.ShadowDefinePVC, workload.PVC}}
		for _, device := range []workload.DeviceType{workload.UnknownDevice, workload.CPU, workload.PVC, workload.DG2} {
			variants = append(variants, shadowVariants(device, nil)[:2]...)
		}
		for _, v := range variants {
			if _, err := v.timeBuild(env, env.plan); err != nil {
				t.Errorf("%s with type %d: %v", v.name, v.device, err)
			}
		}
	})
}

func TestSpecConstantChecksPass(t *testing.T) {
	withConstants(t, func(env testEnv) {
		for _, p := range env.pointsOf("Spec/constant") {
			switch p.Keys {
			case "check=unknown-id":
				env.expect("Spec/constant "+p.Keys, record.Info, "ignored")
			case "check=shared-id":
				env.expect("Spec/constant "+p.Keys, record.Info, "sets both constants")
			default:
				env.expect("Spec/constant "+p.Keys, record.Pass, "")
			}
		}
	})
}

func TestSpecCatchesMishandledConstants(t *testing.T) {
	withConstants(t, func(env testEnv) {
		plant := func(fault func(*driver.BuildOptions)) {
			env.build = func(p *kernels.Program, options *driver.BuildOptions) *kernels.Program {
				options.Constants = slices.Clone(options.Constants)
				fault(options)
				return p
			}
		}
		fails := func(keys string) { env.expect("Spec/constant "+keys, record.Fail, "wrong values") }

		plant(func(o *driver.BuildOptions) { o.Constants = nil })
		for _, name := range []string{"bool", "uint8", "uint16", "uint32", "uint64", "float32", "float64"} {
			fails("check=readback/type=" + name)
		}
		env.expect("Spec/constant check=shared-id", record.Info, "sets neither constant")
		// Without its constant the kernel is at its smallest and fastest.
		env.expectWrong("Spec/run variant=constant")
		env.expectWrong("Spec/build cache=cold/variant=constant")

		plant(func(o *driver.BuildOptions) { o.Constants[0].Bits &= math.MaxUint32 })
		fails("check=readback/type=uint64")

		plant(func(o *driver.BuildOptions) { o.Constants = append(o.Constants, driver.Constant{ID: 2, Size: 4}) })
		fails("check=unset")
		fails("check=unknown-id")
		fails("check=shared-id")

		plant(func(o *driver.BuildOptions) {
			o.Module, _ = spirv.Renumber(o.Module, o.Constants[0].ID, fixedID)
			o.Constants[0].ID = fixedID
		})
		fails("check=free-id")

		plant(func(o *driver.BuildOptions) {
			if o.Constants != nil {
				o.Constants[0].Size = 0
			}
		})
		env.expect("Spec/constant check=unknown-id", record.Info, "refused")
	})
}

// hostAsCompiler lets the host run the points that it has no compiler for.
func hostAsCompiler(t *testing.T) testEnv {
	env := newTestEnv(t, host.New())
	env.plan.Device.Backend = "compiler"
	return env
}

func TestSpecBuildKeepsItsCachesPrivate(t *testing.T) {
	env := hostAsCompiler(t)
	env.plan.Device.CacheVariables = []string{"POCL_CACHE_DIR"}
	for _, cache := range []string{"cold", "cold", "warm", "warm"} {
		if err := env.measure("Spec/build cache=" + cache + "/variant=define"); err != nil {
			t.Fatal(err)
		}
	}
	var folders []string
	for _, variables := range *env.peers {
		_, folder, _ := strings.Cut(variables[0], "=")
		if filepath.Dir(folder) != env.scratch || !slices.Contains(variables, "POCL_CACHE_DIR="+folder) {
			t.Fatalf("a peer was given %v", variables)
		}
		folders = append(folders, folder)
	}
	// The warm cache is filled once, by a process that is not timed.
	if len(folders) != 5 || len(slices.Compact(slices.Clone(folders))) != 3 || folders[2] != folders[4] {
		t.Errorf("the caches were %v", folders)
	}
	if left, _ := os.ReadDir(env.scratch); len(left) != 1 {
		t.Errorf("%d caches are left, want the warm one alone", len(left))
	}
}

func TestSpecBuildWarmsEachTargetsCache(t *testing.T) {
	env := hostAsCompiler(t)
	for _, env.plan.Target = range []string{"sm_80", "sm_90"} {
		*env.peers = nil
		if err := env.measure("Spec/build target=" + env.plan.Target + "/cache=warm/variant=define"); err != nil || len(*env.peers) != 2 {
			t.Errorf("%s: %d processes built, want one to fill the cache and one to be timed; error %v", env.plan.Target, len(*env.peers), err)
		}
	}
}

func TestSpecSizeCountsNoWrongKernel(t *testing.T) {
	env := hostAsCompiler(t)
	if err := env.measure("Spec/size type=pvc/variant=define"); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("with no binary: got %v", err)
	}
	env.binary = []byte("code")
	if err := env.measure("Spec/size type=pvc/variant=define"); err != nil {
		t.Error(err)
	}
	env.build = func(*kernels.Program, *driver.BuildOptions) *kernels.Program { return catalog.ShadowDefineCPU }
	env.expectWrong("Spec/size type=pvc/variant=define")
}

func TestSpecOnATargetOnlyCompiles(t *testing.T) {
	env := hostAsCompiler(t)
	env.plan.Target, env.binary = "sm_90", []byte("code")
	env.launch = func(bool, *[4]uint32) bool { t.Error("a kernel was launched"); return false }
	for _, name := range append([]string{"Spec/run", "Spec/constant"}, reproCases...) {
		if points := env.pointsOf(name); len(points) != 0 {
			t.Errorf("%s has %d points", name, len(points))
		}
	}
	for _, point := range []string{"Spec/size target=sm_90/type=cpu/variant=argument", "Spec/build target=sm_90/cache=cold/variant=argument"} {
		if err := env.measure(point); err != nil {
			t.Errorf("%s: %v", point, err)
		}
	}
}

func TestSpecCodeSize(t *testing.T) {
	source, output := filepath.Join(t.TempDir(), "sections.s"), filepath.Join(t.TempDir(), "sections.o")
	const sections = ".text\n.fill 96\n.section .text.kernel,\"ax\"\n.fill 24\n.section .ltext,\"ax\"\n.fill 8\n.section .textual,\"a\"\n.fill 7\n.data\n.fill 1000\n"
	if err := os.WriteFile(source, []byte(sections), 0o600); err != nil {
		t.Fatal(err)
	}
	if log, err := testenv.CC("-c", source, "-o", output); err != nil {
		t.Fatal(err, log)
	}
	object, err := os.ReadFile(output)
	if err != nil {
		t.Fatal(err)
	}
	for name, test := range map[string]struct {
		binary []byte
		want   Metric
	}{
		"object":    {object, Metric{"text-bytes", 128, true}},
		"container": {bytes.Join([][]byte{[]byte("\x7fELF by chance"), object, object}, []byte("gap")), Metric{"text-bytes", 256, true}},
		"cut short": {object[:100], Metric{"binary-bytes", 100, true}},
		"opaque":    {[]byte("opaque"), Metric{"binary-bytes", 6, true}},
	} {
		if got := codeSize(test.binary); got != test.want {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}
