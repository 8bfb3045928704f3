//go:build linux && cgo

package alloc_test

import (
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

func TestEdgeRequests(t *testing.T) {
	want := map[string]string{
		"posix_memalign/request=align-below-pointer": "refused",
		"posix_memalign/request=align-no-power":      "refused",
		"aligned_alloc/request=size-no-multiple":     "accepted",
	}
	if testenv.Sanitized() {
		t.Skip("a sanitizer replaces the allocator")
	}
	run := measuretest.Run(t, measure.Config{Backends: []string{"host"}, Pattern: "Alloc/edge"})
	for keys, value := range want {
		if got := measuretest.Finding(t, run, "Alloc/edge/backend=host/memory="+keys); got.Status != record.Info || got.Value != value {
			t.Errorf("%s: got %s %q, want %q", keys, got.Status, got.Value, value)
		}
	}
}

func TestAllocators(t *testing.T) {
	if testenv.Sanitized() {
		t.Skip("a sanitizer replaces the allocator")
	}
	for _, a := range []struct{ name, file, debian, noPower string }{
		{"jemalloc", "libjemalloc.so.2", "libjemalloc2", "refused"},
		{"mimalloc", "libmimalloc.so.2", "libmimalloc2.0", "refused"},
		{"tcmalloc", "libtcmalloc_minimal.so.4", "libtcmalloc-minimal4", "accepted, but misaligned"},
	} {
		t.Run(a.name, func(t *testing.T) {
			library := testenv.SystemFile(t, "/usr/lib/*/"+a.file, a.debian)
			run := measuretest.Run(t, measure.Config{Drivers: measuretest.Driver(t, library), Pattern: "Alloc/(aligned|edge)//aligned_alloc"})
			measuretest.Healthy(t, run)
			if got := run.Devices[0].Driver; got != a.name {
				t.Errorf("the driver is %q", got)
			}
			if got := measuretest.Finding(t, run, "Alloc/edge/backend=host/memory=aligned_alloc/request=align-no-power"); got.Value != a.noPower {
				t.Errorf("alignment 48: got %q, want %q", got.Value, a.noPower)
			}
		})
	}
}

func TestUSMAlignment(t *testing.T) {
	for _, prefix := range []string{"pocl-7.1", "pocl-6.0", "pocl-5.0", "intel-2024.2.1", "intel-2026.2.0"} {
		t.Run(prefix, func(t *testing.T) {
			if prefix != "pocl-7.1" {
				testenv.NeedFull(t)
			}
			const name = "Alloc/alignment/backend=opencl/memory=usm_host"
			want := record.Pass
			if testenv.KnownFault(prefix, name) != nil {
				want = record.Fail
			}
			run := measuretest.Run(t, measure.Config{Drivers: measuretest.Driver(t, testenv.Prefix(t, prefix)), Pattern: name})
			if got := measuretest.Finding(t, run, name); got.Status != want {
				t.Errorf("got %s: %s: %s", got.Status, got.Value, got.Detail)
			}
		})
	}
}
