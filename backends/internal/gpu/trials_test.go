//go:build linux && cgo

package gpu_test

import (
	"strings"
	"testing"

	"github.com/accelbench/accelbench/internal/measure"
	"github.com/accelbench/accelbench/internal/testing/measuretest"
	"github.com/accelbench/accelbench/report/record"
)

func TestHIPWithoutHandlesNamesTheCureOnce(t *testing.T) {
	run := measuretest.Run(t, measure.Config{Drivers: measuretest.Driver(t, doubles["rocm6"].build(t), "DOUBLE_FAULT=no-handles"), Pattern: "IPC/export"})
	measuretest.Healthy(t, run)
	for _, d := range run.Devices {
		if d.Backend == "hip" && !strings.Contains(d.Details["fault"], "HSA_ENABLE_IPC_MODE_LEGACY=0") {
			t.Errorf("the device is %+v", d)
		}
	}
	if row := measuretest.Result(t, run, "IPC/export/backend=hip/memory=vmm_fd/size=1MiB"); row.Outcome != record.OK {
		t.Errorf("%s is %s: %s", row.Name, row.Outcome, row.Reason)
	}
}

func TestVirtualMemoryThatIsNeverFreedIsNotUsed(t *testing.T) {
	t.Setenv("DOUBLE_FAULT", "kept-memory")
	device := doubles["rocm6"].open(t)
	for _, name := range []string{"vmm", "vmm_fd"} {
		_, err := device.Memory(name)
		wantFailure(t, err, "never gets back virtual memory")
	}
	if left := get(get(device.Memory("device"))(t).Available())(t); left < 16<<30-16<<20 {
		t.Errorf("finding that out left %d bytes", left)
	}
}
