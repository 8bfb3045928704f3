//go:build linux && cgo

package measure_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/accelbench/accelbench/internal/measure"
	"github.com/accelbench/accelbench/internal/testing/gpudouble"
	"github.com/accelbench/accelbench/internal/testing/measuretest"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/harness"
)

func TestAGPUIsHeldOpenAndCasesShareAWorker(t *testing.T) {
	starts := filepath.Join(t.TempDir(), "starts")
	drivers := measuretest.Driver(t, gpudouble.Double{}.Build(t), "DOUBLE_START_LOG="+starts)
	const rounds = 8
	run := measuretest.Run(t, measure.Config{Drivers: drivers, Pattern: "IPC/query|Atomic/op", Rounds: rounds})
	measuretest.Healthy(t, run)
	log, err := os.ReadFile(starts)
	if err != nil {
		t.Fatal(err)
	}
	// Listing the devices, confirming the driver and the first round each find the GPU closed. Up to six workers are left over.
	if wakes, contexts := strings.Count(string(log), "wake"), strings.Count(string(log), "context"); wakes > 4 || contexts > rounds+8 {
		t.Errorf("%d rounds woke the GPU %d times and made %d contexts", rounds, wakes, contexts)
	}
}

func TestADriverThatDoesNotStartIsAFault(t *testing.T) {
	drivers := measuretest.Driver(t, gpudouble.Double{}.Build(t), "DOUBLE_INIT_RESULT=803")
	run := measuretest.Run(t, measure.Config{Drivers: drivers, Backends: []string{"cuda"}})
	if got := measuretest.Result(t, run, harness.LoadRow("cuda")); got.Outcome != record.Failed || !strings.Contains(got.Reason, "803") {
		t.Errorf("got %+v", got)
	}
	inventories, err := measure.Devices(t.Context(), drivers[0])
	if err != nil {
		t.Fatal(err)
	}
	for _, inventory := range inventories {
		if failed := strings.HasPrefix(inventory.Reason, "failed: "); failed != (inventory.Backend == "cuda") {
			t.Errorf("got %+v", inventory)
		}
	}
}
