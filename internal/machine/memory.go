package machine

import (
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"
)

// FreeMemory returns the bytes that this process may take: what the kernel has
// available, or less where a control group, as of a batch job, sets a limit.
func FreeMemory() uint64 { return freeMemory(os.DirFS("/")) }

func freeMemory(root fs.FS) uint64 {
	// after returns the first word that follows prefix in a file.
	after := func(file, prefix string) string {
		data, _ := fs.ReadFile(root, file)
		_, rest, _ := strings.Cut(string(data), prefix)
		for word := range strings.FieldsSeq(rest) {
			return word
		}
		return ""
	}
	kibibytes, _ := strconv.ParseUint(after("proc/meminfo", "MemAvailable:"), 10, 64)
	free := kibibytes << 10
	for _, cgroups := range []struct{ marker, mount, limit string }{
		{"0::", "sys/fs/cgroup", "memory.max"},
		{":memory:", "sys/fs/cgroup/memory", "memory.limit_in_bytes"},
	} {
		for group := path.Clean("/" + after("proc/self/cgroup", cgroups.marker)); ; group = path.Dir(group) {
			if limit, err := strconv.ParseUint(after(path.Join(cgroups.mount, group, cgroups.limit), ""), 10, 64); err == nil {
				free = min(free, limit)
			}
			if group == "/" {
				break
			}
		}
	}
	return free
}
