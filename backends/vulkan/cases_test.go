//go:build linux && cgo

package vulkan_test

import (
	"os"
	"testing"

	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/internal/measure"
	"github.com/accelbench/accelbench/internal/testing/measuretest"
	"github.com/accelbench/accelbench/internal/testing/testenv"
	"github.com/accelbench/accelbench/internal/worker"
	"github.com/accelbench/accelbench/report/record"
)

func TestMain(m *testing.M) {
	worker.ServeIfChild()
	os.Exit(m.Run())
}

func configFor(t *testing.T, path string) measure.Config {
	return measure.Config{Drivers: measuretest.Driver(t, path), Backends: []string{"vulkan"}, Plan: bench.Plan{Repeats: 2}}
}

func wantSharedMemory(t *testing.T, run *record.Run) {
	for _, name := range []string{
		"IPC/export/backend=vulkan/memory=exportable/size=1MiB",
		"IPC/compare/backend=vulkan/memory=exportable/rule=own/handles=equal",
		"IPC/open/backend=vulkan/memory=exportable/open=first/size=1MiB",
		"Alloc/aligned/backend=vulkan/memory=exportable/touch=yes/align=64B/size=1MiB",
	} {
		if row := measuretest.Result(t, run, name); row.Outcome != record.OK {
			t.Errorf("%s is %s: %s", name, row.Outcome, row.Reason)
		}
	}
}

func TestEveryCase(t *testing.T) {
	config := configFor(t, testenv.Prefix(t, "lavapipe-26.2.3"))
	run := measuretest.Run(t, config)
	measuretest.Healthy(t, measuretest.LessKnownFaults(t, run))
	measuretest.OnlyRefusals(t, run, "pointer query", "alignment above", "interior pointer", "memory scopes",
		"holds no code", "fast-math mode", "float64 elementary", "a second CPU", "stream-ordered pools", "threads that spin", "ends long loops early")
	measuretest.AtomicsConclude(t, config, run)
	wantSharedMemory(t, run)
}

// The system's Mesa may be of any version, and its faults are not accelbench's. So it is held only to what all versions do.
func TestCasesOnTheSystemsMesa(t *testing.T) {
	config := configFor(t, testenv.SystemFile(t, "/usr/share/vulkan/icd.d/lvp_icd*.json", "mesa-vulkan-drivers"))
	if !testenv.Full() {
		config.Pattern = "IPC/(export|compare|open)|Alloc/aligned//exportable/touch=yes"
	}
	wantSharedMemory(t, measuretest.Run(t, config))
}
