//go:build linux && cgo

package kernel

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/host"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/casetest"
	"github.com/accelbench/accelbench/internal/testing/testenv"
	"github.com/accelbench/accelbench/kernels"
	"github.com/accelbench/accelbench/kernels/catalog"
	"github.com/accelbench/accelbench/report/record"
)

// workloadChecks names the check of every Kernel workload.
func workloadChecks(e casetest.Env) (names []string) {
	for _, c := range bench.Cases() {
		for _, p := range c.Points(e.Plan) {
			if strings.HasPrefix(c.Name, "Kernel/") && strings.HasSuffix(p.Keys, "check=result") {
				names = append(names, c.Name+" "+p.Keys)
			}
		}
	}
	if len(names) < 20 {
		e.T.Fatalf("the workloads are only %q", names)
	}
	return names
}

func TestKernelWorkloadsAreRightOnTheHostAndMustRun(t *testing.T) {
	e := casetest.New(t, host.New())
	idle := e
	idle.Launch = func(bool, *[4]uint32) bool { return false }
	for _, name := range workloadChecks(e) {
		e.Expect(name, record.Pass, "right result")
		idle.Expect(name, record.Fail, "wrong result")
	}
	e.Plan.Device.Features = slices.DeleteFunc(slices.Clone(e.Plan.Device.Features), func(f kernels.Feature) bool { return f == kernels.Float64Math })
	e.Expect("Kernel/builtins type=float64/math=default/check=result", record.Pass, "right result")
}

// miscompile makes the host build each program with some macros replaced, as a faulty compiler might.
func miscompile(e casetest.Env, macros string) casetest.Env {
	e.Build = func(p *kernels.Program, _ *driver.BuildOptions) *kernels.Program {
		faulty := *p
		faulty.Text, faulty.File = macros+"\n#include \""+p.File+"\"", ""
		return &faulty
	}
	return e
}

func TestKernelWorkloadsShowALostBarrier(t *testing.T) {
	e := miscompile(casetest.New(t, host.New()), "#undef ab_barrier\n#define ab_barrier()")
	for _, name := range []string{"Kernel/sort check=result", "Kernel/fft type=float64/check=result"} {
		if got := e.Expect(name, record.Fail, "wrong result"); !strings.Contains(got.Detail, "expected") || strings.Contains(got.Detail, "\n") {
			t.Errorf("%s: the detail is %q", name, got.Detail)
		}
	}
}

func TestAFaultOfUnoptimizedCodeHasItsOwnCheck(t *testing.T) {
	e := casetest.New(t, host.New())
	e.Plan.Device.Backend = "opencl"
	faulty := miscompile(e, "#undef ab_barrier\n#define ab_barrier()")
	e.Build = func(p *kernels.Program, options *driver.BuildOptions) *kernels.Program {
		if options.Unoptimized {
			return faulty.Build(p, options)
		}
		return p
	}
	e.Expect("Kernel/sort check=result", record.Pass, "right result")
	e.Expect("Kernel/sort check=unoptimized", record.Fail, "wrong result")
}

func TestWrongBuiltinsAreNamed(t *testing.T) {
	e := miscompile(casetest.New(t, host.New()), "#define ab_hadd(x, y) (((x) + (y)) / 2u)\n#undef rint\n#define rint(x) __builtin_roundf(x)")
	for keys, want := range map[string]string{"type=integer": "hadd", "type=float32/math=default": "rint"} {
		if got := e.Expect("Kernel/builtins "+keys+"/check=result", record.Fail, "wrong result"); len(got.Failed) != 1 || got.Failed[0].Name != want {
			t.Errorf("%s: got %+v, want only %s", keys, got.Failed, want)
		}
	}
}

func TestLaunchesGrowWithTheDevice(t *testing.T) {
	for units, want := range map[int]uint32{0: 2048, 1: 32, 2: 32, 24: 384, 108: 1728, 304: 4864, 1024: 8192} {
		if got := scaled(bench.Plan{Device: driver.Info{ComputeUnits: units}}, 32); got != want {
			t.Errorf("%d compute units get %d groups, want %d", units, got, want)
		}
	}
}

func TestTimedWorkloadsAreVerifiedAndHaveARate(t *testing.T) {
	e := casetest.New(t, host.New())
	e.Plan.Full, e.Plan.Small = true, true
	hash := e.At("Kernel/hash ")
	loop, err := hash.Point.Time(hash)
	if err != nil {
		t.Fatal(err)
	}
	batch, err := loop(2)
	if err != nil || len(batch.Metrics) != 1 {
		t.Fatalf("got %+v, %v", batch, err)
	}
	const hashes = 2 * 3 * smallGroups * catalog.WorkloadGroupSize
	if rate := batch.Metrics[0]; rate.Unit != "hashes/s" || math.Abs(rate.Value*batch.Elapsed.Seconds()/hashes-1) > 1e-9 {
		t.Errorf("got %+v for %d hashes in %v", rate, hashes, batch.Elapsed)
	}
	short := e
	short.Launch = func(_ bool, args *[4]uint32) bool { args[2]--; return true }
	for _, name := range []string{"Kernel/hash ", "Kernel/sort ", "Kernel/matmul ", "Kernel/peak type=float32", "Kernel/fft type=float32"} {
		at := e.At(name)
		if loop, err = at.Point.Time(at); err == nil {
			_, err = loop(1)
		}
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
		short.ExpectWrong(name) // A pass is missing.
	}
}

func TestKernelWorkloadsAreCleanUnderTheSanitizer(t *testing.T) {
	testenv.NeedFull(t)
	e := casetest.New(t, host.New())
	e.Build = func(p *kernels.Program, options *driver.BuildOptions) *kernels.Program {
		options.Flags = []string{"-fsanitize=undefined", "-fno-sanitize-recover=all"}
		return p
	}
	for _, name := range workloadChecks(e) {
		e.Expect(name, record.Pass, "right result")
	}
}
