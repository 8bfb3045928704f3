//go:build linux && cgo

package atomic_test

import (
	"errors"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sys/cpu"
	"golang.org/x/sys/unix"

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

const sharingChecks = "^Atomic$/^(lost|consistency|message|scope)$"

func TestSharingChecksOnRealDrivers(t *testing.T) {
	for _, c := range []struct {
		backend, prefix string
		quick           bool
	}{
		{"opencl", "pocl-7.1", true}, {"opencl", "pocl-6.0", false}, {"opencl", "pocl-5.0", false},
		{"opencl", "intel-2024.2.1", false}, {"opencl", "intel-2026.2.0", false}, {"vulkan", "lavapipe-26.2.3", false},
	} {
		t.Run(c.prefix, func(t *testing.T) {
			if !c.quick {
				testenv.NeedFull(t)
			}
			var env []string
			if c.prefix == "intel-2024.2.1" && cpu.X86.HasAVX2 {
				env = []string{"CL_CONFIG_CPU_TARGET_ARCH=core-avx2"} // It miscompiles for a processor that is newer than itself.
			}
			config := measure.Config{Backends: []string{c.backend}, Pattern: sharingChecks, Drivers: measuretest.Driver(t, testenv.Prefix(t, c.prefix), env...)}
			run := measuretest.Run(t, config)
			measuretest.Healthy(t, run)
			measuretest.AtomicsConclude(t, config, run)
			checked := 0
			for _, f := range run.Findings {
				if f.Status == record.Pass || f.Inconclusive { // AtomicsConclude has held these to an answer.
					checked++
				}
			}
			if checked < 22 {
				t.Errorf("only %d checks ran: %+v", checked, run.Findings)
			}
		})
	}
}

func TestScopeFindsWhatPoCL31CannotCompile(t *testing.T) {
	icd := testenv.SystemFile(t, "/etc/OpenCL/vendors/pocl.icd", "pocl-opencl-icd")
	run := measuretest.Run(t, measure.Config{Backends: []string{"opencl"}, Pattern: "^Atomic$/^scope$", Drivers: measuretest.Driver(t, icd)})
	for _, d := range run.Devices {
		if d.Backend == "opencl" && !strings.HasPrefix(d.Version, "3.1") {
			t.Skip("the system's PoCL is " + d.Version)
		}
	}
	for scope, want := range map[string]record.Status{"work_group": record.Pass, "device": record.Pass, "all_devices": record.Fail} {
		if f := measuretest.Finding(t, run, "Atomic/scope/backend=opencl/scope="+scope); f.Status != want {
			t.Errorf("got %+v, want %s", f, want)
		}
	}
}

func TestSharingChecksOnOneCPUSayThatTheyCannotTell(t *testing.T) {
	if runtime.NumCPU() > 1 {
		// A process inherits the affinity of the thread that starts it. This one stays locked, so it ends with the test.
		runtime.LockOSThread()
		var allowed unix.CPUSet
		err := unix.SchedGetaffinity(0, &allowed)
		for cpu := 0; allowed.Count() > 1; cpu++ {
			allowed.Clear(cpu)
		}
		if err := errors.Join(err, unix.SchedSetaffinity(0, &allowed)); err != nil {
			t.Fatal(err)
		}
	}
	if !testenv.InChild(t) {
		return
	}
	run := measuretest.Run(t, measure.Config{Backends: []string{"host"}, Pattern: "^Atomic$/^(lost|consistency|message)$"})
	for _, f := range run.Findings {
		if needsOverlap := !strings.HasSuffix(f.Name, "check=lists"); needsOverlap != (f.Inconclusive && strings.Contains(f.Detail, "second CPU")) {
			t.Errorf("got %+v", f)
		}
	}
	if len(run.Findings) != 22 {
		t.Errorf("got %d findings", len(run.Findings))
	}
}
