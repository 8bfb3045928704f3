package pool

import (
	"cmp"
	"testing"
)

func TestVersionOrder(t *testing.T) {
	ascending := []string{
		"3.1-rc1", "3.1-rc2", "3.1", "3.1+debian", "3.1.1", "3.10", "v4.0", "5.0~git1", "5.0",
		"6.0.dev1", "6.0a1", "6.0-alpha2", "6.0b2", "6.0b10", "6.0-preview", "6.0rc1", "6.0-SNAPSHOT", "6.0", "6.0-devices", "6.0.post1", "6.0a", "6.0b", "6.1-devel (git-1)", "6.1",
		"580.9", "580.65.06", "580.105", "580.105.08",
		"2024.18.7.0.11_160000", "2026.22.9.0.01_160000", "2026.22.10.0.01_90000", "2026.22.10.0.01_160000",
		"99999999999999999999998", "99999999999999999999999",
	}
	for i, a := range ascending {
		for j, b := range ascending {
			if got := NaturalOrder(a, b); got != cmp.Compare(i, j) {
				t.Errorf("NaturalOrder(%q, %q) = %d", a, b, got)
			}
		}
	}
}
