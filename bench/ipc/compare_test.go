//go:build linux && cgo

package ipc

import (
	"math/rand/v2"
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
