//go:build linux && cgo

package kernel_test

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"strings"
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
	m.Run()
}

// workloadResults selects the checks of the workloads, whose names have one to three keys.
const workloadResults = "Kernel///check=result|Kernel////check=result|Kernel/////check=result"

func TestWorkloadsOnRealDrivers(t *testing.T) {
	testenv.NeedFull(t)
	// Intel's CPU runtime miscompiles the FFT, as docs/cases-kernel.md shows.
	fft := []string{"Kernel/fft/backend=opencl/type=float32/check=result", "Kernel/fft/backend=opencl/type=float64/check=result"}
	for _, test := range []struct {
		prefix, backend string
		wrong           []string
	}{
		{"pocl-7.1", "opencl", nil},
		{"intel-2026.2.0", "opencl", fft},
		{"lavapipe-26.2.3", "vulkan", testenv.LavapipeFaults()},
	} {
		t.Run(test.prefix, func(t *testing.T) {
			run := measuretest.Run(t, measure.Config{Pattern: workloadResults, Backends: []string{test.backend}, Drivers: measuretest.Driver(t, testenv.Prefix(t, test.prefix))})
			var wrong []string
			passed := 0
			for _, f := range run.Findings {
				if f.Status == record.Fail {
					wrong = append(wrong, f.Name)
				} else if f.Status == record.Pass {
					passed++
				}
			}
			if passed < 24 || !slices.Equal(wrong, test.wrong) {
				t.Errorf("%d pass and %q fail, want only %q to fail", passed, wrong, test.wrong)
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

func TestAUsersKernel(t *testing.T) {
	const source = `kernel void mirror(global int *grid, local int *row, int added) {
		size_t x = get_local_id(0), at = get_global_id(1) * WIDTH + x;
		row[x] = grid[at];
		barrier(CLK_LOCAL_MEM_FENCE);
		grid[at] = row[WIDTH - 1 - x] + added;
	}`
	const description = `{"source": "k.cl", "kernel": "mirror", "flags": "-DWIDTH=3", "global": [3, 2], "local": [3, 1], "args": [
		{"type": "int", "count": 6, "fill": "index", "output": true}, {"type": "int", "count": 3, "local": true}, {"type": "int", "value": -1}]}`
	folder := t.TempDir()
	write := func(name, content string) string {
		path := filepath.Join(folder, name)
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
		return path
	}
	write("k.cl", source)
	plan := bench.Plan{Repeats: 2, KeepObjects: true, Kernels: []string{
		write("right.json", description),
		write("mismatched.json", strings.Replace(description, `"value": -1`, `"count": 1`, 1)),
	}}
	drivers := measuretest.Driver(t, testenv.SystemFile(t, "/etc/OpenCL/vendors/pocl.icd", "pocl-opencl-icd"))
	run := measuretest.Run(t, measure.Config{Pattern: "Kernel/user", Backends: []string{"opencl"}, Drivers: drivers, Plan: plan})

	want, _ := binary.Append(nil, binary.LittleEndian, []int32{1, 0, -1, 4, 3, 2})
	tracked := slices.IndexFunc(run.Findings, func(f record.Finding) bool {
		return f.Status == record.Pass && len(f.Objects) == 1 && bytes.Equal(f.Objects[0].Data, want)
	})
	if tracked < 0 {
		t.Fatalf("no finding holds the right output: %+v", run.Findings)
	}
	if got := measuretest.Result(t, run, strings.TrimSuffix(run.Findings[tracked].Name, "/check=bits")); got.Outcome != record.OK {
		t.Errorf("got %+v, want a time", got)
	}
	if !slices.ContainsFunc(run.Results, func(r record.Result) bool {
		return r.Outcome == record.Failed && strings.Contains(r.Reason, "argument 2 of the kernel is a scalar, and is described as a buffer")
	}) {
		t.Errorf("the mismatched argument is not named in %+v", run.Results)
	}
}
