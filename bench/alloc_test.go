//go:build linux && cgo

package bench

import (
	"math"
	"strings"
	"testing"

	"github.com/accelbench/accelbench/backends/driver"
)

func TestLegalRequest(t *testing.T) {
	for _, c := range []struct{ size, align, wantSize, wantAlign uint64 }{
		{100, 64, 128, 64}, {64, 64, 64, 64}, {1, 2, 8, 8}, {9, 0, 16, 8}, {64, 2 * mib, 2 * mib, 2 * mib},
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
		if got, _ := roundUp(laneMessage, 4096*lanes); got != want {
			t.Errorf("%d lanes: got %d, want %d", lanes, got, want)
		}
	}
}

func TestNoPointTakesOverAQuarterOfFreeMemory(t *testing.T) {
	plan := Plan{Full: true, Device: driver.Info{FreeMemory: 100 * mib, Memories: []driver.MemoryInfo{{Name: "small"}}}}
	for _, p := range alignedPoints(plan) {
		tooBig := strings.HasSuffix(p.Keys, "size=64MiB")
		if (p.Unsupported != nil) != tooBig {
			t.Errorf("%s: unsupported is %v", p.Keys, p.Unsupported)
		}
	}
}
