//go:build linux && cgo

package spec_test

import (
	"fmt"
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

func TestSpecConstantShrinksTheCode(t *testing.T) {
	testenv.NeedFull(t)
	for _, test := range []struct{ prefix, backend, target string }{
		{"pocl-7.1", "opencl", ""},
		{"intel-2026.2.0", "opencl", ""},
		{"nvrtc-13.0", "cuda", "sm_90"},
		{"hip-6.3.3", "hip", "gfx90a"},
		{"", "levelzero", "pvc"},
	} {
		t.Run(test.prefix+"/"+test.target, func(t *testing.T) {
			config, name := measure.Config{Pattern: "Spec/size", Backends: []string{test.backend}}, "Spec/size/backend="+test.backend
			if test.prefix == "" {
				testenv.Tool(t, "ocloc", "intel-opencl-icd")
			} else {
				config.Drivers = measuretest.Driver(t, testenv.Prefix(t, test.prefix))
			}
			if test.target != "" {
				config.Targets, name = []string{test.target}, name+"/target="+test.target
			}
			run := measuretest.Run(t, config)
			size := func(deviceType, variant string) float64 {
				row := measuretest.Result(t, run, fmt.Sprintf("%s/type=%s/variant=%s", name, deviceType, variant))
				if row.Outcome != record.OK || row.Unit != "text-bytes" || !row.Exact {
					t.Fatalf("got %+v", row)
				}
				return row.Samples[0]
			}
			if cpu, pvc, all := size("cpu", "constant"), size("pvc", "constant"), size("pvc", "argument"); cpu >= pvc || pvc >= all {
				t.Errorf("the constant gave %g bytes for CPU and %g for PVC, and the argument %g", cpu, pvc, all)
			}
		})
	}
}
