//go:build linux && cgo

package levelzero_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/accelbench/accelbench/backends/levelzero"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/internal/measure"
	"github.com/accelbench/accelbench/internal/testing/measuretest"
	"github.com/accelbench/accelbench/internal/testing/testenv"
	"github.com/accelbench/accelbench/internal/worker"
)

func TestMain(m *testing.M) {
	worker.ServeIfChild()
	os.Exit(m.Run())
}

func TestEveryCaseOnTheDouble(t *testing.T) {
	double := levelzero.BuildDouble(t)
	for handles, loader := range map[string]func(*testing.T) string{
		"put": levelzero.NewerLoader, "opaque": levelzero.NewerLoader, "fresh": levelzero.SystemLoader, "cached": levelzero.SystemLoader,
	} {
		t.Run(handles, func(t *testing.T) {
			// Alloc/crowded leaves its buffers to the end of the context.
			config := measure.Config{
				Drivers:  measuretest.Driver(t, double, append(levelzero.StrictEnv(loader(t), handles), "DOUBLE_FREES_BUFFERS=1")...),
				Backends: []string{"levelzero"}, Device: "0", Plan: bench.Plan{Repeats: 2},
			}
			if handles != "cached" {
				testenv.NeedFull(t)
			}
			if handles == "fresh" || handles == "opaque" {
				config.Pattern = "IPC"
			}
			run := measuretest.Run(t, config)
			measuretest.Healthy(t, run)
			measuretest.OnlyRefusals(t, run, "interior pointer", "open after free", "memory scopes", "a second CPU", "stream-ordered pools",
				"threads that spin", "a quarter of the device's free memory")
			measuretest.AtomicsConclude(t, config, run)
		})
	}
}

func TestADriverThatKeepsOpenedHandlesSpoilsNoOtherTiming(t *testing.T) {
	run := measuretest.Run(t, measure.Config{
		Drivers:  measuretest.Driver(t, levelzero.BuildDouble(t), levelzero.StrictEnv(levelzero.NewerLoader(t), "sticky")...),
		Backends: []string{"levelzero"}, Device: "0", Pattern: "IPC",
	})
	for _, r := range run.Results {
		// Opening one new buffer after another is what such a driver gets wrong.
		if r.Outcome.Bad() != strings.Contains(r.Name, "/open=first/") {
			t.Errorf("%s is %s: %s", r.Name, r.Outcome, r.Reason)
		}
	}
	for name, want := range map[string]string{"IPC/cache/%s/check=fresh": "stale", "IPC/lifetime/%s/check=held": "leaks"} {
		if f := measuretest.Finding(t, run, fmt.Sprintf(name, "backend=levelzero/memory=device")); !strings.Contains(f.Value, want) {
			t.Errorf("got %+v, want %q", f, want)
		}
	}
}

func TestConstantShrinksTheCodeOffline(t *testing.T) {
	testenv.NeedFull(t)
	run := measuretest.Run(t, measure.Config{
		Drivers: measuretest.Driver(t, levelzero.SystemCompiler(t)), Targets: []string{"pvc"}, Pattern: "Spec/size",
	})
	measuretest.Healthy(t, run)
	size := func(variant string) float64 {
		return measuretest.Result(t, run, "Spec/size/backend=levelzero/target=pvc/type=cpu/variant="+variant).Samples[0]
	}
	if argument, constant := size("argument"), size("constant"); constant >= argument {
		t.Errorf("the code has %v bytes with a constant and %v with an argument", constant, argument)
	}
}
