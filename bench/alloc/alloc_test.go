//go:build linux && cgo

package alloc

import (
	"math"
	"strings"
	"testing"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/mem"
	"github.com/accelbench/accelbench/report/record/harness"
)

func TestLegalRequest(t *testing.T) {
	for _, c := range []struct{ size, align, wantSize, wantAlign uint64 }{
		{100, 64, 128, 64}, {64, 64, 64, 64}, {1, 2, 8, 8}, {9, 0, 16, 8}, {64, 2 * mem.MiB, 2 * mem.MiB, 2 * mem.MiB},
		{math.MaxUint64 - 63, 64, math.MaxUint64 - 63, 64},
	} {
		if size, align, err := legalRequest(c.size, c.align); size != c.wantSize || align != c.wantAlign || err != nil {
			t.Errorf("%+v: got %d, %d, %v", c, size, align, err)
		}
	}
	for _, bad := range [][2]uint64{{math.MaxUint64 - 62, 64}, {96, 48}} {
		if _, _, err := legalRequest(bad[0], bad[1]); err == nil {
			t.Errorf("size %d at alignment %d was accepted", bad[0], bad[1])
		}
	}
}

func TestLanesRoundToAnyMultiple(t *testing.T) {
	for lanes, want := range map[uint64]uint64{1: 1150976, 2: 1155072, 3: 1155072, 4: 1163264, 6: 1155072} {
		if got, _ := mem.RoundUp(mem.LaneMessage, 4096*lanes); got != want {
			t.Errorf("%d lanes: got %d, want %d", lanes, got, want)
		}
	}
}

func TestNoPointTakesOverAQuarterOfFreeMemory(t *testing.T) {
	plan := bench.Plan{Full: true, Device: driver.Info{FreeMemory: 100 * mem.MiB, Memories: []driver.MemoryInfo{{Name: "small"}}}}
	for _, p := range alignedPoints(plan) {
		tooBig := strings.HasSuffix(p.Keys, "size=64MiB")
		if (p.Unsupported != nil) != tooBig {
			t.Errorf("%s: unsupported is %v", p.Keys, p.Unsupported)
		}
	}
}

func TestLimitOnMemoryCountsWholeGranules(t *testing.T) {
	plan := bench.Plan{Device: driver.Info{FreeMemory: 1024 * mem.MiB, Memories: []driver.MemoryInfo{{Name: "coarse", Granule: 64 * mem.KiB}}}}
	for _, p := range crowdedPoints(plan) {
		tooMany := p.Keys == "alive=10000"
		if (p.Unsupported != nil) != tooMany || tooMany && !harness.IsNotNow(p.Unsupported.Error()) {
			t.Errorf("%s: unsupported is %v", p.Keys, p.Unsupported)
		}
	}
}

func TestRequestsUnderAReservedGranuleAreOneRow(t *testing.T) {
	memory := driver.MemoryInfo{Name: "vmm", Granule: 2 * mem.MiB, Has: []driver.Capability{driver.Reserved}}
	var keys []string
	for _, p := range alignedPoints(bench.Plan{Device: driver.Info{FreeMemory: 1024 * mem.MiB, Memories: []driver.MemoryInfo{memory}}}) {
		keys = append(keys, p.Keys)
	}
	const want = "touch=no/align=8B/size=4KiB touch=no/align=64B/size=64MiB touch=yes/align=64B/size=1MiB touch=yes/align=64B/size=64MiB"
	if got := strings.Join(keys, " "); got != want {
		t.Errorf("got %s", got)
	}
}
