//go:build linux && cgo

package bench_test

import (
	"strings"
	"testing"

	"github.com/accelbench/accelbench/internal/testing/measuretest"
	"github.com/accelbench/accelbench/internal/testing/measuretest/planted"
	"github.com/accelbench/accelbench/report/record"
)

// TestPlantedTableFaults shows that each IPC and allocation case can fail.
func TestPlantedTableFaults(t *testing.T) {
	for _, c := range []struct {
		fault, name string
		// want is an outcome, or a finding's status; says is part of its reason or value.
		want, says string
	}{
		{"misaligned", "Alloc/alignment/memory=mmap", "fail", "honours 2KiB, ignores more"},
		{"strict", "Alloc/edge/memory=mmap/request=size-no-multiple", "info", "crashes"},
		{"short-write", "Alloc/lanes/memory=posix_memalign/split=rounded/lanes=3", "wrong", "did not arrive whole"},
		{"short-pin", "Alloc/register/memory=mmap/pinned=0/size=64KiB", "wrong", "covered the range"},
		{"always-equal", "IPC/compare/memory=shm/rule=own/handles=other", "wrong", `"different" answers was 0`},
		{"lopsided", "IPC/compare/memory=shm/rule=own/handles=other", "wrong", "1 one way round and 1 the other"},
		{"always-equal", "IPC/identity/memory=shm/handles=other/rule=own", "fail", "wrong: equal"},
		{"always-equal", "IPC/identity/memory=shm/handles=reallocated/rule=own", "fail", "wrong: equal"},
		{"always-equal", "IPC/identity/memory=shm/handles=process/rule=own", "fail", "wrong: equal"},
		{"unstable", "IPC/identity/memory=shm/handles=twice/rule=own", "fail", "wrong: different"},
		{"unstable", "IPC/identity/memory=shm/handles=twice/rule=rocm", "info", "right: equal"},
		{"unstable", "IPC/identity/memory=shm/handles=twice/check=bytes", "info", "1 of 64 bytes differ"},
		{"always-equal", "IPC/cache/memory=shm/check=fresh", "fail", "serves stale mappings"},
		{"always-equal", "IPC/cache/memory=shm/lookup=stale", "wrong", "went as expected"},
		{"leak", "IPC/lifetime/memory=shm/check=held", "fail", "leaks bytes of address space"},
		{"sticky", "IPC/cache/memory=shm/check=fresh", "fail", "opens other memory"},
		{"sticky", "IPC/lifetime/memory=shm/check=held", "fail", "opens other memory"},
		{"other-memory", "IPC/export/memory=shm/export=first/size=1MiB", "wrong", "does not see the exporter's bytes"},
		{"other-memory", "IPC/lifetime/memory=shm/check=freed", "fail", "opens other memory"},
		{"other-memory", "IPC/lifetime/memory=shm/check=exporter", "fail", "wrong result"},
		{"other-memory", "IPC/export/memory=shm/size=4097B", "wrong", "does not see the exporter's bytes"},
		{"other-memory", "IPC/open/memory=shm/open=first/size=1MiB", "wrong", "does not see the exporter's bytes"},
		{"crashing-open", "IPC/open/memory=shm/open=again/size=1MiB", "crashed", "the second process ended"},
		{"crashing-open", "IPC/lifetime/memory=shm/check=held", "crashed", "the second process ended"},
		{"knows-everything", "IPC/query/memory=shm/pointer=malloc", "wrong", "knew the pointer"},
	} {
		t.Run(c.fault+"/"+c.name, func(t *testing.T) {
			name := strings.Replace(c.name, "/memory=", "/backend=planted/memory=", 1)
			run := measuretest.Run(t, planted.Config(c.fault, name))
			var got, says string
			if status := record.Status(c.want); status == record.Fail || status == record.Info {
				f := measuretest.Finding(t, run, name)
				got, says = string(f.Status), f.Value
			} else {
				r := measuretest.Result(t, run, name)
				got, says = string(r.Outcome), r.Reason
			}
			if got != c.want || !strings.Contains(says, c.says) {
				t.Errorf("got %s: %s; want %s: %s", got, says, c.want, c.says)
			}
		})
	}
}

// A driver that remembers what a process has opened must not void the timings of later points.
func TestStalePeerIsReplaced(t *testing.T) {
	run := measuretest.Run(t, planted.Config("sticky", "IPC/(export|open)/backend=planted/memory=shm/open=again|IPC/export/backend=planted/memory=shm"))
	measuretest.Healthy(t, run)
	for _, name := range []string{"export/backend=planted/memory=shm/size=1MiB", "export/backend=planted/memory=shm/export=first/size=1MiB", "open/backend=planted/memory=shm/open=again/size=1MiB"} {
		if row := measuretest.Result(t, run, "IPC/"+name); len(row.Samples) == 0 {
			t.Errorf("%s is %s: %s", name, row.Outcome, row.Reason)
		}
	}
}
