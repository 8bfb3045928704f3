//go:build linux && cgo

package gpu_test

import (
	"slices"
	"strings"
	"syscall"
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
	// Under the race detector os.Exit runs C's exit handlers, as it never does in
	// accelbench itself, and those of HIP 6.3.3 can crash.
	syscall.Exit(m.Run())
}

// refusals lists a part of every reason that the double may give.
func (d double) refusals() []string {
	reasons := []string{"takes no SPIR-V", "no defined open after free", "memory takes no alignment above", "_fd memory has no export of an interior pointer"}
	if !d.HostAtomics {
		reasons = append(reasons, "atomic across this GPU's link")
	}
	if d.ROCm != 0 {
		reasons = append(reasons, "does not describe a kernel's code") // the double's code object is a line of text
	}
	if d.ROCm == 5 {
		reasons = append(reasons, "graphs", "pools", "share registered memory")
	}
	return reasons
}

func TestEveryCaseRunsOnDoubles(t *testing.T) {
	for name, d := range doubles {
		t.Run(name, func(t *testing.T) {
			if name != "cuda-pcie" {
				testenv.NeedFull(t)
			}
			backend := d.backend().Name()
			config := measure.Config{Drivers: measuretest.Driver(t, d.build(t)), Device: "1", Managed: testenv.Full(), Plan: bench.Plan{Repeats: 2}}
			run := measuretest.Run(t, config)
			measuretest.Healthy(t, run)
			measuretest.AtomicsConclude(t, config, run)
			measuretest.OnlyRefusals(t, run, d.refusals()...)
			ran := func(prefix string) bool {
				return slices.ContainsFunc(run.Results, func(r record.Result) bool { return strings.HasPrefix(r.Name, prefix) && r.Outcome == record.OK }) ||
					slices.ContainsFunc(run.Findings, func(f record.Finding) bool {
						return strings.HasPrefix(f.Name, prefix) && (f.Status != record.NotChecked || f.Inconclusive)
					})
			}
			needAtomics := []string{"Atomic/contended", "Atomic/lost"}
			for _, c := range bench.Cases() {
				// The double's two GPUs are of different models.
				if strings.HasPrefix(c.Name, "Harness/") || strings.HasPrefix(c.Name, "Node/") || c.Name == "Kernel/user" {
					continue
				}
				// CUDA's managed memory has atomics on any link.
				want := !slices.Contains(needAtomics, c.Name) || d.HostAtomics || d.ROCm == 0 && testenv.Full()
				want = want && !(d.ROCm == 5 && (c.Name == "Alloc/pool" || c.Name == "Launch/graph"))
				if got := ran(c.Name + "/backend=" + backend); got != want {
					t.Errorf("%s ran: %v, want %v", c.Name, got, want)
				}
			}
			if !ran("Atomic/op/backend=" + backend + "/memory=pinned/op=add32") {
				t.Error("the host did not add on pinned memory")
			}
			// ROCm 5 has no virtual memory.
			if got := ran("IPC/open/backend=" + backend + "/memory=vmm_fd/open=first"); got != (d.ROCm != 5) {
				t.Errorf("opening virtual memory ran: %v", got)
			}
			if row := measuretest.Result(t, run, "Atomic/pingpong/backend="+backend+"/memory=pinned"); row.Outcome != record.OK {
				t.Errorf("ping-pong is %s: %s", row.Outcome, row.Reason)
			}
		})
	}
}

// The double that every case runs on in a short test has no host atomics.
func TestAtomicChecksPassOnACoherentLink(t *testing.T) {
	config := measure.Config{Drivers: measuretest.Driver(t, doubles["cuda-nvlink"].build(t)), Pattern: "Atomic/(lost|consistency)//pinned/op=(add|xor)|Atomic/consistency//pinned"}
	run := measuretest.Run(t, config)
	measuretest.Healthy(t, run)
	measuretest.OnlyRefusals(t, run)
	measuretest.AtomicsConclude(t, config, run)
	measuretest.Finding(t, run, "Atomic/lost/backend=cuda/memory=pinned/op=xor/width=64")
}
