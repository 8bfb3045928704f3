package machine

import (
	"testing"
	"testing/fstest"
)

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
