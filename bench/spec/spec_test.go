//go:build linux && cgo

package spec

import (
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
	"github.com/accelbench/accelbench/bench/internal/casetest"
	"github.com/accelbench/accelbench/bench/internal/workload"
	"github.com/accelbench/accelbench/internal/testing/testenv"
	"github.com/accelbench/accelbench/kernels"
	"github.com/accelbench/accelbench/kernels/catalog"
	"github.com/accelbench/accelbench/kernels/spirv"
	"github.com/accelbench/accelbench/report/record"
)

// withConstants runs a test, in a process of its own, on a real driver that has specialization constants.
func withConstants(t *testing.T, test func(casetest.Env)) {
	backend := vulkan.New()
	selection, ok := backend.Locate(testenv.SystemFile(t, "/usr/share/vulkan/icd.d/lvp_icd.*json", "mesa-vulkan-drivers"))
	if !ok {
		t.Fatal("the Vulkan backend does not accept lavapipe")
	}
	if testenv.InChild(t, selection.Env...) {
		runtime.LockOSThread()
		test(casetest.New(t, backend))
	}
}

func TestSpecShadowMatchesTheReferenceForEveryType(t *testing.T) {
	withConstants(t, func(env casetest.Env) {
		variants := []shadowVariant{{"define", catalog.ShadowDefineCPU, workload.CPU}, {"define", catalog.ShadowDefinePVC, workload.PVC}}
		for _, device := range []workload.DeviceType{workload.UnknownDevice, workload.CPU, workload.PVC, workload.DG2} {
			variants = append(variants, shadowVariants(device, nil)[:2]...)
		}
		for _, v := range variants {
			if _, err := v.timeBuild(env, env.Plan); err != nil {
				t.Errorf("%s with type %d: %v", v.name, v.device, err)
			}
		}
	})
}

func TestSpecConstantChecksPass(t *testing.T) {
	withConstants(t, func(env casetest.Env) {
		for _, p := range env.PointsOf("Spec/constant") {
			switch p.Keys {
			case "check=unknown-id":
				env.Expect("Spec/constant "+p.Keys, record.Info, "ignored")
			case "check=shared-id":
				env.Expect("Spec/constant "+p.Keys, record.Info, "sets both constants")
			default:
				env.Expect("Spec/constant "+p.Keys, record.Pass, "")
			}
		}
	})
}

func TestSpecCatchesMishandledConstants(t *testing.T) {
	withConstants(t, func(env casetest.Env) {
		plant := func(fault func(*driver.BuildOptions)) {
			env.Build = func(p *kernels.Program, options *driver.BuildOptions) *kernels.Program {
				options.Constants = slices.Clone(options.Constants)
				fault(options)
				return p
			}
		}
		fails := func(keys string) { env.Expect("Spec/constant "+keys, record.Fail, "wrong values") }

		plant(func(o *driver.BuildOptions) { o.Constants = nil })
		for _, name := range []string{"bool", "uint8", "uint16", "uint32", "uint64", "float32", "float64"} {
			fails("check=readback/type=" + name)
		}
		env.Expect("Spec/constant check=shared-id", record.Info, "sets neither constant")
		// Without its constant the kernel is at its smallest and fastest.
		env.ExpectWrong("Spec/run variant=constant")
		env.ExpectWrong("Spec/build cache=cold/variant=constant")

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
		env.Expect("Spec/constant check=unknown-id", record.Info, "refused")
	})
}

// hostAsCompiler lets the host run the points that it has no compiler for.
func hostAsCompiler(t *testing.T) casetest.Env {
	env := casetest.New(t, host.New())
	env.Plan.Device.Backend = "compiler"
	return env
}

func TestSpecBuildKeepsItsCachesPrivate(t *testing.T) {
	env := hostAsCompiler(t)
	env.Plan.Device.CacheVariables = []string{"POCL_CACHE_DIR"}
	for _, cache := range []string{"cold", "cold", "warm", "warm"} {
		if err := env.Measure("Spec/build cache=" + cache + "/variant=define"); err != nil {
			t.Fatal(err)
		}
	}
	var folders []string
	for _, variables := range *env.Peers {
		_, folder, _ := strings.Cut(variables[0], "=")
		if filepath.Dir(folder) != env.Scratch() || !slices.Contains(variables, "POCL_CACHE_DIR="+folder) {
			t.Fatalf("a peer was given %v", variables)
		}
		folders = append(folders, folder)
	}
	// The first cold build leaves the warm cache, so no process has to fill it.
	if len(folders) != 4 || len(slices.Compact(slices.Clone(folders))) != 3 || folders[2] != folders[3] {
		t.Errorf("the caches were %v", folders)
	}
	if left, _ := os.ReadDir(env.Scratch()); len(left) != 1 {
		t.Errorf("%d caches are left, want the warm one alone", len(left))
	}
}

func TestSpecBuildWarmsEachTargetsCache(t *testing.T) {
	env := hostAsCompiler(t)
	for _, env.Plan.Target = range []string{"sm_80", "sm_90"} {
		*env.Peers = nil
		if err := env.Measure("Spec/build target=" + env.Plan.Target + "/cache=warm/variant=define"); err != nil || len(*env.Peers) != 2 {
			t.Errorf("%s: %d processes built, want one to fill the cache and one to be timed; error %v", env.Plan.Target, len(*env.Peers), err)
		}
	}
}

func TestSpecSizeCountsNoWrongKernel(t *testing.T) {
	env := hostAsCompiler(t)
	if err := env.Measure("Spec/size type=pvc/variant=define"); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("with no binary: got %v", err)
	}
	env.Binary = []byte("code")
	if err := env.Measure("Spec/size type=pvc/variant=define"); err != nil {
		t.Error(err)
	}
	env.Build = func(*kernels.Program, *driver.BuildOptions) *kernels.Program { return catalog.ShadowDefineCPU }
	env.ExpectWrong("Spec/size type=pvc/variant=define")
}

func TestSpecOnATargetOnlyCompiles(t *testing.T) {
	env := hostAsCompiler(t)
	env.Plan.Target, env.Binary = "sm_90", []byte("code")
	env.Launch = func(bool, *[4]uint32) bool { t.Error("a kernel was launched"); return false }
	for _, name := range []string{"Spec/run", "Spec/constant"} {
		if points := env.PointsOf(name); len(points) != 0 {
			t.Errorf("%s has %d points", name, len(points))
		}
	}
	for _, point := range []string{"Spec/size target=sm_90/type=cpu/variant=argument", "Spec/build target=sm_90/cache=cold/variant=argument"} {
		if err := env.Measure(point); err != nil {
			t.Errorf("%s: %v", point, err)
		}
	}
}
