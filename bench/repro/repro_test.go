//go:build linux && cgo

package repro

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/host"
	"github.com/accelbench/accelbench/bench/internal/casetest"
	"github.com/accelbench/accelbench/bench/internal/workload"
	"github.com/accelbench/accelbench/kernels"
	"github.com/accelbench/accelbench/kernels/catalog"
	"github.com/accelbench/accelbench/report/record"
)

var reproCases = []string{"Repro/sum", "Repro/spmv", "Repro/trsv", "Repro/muladd", "Repro/math"}

func TestReproHoldsOnTheHost(t *testing.T) {
	env := casetest.New(t, host.New())
	for _, name := range reproCases {
		for _, p := range env.PointsOf(name) {
			point := name + " " + p.Keys
			switch isBits := strings.HasSuffix(point, "check=bits"); {
			case p.Check == nil:
				if err := env.Measure(point); err != nil {
					t.Errorf("%s: %v", point, err)
				}
			case isBits && strings.Contains(point, "order=atomic"):
				if !env.Expect(point, record.Info, "").Varies {
					t.Errorf("%s is not marked as varying", point)
				}
			case isBits:
				if f := env.Expect(point, record.Pass, "reproducible: 1 distinct result"); f.Varies || f.Objects[0].Data != nil {
					t.Errorf("%s varies, or keeps its data unasked", point)
				}
			default:
				if f, err := p.Check(env); err != nil || f.Status == record.Fail {
					t.Errorf("%s: %+v, %v", point, f, err)
				}
			}
		}
	}
}

func TestReproKeepsObjectsWhenAsked(t *testing.T) {
	env := casetest.New(t, host.New())
	env.Plan.KeepObjects, env.Plan.Full = true, true
	f := env.Expect("Repro/sum type=float64/order=fixed/check=bits", record.Pass, "reproducible")
	if len(f.Objects) != 2 || f.Objects[0].Name != "sum" || f.Detail != "4 runs in 3 processes" || len(*env.Peers) != 2 {
		t.Fatalf("got %d objects from %s", len(f.Objects), f.Detail)
	}
	for _, o := range f.Objects {
		if o.Element != "float64" || o.Size != len(o.Data) || o.SHA256 != fmt.Sprintf("%x", sha256.Sum256(o.Data)) {
			t.Errorf("%s: the description does not fit the data", o.Name)
		}
	}
}

// The operations of kernels/src/real.h that the faults below swap.
const (
	plantedMultiplyAdd = 3
	plantedFMA         = 4
)

func TestReproFailsAFixedOrderThatVaries(t *testing.T) {
	const point = "Repro/muladd type=float32/form=expression/contraction=off/check=bits"
	launches := 0
	for where, fuses := range map[string]func(inPeer bool) bool{
		"run 2, in the same process": func(inPeer bool) bool { launches++; return launches == 2 },
		"run 3, in another process":  func(inPeer bool) bool { return inPeer },
	} {
		env := casetest.New(t, host.New())
		env.Launch = func(inPeer bool, args *[4]uint32) bool {
			if fuses(inPeer) {
				args[0] = plantedFMA
			}
			return true
		}
		f := env.Expect(point, record.Fail, "not reproducible: 2 distinct results")
		for _, want := range []string{where, `object "multiply-add" differs from offset`, "of 16384 elements", "ULP"} {
			if !strings.Contains(f.Detail, want) {
				t.Errorf("%q lacks %q", f.Detail, want)
			}
		}
	}
}

func TestReproCatchesBrokenFusion(t *testing.T) {
	env := casetest.New(t, host.New())
	env.Launch = func(_ bool, args *[4]uint32) bool { args[0] = plantedFMA; return true }
	env.Expect("Repro/muladd type=float64/form=expression/contraction=off/check=accuracy", record.Fail, "fused")

	env.Build = func(*kernels.Program, *driver.BuildOptions) *kernels.Program {
		return catalog.ArithmeticUnfused.Float32
	}
	env.Launch = func(_ bool, args *[4]uint32) bool { args[0] = plantedMultiplyAdd; return true }
	env.Expect("Repro/muladd type=float32/form=fma/check=accuracy", record.Fail, "not fused")
}

func TestReproCatchesAnOccasionalLostUpdate(t *testing.T) {
	env, launches := casetest.New(t, host.New()), 0
	env.Launch = func(_ bool, args *[4]uint32) bool {
		if launches++; launches%2 == 0 {
			args[1]--
		}
		return true
	}
	env.Expect("Repro/sum type=float32/order=atomic/check=accuracy", record.Fail, "beyond the rounding bound")
	env.ExpectWrong("Repro/sum type=float32/order=atomic")
	env.Expect("Repro/sum type=float32/order=atomic/check=bits", record.Info, "not reproducible")
}

