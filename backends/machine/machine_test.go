package machine

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"testing/fstest"
)

func TestSettingIsTheChoiceInForce(t *testing.T) {
	file := filepath.Join(t.TempDir(), "setting")
	if got := setting(file); got != "" {
		t.Errorf("an absent file reads %q", got)
	}
	for text, want := range map[string]string{"always [madvise] never\n": "madvise", "[always] never\n": "always", "2097152\n": "2097152"} {
		if err := os.WriteFile(file, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		if got := setting(file); got != want {
			t.Errorf("%q reads %q, want %q", text, got, want)
		}
	}
}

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

func TestFreeMemoryKeepsWithinControlGroups(t *testing.T) {
	for _, c := range []struct {
		cgroup, file, limit string
		want                uint64
	}{
		{"0::/job/step\n", "job/step/memory.max", "max\n", 8192},
		{"0::/job/step\n", "job/memory.max", "4096\n", 4096},
		{"0::/job/step\n", "other/memory.max", "4096\n", 8192},
		{"5:memory:/job\n", "memory/job/memory.limit_in_bytes", "1024\n", 1024},
	} {
		got := freeMemory(fstest.MapFS{
			"proc/meminfo":            {Data: []byte("MemFree: 1 kB\nMemAvailable:   8 kB\n")},
			"proc/self/cgroup":        {Data: []byte(c.cgroup)},
			"sys/fs/cgroup/" + c.file: {Data: []byte(c.limit)},
		})
		if got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}
