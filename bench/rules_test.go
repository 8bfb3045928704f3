//go:build linux && cgo

package bench

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/accelbench/accelbench/backends/driver"
)

// TestROCmDecisionTable covers each part below, at and above its counterpart. Requiring both
// parts to differ fails the rows where one does; summing the parts fails those where they cancel.
func TestROCmDecisionTable(t *testing.T) {
	const identityAt, offsetAt, pidAt, reservedAt = 31, 40, 48, 52
	steps := []int{-1, 0, 1}
	for _, identity := range steps {
		for _, pid := range steps {
			for _, ignored := range steps {
				var a, b driver.Handle
				for at, step := range map[int]int{identityAt: identity, pidAt: pid, offsetAt: ignored, reservedAt: ignored} {
					a.Bytes[at], b.Bytes[at] = byte(5+step), 5
				}
				want := identity
				if want == 0 {
					want = pid
				}
				if got := rocmRule.order(&a, &b); got != want {
					t.Errorf("identity %d, pid %d, the rest %d: got %d, want %d", identity, pid, ignored, got, want)
				}
			}
		}
	}
}

func TestRulesSeeTheirBytesAndAreAntisymmetric(t *testing.T) {
	random := rand.NewChaCha8([32]byte{1})
	for trial := range 64 * 20 {
		var a driver.Handle
		random.Read(a.Bytes[:])
		b, at := a, trial%64
		b.Bytes[at] ^= byte(1 + random.Uint64()%255)
		for r, sees := range map[rule]bool{wholeRule: true, rocmRule: at < 32 || at >= 48 && at < 52} {
			if forward, backward := r.order(&a, &b), r.order(&b, &a); forward != -backward || (forward != 0) != sees || r.order(&a, &a) != 0 {
				t.Fatalf("%s rule, byte %d changed: %d and %d", r.name, at, forward, backward)
			}
		}
	}
}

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