func TestReproPassesNoKernelThatNeverRan(t *testing.T) {
	env := casetest.New(t, host.New())
	env.Plan.Full = true
	env.Launch = func(bool, *[4]uint32) bool { return false }
	for _, name := range reproCases {
		for _, p := range env.PointsOf(name) {
			if strings.HasPrefix(p.Keys, "type=float32") {
				env.ExpectWrong(name + " " + p.Keys)
			}
		}
	}
}

func TestReproOnAUsersMatrix(t *testing.T) {
	env := casetest.New(t, host.New())
	keysFor := func(body string) string {
		env.Plan.Matrix = filepath.Join(t.TempDir(), "m.mtx")
		if err := os.WriteFile(env.Plan.Matrix, []byte("%%MatrixMarket matrix coordinate real general\n"+body), 0o600); err != nil {
			t.Fatal(err)
		}
		return "type=float32/" + matrixOf(env.Plan).key
	}
	for _, body := range []string{"1 1 1\n1 1 0\n", "3 2 3\n3 1 1e300\n3 2 -1e-300\n3 1 2\n", "2 5 2\n1 5 1e-310\n2 1 3e-310\n"} {
		keys := keysFor(body)
		for _, point := range []string{"Repro/spmv " + keys + "order=fixed", "Repro/spmv " + keys + "order=atomic", "Repro/trsv " + keys + "order=fixed"} {
			env.Expect(point+"/check=accuracy", record.Pass, "within")
		}
	}

	first, respelled, other := keysFor("2 2 1\n2 1 1\n"), keysFor("% again\n2 2 1\n2 1 1.0\n"), keysFor("2 2 1\n2 1 3\n")
	if first != respelled || first == other {
		t.Errorf("one matrix is named %s and %s, and another %s", first, respelled, other)
	}
	if err := env.Measure("Repro/spmv " + keysFor("2000000000 2000000000 1\n1 1 1\n") + "order=fixed"); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("a vast matrix: got %v", err)
	}
	if err := env.Measure("Repro/spmv " + keysFor("2 2 1\n") + "order=fixed"); err == nil || !strings.Contains(err.Error(), "m.mtx:2:") {
		t.Errorf("a matrix that is cut short: got %v", err)
	}
}

func TestReproPromisesBelongToTheAPI(t *testing.T) {
	env := casetest.New(t, host.New())
	env.Plan.Device.Accuracy = map[string]driver.Accuracy{
		"float32": {AnyRounding: true, ULP: map[string]float64{"sqrt": 3}, Absolute: map[string]float64{"sin": 0x1p-11}, Source: "a specification"},
		"float64": {SinglePrecision: true, UnfusedFMA: true, ULP: map[string]float64{"sqrt": 0.5}, Source: "a specification"},
	}
	for _, test := range []struct {
		real           workload.Real
		function, want string
		leeway         workload.Leeway
	}{
		{workload.Float32, "sqrt", "3 ULP", workload.Leeway{AnyRounding: true}},
		{workload.Float32, "sin", "2^-11", workload.Leeway{AnyRounding: true}},
		{workload.Float64, "sqrt", "0.5 ULP", workload.Leeway{SinglePrecision: true}},
		{workload.Float64, "divide", "0 ULP", workload.Leeway{SinglePrecision: true}},
	} {
		if got := promisedBound(env.Plan.Device.Accuracy[test.real.Name], test.function).String(); got != test.want {
			t.Errorf("%+v: got %s", test, got)
		}
		if loaded, err := (reproPoint{muladdWorkloads(env.Plan)[0], test.real, env.Plan}).load(env); err != nil || loaded.Leeway != test.leeway {
			t.Errorf("%+v: got the leeway %+v, error %v", test, loaded.Leeway, err)
		}
	}
	env.Expect("Repro/math type=float64/function=divide/math=default/check=accuracy", record.Info, "within")
	env.Expect("Repro/muladd type=float32/form=fma/check=accuracy", record.Pass, "fused")
	env.Expect("Repro/muladd type=float64/form=fma/check=accuracy", record.Info, "fused")
}

func TestFastMathIsHeldToItsOwnBounds(t *testing.T) {
	env := casetest.New(t, host.New())
	fast := &driver.Accuracy{Source: "a specification", ULP: map[string]float64{"divide": 2.5, "exp": 0.1}}
	env.Plan.Device.Accuracy = map[string]driver.Accuracy{"float32": {Fast: fast}}
	const name = "Repro/math type=float32/function=%s/math=fast/check=bound"
	env.Expect(fmt.Sprintf(name, "divide"), record.Pass, "within")
	env.Expect(fmt.Sprintf(name, "exp"), record.Fail, "beyond 0.1 ULP")
	env.Expect("Repro/math type=float32/function=exp/math=fast/check=accuracy", record.Info, "within")
}

func TestAnOfflineCompilerGetsNoReproPoints(t *testing.T) {
	env := casetest.New(t, host.New())
	env.Plan.Target = "sm_90"
	for _, name := range reproCases {
		if points := env.PointsOf(name); len(points) != 0 {
			t.Errorf("%s has %d points", name, len(points))
		}
	}
}
