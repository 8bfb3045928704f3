package machine

import (
	"runtime"
	"testing"
)

func TestCPUModel(t *testing.T) {
	for cpuinfo, want := range map[string]string{
		"processor\t: 0\nmodel\t: 85\nmodel name\t: Xeon  Gold 6148\n\nprocessor\t: 1\nmodel name\t: other\n": "Xeon Gold 6148",
		"processor\t: 0\nCPU implementer\t: 0x41\nCPU part\t: 0xd4f\n":                                        "Arm implementer 0x41 part 0xd4f",
		"processor\t: 0\ncpu\t\t: POWER9\n":                                                                   "POWER9",
		"":                                                                                                    runtime.GOARCH,
	} {
		if got := cpuModel(cpuinfo); got != want {
			t.Errorf("cpuModel(%q) = %q, want %q", cpuinfo, got, want)
		}
	}
}
