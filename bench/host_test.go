//go:build linux && cgo

package bench_test

import (
	"strings"
	"testing"

	"github.com/accelbench/accelbench/internal/measure"
	"github.com/accelbench/accelbench/internal/testing/measuretest"
)

// legalCases leaves out Alloc/edge, whose requests are illegal on purpose, and the cases tested elsewhere.
const legalCases = "Harness|IPC|Alloc/(aligned|alignment|crowded|lanes|register)|Atomic/(op|pingpong|contended)"

func TestHostRunsEveryPrimitive(t *testing.T) {
	run := measuretest.Run(t, measure.Config{Backends: []string{"host"}, Pattern: legalCases})
	measuretest.Healthy(t, run)
	for _, r := range run.Results {
		// A second CPU and leave to lock memory are the machine's to give.
		excused := strings.Contains(r.Reason, "second CPU") || strings.Contains(r.Reason, "RLIMIT_MEMLOCK") || strings.Contains(r.Reason, "allows at most") || strings.Contains(r.Reason, "quarter")
		if !excused && (len(r.Samples) != 1 || r.Samples[0] <= 0) {
			t.Errorf("%s: %s %s, samples %v", r.Name, r.Outcome, r.Reason, r.Samples)
		}
	}
	for name, want := range map[string]string{
		"IPC/identity/backend=host/memory=shm/handles=twice/check=bytes":      "0 of 64 bytes differ",
		"IPC/identity/backend=host/memory=shm/handles=interior/rule=rocm":     "right: equal",
		"IPC/identity/backend=host/memory=shm/handles=interior/rule=whole":    "wrong: different",
		"IPC/identity/backend=host/memory=shm/handles=reallocated/rule=whole": "right: different",
		"IPC/cache/backend=host/memory=shm/check=fresh":                       "never stale",
		"IPC/lifetime/backend=host/memory=shm/check=freed":                    "refused",
		"Alloc/alignment/backend=host/memory=posix_memalign":                  "honours 2MiB",
	} {
		if got := measuretest.Finding(t, run, name); got.Value != want {
			t.Errorf("%s: got %q, want %q", name, got.Value, want)
		}
	}
}
