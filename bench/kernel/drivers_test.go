//go:build linux && cgo

package kernel_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/accelbench/accelbench/internal/measure"
	"github.com/accelbench/accelbench/internal/testing/measuretest"
	"github.com/accelbench/accelbench/internal/testing/testenv"
	"github.com/accelbench/accelbench/internal/worker"
	"github.com/accelbench/accelbench/report/record"
)

func TestMain(m *testing.M) {
	worker.ServeIfChild()
	m.Run()
}

// workloadResults selects the checks of the workloads, whose names have one to three keys.
const workloadResults = "Kernel///check=result|Kernel////check=result|Kernel/////check=result"

func TestWorkloadsOnRealDrivers(t *testing.T) {
	testenv.NeedFull(t)
	for _, test := range []struct{ prefix, backend string }{{"pocl-7.1", "opencl"}, {"intel-2026.2.0", "opencl"}, {"lavapipe-26.2.3", "vulkan"}} {
		t.Run(test.prefix, func(t *testing.T) {
			run := measuretest.Run(t, measure.Config{Pattern: workloadResults, Backends: []string{test.backend}, Drivers: measuretest.Driver(t, testenv.Prefix(t, test.prefix))})
			measuretest.Healthy(t, measuretest.LessKnownFaults(t, run))
			if passed := slices.DeleteFunc(run.Findings, func(f record.Finding) bool { return f.Status != record.Pass }); len(passed) < 24 {
				t.Errorf("only these pass: %+v", passed)
			}
		})
	}
}

func TestAWorkloadOnSystemDrivers(t *testing.T) {
	for backend, file := range map[string][2]string{
		"opencl": {"/etc/OpenCL/vendors/pocl.icd", "pocl-opencl-icd"},
		"vulkan": {"/usr/share/vulkan/icd.d/lvp_icd*.json", "mesa-vulkan-drivers"},
	} {
		t.Run(backend, func(t *testing.T) {
			drivers := measuretest.Driver(t, testenv.SystemFile(t, file[0], file[1]))
			run := measuretest.Run(t, measure.Config{Pattern: "Kernel/sort", Backends: []string{backend}, Drivers: drivers})
			measuretest.Healthy(t, run)
			name := "Kernel/sort/backend=" + backend
			if got := measuretest.Finding(t, run, name+"/check=result"); got.Status != record.Pass {
				t.Errorf("got %+v", got)
			}
			for _, unit := range []string{record.Seconds, "device-sec/op", "elements/s"} {
				if !slices.ContainsFunc(run.Results, func(r record.Result) bool { return r.Name == name && r.Unit == unit && r.Samples[0] > 0 }) {
					t.Errorf("there is no %s in %+v", unit, run.Results)
				}
			}
		})
	}
}

func TestOfflineCompilersDescribeAWorkload(t *testing.T) {
	for _, test := range []struct{ prefix, backend, target string }{{"nvrtc-13.0", "cuda", "sm_90"}, {"hip-6.3.3", "hip", "gfx90a"}, {"", "levelzero", "pvc"}} {
		t.Run(test.target, func(t *testing.T) {
			config := measure.Config{Pattern: "Kernel/sort", Backends: []string{test.backend}, Targets: []string{test.target}}
			if test.prefix == "" {
				testenv.Tool(t, "ocloc", "intel-opencl-icd")
			} else {
				config.Drivers = measuretest.Driver(t, testenv.Prefix(t, test.prefix))
			}
			told := map[string]float64{}
			for _, r := range measuretest.Run(t, config).Results {
				if strings.HasPrefix(r.Name, "Kernel/") && r.Exact {
					told[r.Unit] = r.Samples[0]
				}
			}
			if spilled, ok := told["spill-bytes"]; !ok || spilled != 0 || told["text-bytes"] < 100 || told["registers"] < 4 {
				t.Errorf("got %v, want a size, registers and no spills", told)
			}
		})
	}
}
