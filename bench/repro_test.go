//go:build linux && cgo

package bench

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
	"github.com/accelbench/accelbench/bench/internal/workload"
	"github.com/accelbench/accelbench/kernels"
	"github.com/accelbench/accelbench/kernels/catalog"
	"github.com/accelbench/accelbench/report/record"
)

var reproCases = []string{"Repro/sum", "Repro/spmv", "Repro/trsv", "Repro/muladd", "Repro/math"}

func TestReproHoldsOnTheHost(t *testing.T) {
	env := newTestEnv(t, host.New())
	for _, name := range reproCases {
		for _, p := range env.pointsOf(name) {
			point := name + " " + p.Keys
			switch isBits := strings.HasSuffix(point, "check=bits"); {
			case p.Check == nil:
				if err := env.measure(point); err != nil {
					t.Errorf("%s: %v", point, err)
				}
			case isBits && strings.Contains(point, "order=atomic"):
				if !env.expect(point, record.Info, "").Varies {
					t.Errorf("%s is not marked as varying", point)
				}
			case isBits:
				if f := env.expect(point, record.Pass, "reproducible: 1 distinct result"); f.Varies || f.Objects[0].Data != nil {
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
	env := newTestEnv(t, host.New())
	env.plan.KeepObjects, env.plan.Full = true, true
	f := env.expect("Repro/sum type=float64/order=fixed/check=bits", record.Pass, "reproducible")
	if len(f.Objects) != 2 || f.Objects[0].Name != "sum" || f.Detail != "4 runs in 3 processes" || len(*env.peers) != 2 {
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
		env := newTestEnv(t, host.New())
		env.launch = func(inPeer bool, args *[4]uint32) bool {
			if fuses(inPeer) {
				args[0] = plantedFMA
			}
			return true
		}
		f := env.expect(point, record.Fail, "not reproducible: 2 distinct results")
		for _, want := range []string{where, `object "multiply-add" differs from offset`, "of 16384 elements", "ULP"} {
			if !strings.Contains(f.Detail, want) {
				t.Errorf("%q lacks %q", f.Detail, want)
			}
		}
	}
}

func TestReproCatchesBrokenFusion(t *testing.T) {
	env := newTestEnv(t, host.New())
	env.launch = func(_ bool, args *[4]uint32) bool { args[0] = plantedFMA; return true }
	env.expect("Repro/muladd type=float64/form=expression/contraction=off/check=accuracy", record.Fail, "fused")

	env.build = func(*kernels.Program, *driver.BuildOptions) *kernels.Program {
		return catalog.ArithmeticUnfused.Float32
	}
	env.launch = func(_ bool, args *[4]uint32) bool { args[0] = plantedMultiplyAdd; return true }
	env.expect("Repro/muladd type=float32/form=fma/check=accuracy", record.Fail, "not fused")
}

func TestReproCatchesAnOccasionalLostUpdate(t *testing.T) {
	env, launches := newTestEnv(t, host.New()), 0
	env.launch = func(_ bool, args *[4]uint32) bool {
		if launches++; launches%2 == 0 {
			args[1]--
		}
		return true
	}
	env.expect("Repro/sum type=float32/order=atomic/check=accuracy", record.Fail, "beyond the rounding bound")
	env.expectWrong("Repro/sum type=float32/order=atomic")
	env.expect("Repro/sum type=float32/order=atomic/check=bits", record.Info, "not reproducible")
}

func TestReproPassesNoKernelThatNeverRan(t *testing.T) {
	env := newTestEnv(t, host.New())
	env.plan.Full = true
	env.launch = func(bool, *[4]uint32) bool { return false }
	for _, name := range reproCases {
		for _, p := range env.pointsOf(name) {
			if strings.HasPrefix(p.Keys, "type=float32") {
				env.expectWrong(name + " " + p.Keys)
			}
		}
	}
}

func TestReproOnAUsersMatrix(t *testing.T) {
	env := newTestEnv(t, host.New())
	keysFor := func(body string) string {
		env.plan.Matrix = filepath.Join(t.TempDir(), "m.mtx")
		if err := os.WriteFile(env.plan.Matrix, []byte("%%MatrixMarket matrix coordinate real general\n"+body), 0o600); err != nil {
			t.Fatal(err)
		}
		return "type=float32/" + matrixOf(env.plan).key
	}
	for _, body := range []string{"1 1 1\n1 1 0\n", "3 2 3\n3 1 1e300\n3 2 -1e-300\n3 1 2\n", "2 5 2\n1 5 1e-310\n2 1 3e-310\n"} {
		keys := keysFor(body)
		for _, point := range []string{"Repro/spmv " + keys + "order=fixed", "Repro/spmv " + keys + "order=atomic", "Repro/trsv " + keys + "order=fixed"} {
			env.expect(point+"/check=accuracy", record.Pass, "within")
		}
	}

	first, respelled, other := keysFor("2 2 1\n2 1 1\n"), keysFor("% again\n2 2 1\n2 1 1.0\n"), keysFor("2 2 1\n2 1 3\n")
	if first != respelled || first == other {
		t.Errorf("one matrix is named %s and %s, and another %s", first, respelled, other)
	}
	if err := env.measure("Repro/spmv " + keysFor("2000000000 2000000000 1\n1 1 1\n") + "order=fixed"); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("a vast matrix: got %v", err)
	}
	if err := env.measure("Repro/spmv " + keysFor("2 2 1\n") + "order=fixed"); err == nil || !strings.Contains(err.Error(), "m.mtx:2:") {
		t.Errorf("a matrix that is cut short: got %v", err)
	}
}

func TestReproPromisesBelongToTheAPI(t *testing.T) {
	env := newTestEnv(t, host.New())
	env.plan.Device.Accuracy = map[string]driver.Accuracy{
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
		if got := promisedBound(env.plan.Device.Accuracy[test.real.Name], test.function).String(); got != test.want {
			t.Errorf("%+v: got %s", test, got)
		}
		if loaded, err := (reproPoint{muladdWorkloads(env.plan)[0], test.real, env.plan}).load(env); err != nil || loaded.Leeway != test.leeway {
			t.Errorf("%+v: got the leeway %+v, error %v", test, loaded.Leeway, err)
		}
	}
	env.expect("Repro/math type=float64/function=divide/math=default/check=accuracy", record.Info, "within")
	env.expect("Repro/muladd type=float32/form=fma/check=accuracy", record.Pass, "fused")
	env.expect("Repro/muladd type=float64/form=fma/check=accuracy", record.Info, "fused")
}

func TestFastMathIsHeldToItsOwnBounds(t *testing.T) {
	env := newTestEnv(t, host.New())
	fast := &driver.Accuracy{Source: "a specification", ULP: map[string]float64{"divide": 2.5, "exp": 0.1}}
	env.plan.Device.Accuracy = map[string]driver.Accuracy{"float32": {Fast: fast}}
	const name = "Repro/math type=float32/function=%s/math=fast/check=bound"
	env.expect(fmt.Sprintf(name, "divide"), record.Pass, "within")
	env.expect(fmt.Sprintf(name, "exp"), record.Fail, "beyond 0.1 ULP")
	env.expect("Repro/math type=float32/function=exp/math=fast/check=accuracy", record.Info, "within")
}
