//go:build linux && cgo

package repro_test

import (
	"runtime"
	"testing"

	"golang.org/x/sys/cpu"

	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/internal/measure"
	"github.com/accelbench/accelbench/internal/testing/measuretest"
	"github.com/accelbench/accelbench/internal/testing/testenv"
	"github.com/accelbench/accelbench/internal/worker"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/bits"
)

func TestMain(m *testing.M) {
	worker.ServeIfChild()
	m.Run()
}

// differenceBetween returns how a workload that is reproducible on each of two drivers differs between them.
func differenceBetween(t *testing.T, name string, old, new []measure.Driver) *bits.Difference {
	var objects [2][]record.Object
	for i, drivers := range [][]measure.Driver{old, new} {
		run := measuretest.Run(t, measure.Config{Drivers: drivers, Pattern: name, Plan: bench.Plan{Repeats: 2, KeepObjects: true}})
		finding := measuretest.Finding(t, run, name)
		if finding.Status != record.Pass {
			t.Fatalf("%s: %s", finding.Value, finding.Detail)
		}
		objects[i] = finding.Objects
	}
	return bits.Compare(objects[0], objects[1])
}

func TestReproFindsThatFMAChangedInLavapipe(t *testing.T) {
	old := measuretest.Driver(t, testenv.SystemFile(t, "/usr/share/vulkan/icd.d/lvp_icd*.json", "mesa-vulkan-drivers"))
	new := measuretest.Driver(t, testenv.Prefix(t, "lavapipe-26.2.3"))
	const name = "Repro/muladd/backend=vulkan/type=float32/form="
	if device := measuretest.Run(t, measure.Config{Drivers: old, Pattern: name + "fma/check=accuracy"}).Device(name); device.Version != "22.3.6" {
		t.Skipf("the difference is known for lavapipe 22.3.6, and the system has %s", device.Version)
	}
	if differenceBetween(t, name+"fma/check=bits", old, new) == nil {
		t.Error("fma gave the same bits")
	}
	if d := differenceBetween(t, name+"expression/contraction=off/check=bits", old, new); d != nil {
		t.Errorf("without contraction, %v", d)
	}
}

func TestReproFindsThatTanhChangedInIntelsRuntime(t *testing.T) {
	testenv.NeedFull(t)
	if !cpu.X86.HasAVX2 {
		t.Skipf("this %s processor has no AVX2", runtime.GOARCH)
	}
	// The two releases' AVX-512 code agrees.
	const avx2 = "CL_CONFIG_CPU_TARGET_ARCH=core-avx2"
	d := differenceBetween(t, "Repro/math/backend=opencl/type=float32/function=tanh/math=default/check=bits",
		measuretest.Driver(t, testenv.Prefix(t, "intel-2024.2.1"), avx2), measuretest.Driver(t, testenv.Prefix(t, "intel-2026.2.0"), avx2))
	// How far they differ may depend on the processor, but each is within OpenCL's 5 ULP of the truth.
	if d == nil || d.MaxULP < 1 || d.MaxULP > 2*5 {
		t.Errorf("got %v, want a difference of 1 to 10 ULP", d)
	}
}

// Like NVIDIA's OpenCL, rusticl offers atomics with relaxed order and work-group scope only.
func TestAtomicSumsNeedNoMemoryOrder(t *testing.T) {
	icd := testenv.SystemFile(t, "/etc/OpenCL/vendors/rusticl.icd", "mesa-opencl-icd")
	const sum = "Repro/sum/backend=opencl/type=float32/order=atomic/check=accuracy"
	run := measuretest.Run(t, measure.Config{Drivers: measuretest.Driver(t, icd, "RUSTICL_ENABLE=llvmpipe"), Pattern: sum, Plan: bench.Plan{Repeats: 2}})
	if scope := run.Device(sum).Details["scope"]; scope != "" {
		t.Skip("this rusticl has ordered atomics, with the scope " + scope)
	}
	if f := measuretest.Finding(t, run, sum); f.Status != record.Pass {
		t.Errorf("got %+v", f)
	}
	run = measuretest.Run(t, measure.Config{Drivers: measuretest.Driver(t, icd, "RUSTICL_ENABLE=llvmpipe"), Pattern: "Atomic/scope"})
	if f := measuretest.Finding(t, run, "Atomic/scope/backend=opencl/scope=work_group"); f.Status != record.Pass {
		t.Errorf("got %+v", f)
	}
}

// Intel's CPU runtime keeps OpenCL's bounds on fast math only where they apply, which is from OpenCL C 2.0 on.
func TestFastMathIsBoundedOnlyInALaterOpenCLC(t *testing.T) {
	const name = "Repro/math/backend=opencl/type=float32/function=exp/math=fast/check="
	run := measuretest.Run(t, measure.Config{Drivers: measuretest.Driver(t, testenv.Prefix(t, "intel-2026.2.0")), Pattern: name + "(accuracy|bound)"})
	for check, want := range map[string]record.Status{"accuracy": record.Info, "bound": record.Pass} {
		if f := measuretest.Finding(t, run, name+check); f.Status != want {
			t.Errorf("got %+v, want %s", f, want)
		}
	}
}
