// Package machine reads facts about the node from /proc and /sys. It loads no driver, and
// never fails: a fact that cannot be read is left out or has a stated fallback.
//
// Its names are no promise: no user documentation shows them.
package machine

import (
	"cmp"
	"io/fs"
	"maps"
	"os"
	"path"
	"runtime"
	"strconv"
	"strings"
)

// Describe returns the facts about this node that can change a timing. It leaves out those that it cannot read.
func Describe() map[string]string {
	facts := map[string]string{
		"cpu":    CPUModel(),
		"cpus":   strconv.Itoa(runtime.NumCPU()),
		"arch":   runtime.GOARCH,
		"kernel": setting("/proc/sys/kernel/osrelease"),
		// A virtual machine has no governor, which is worth recording too.
		"governor": cmp.Or(setting("/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor"), "none"),
		"max-khz":  setting("/sys/devices/system/cpu/cpu0/cpufreq/scaling_max_freq"),
		"smt":      setting("/sys/devices/system/cpu/smt/control"),
		"thp":      HugePageMode(),
	}
	maps.DeleteFunc(facts, func(_, value string) bool { return value == "" })
	return facts
}

const hugePages = "/sys/kernel/mm/transparent_hugepage/"

// HugePageMode returns "always", "madvise" or "never", or "" where the kernel has no transparent huge pages.
func HugePageMode() string { return setting(hugePages + "enabled") }

// HugePageSize returns the bytes in a transparent huge page, or 0.
func HugePageSize() uint64 {
	size, _ := strconv.ParseUint(setting(hugePages+"hpage_pmd_size"), 10, 64)
	return size
}

// setting returns a kernel file's text, or "". Of a list such as "always [madvise] never", it returns the choice.
func setting(file string) string {
	data, _ := os.ReadFile(file)
	value := strings.TrimSpace(string(data))
	if _, rest, ok := strings.Cut(value, "["); ok {
		value, _, _ = strings.Cut(rest, "]")
	}
	return value
}

// CPUModel returns a name for the processor that does not depend on any driver, or else the architecture.
func CPUModel() string {
	file, err := os.Open("/proc/cpuinfo")
	if err != nil {
		return runtime.GOARCH
	}
	defer file.Close()
	// The first processor is enough, and the kernel is slow to list hundreds.
	head := make([]byte, 4096)
	n, _ := file.Read(head)
	return cpuModel(string(head[:n]))
}

func cpuModel(cpuinfo string) string {
	fields := map[string]string{}
	first, _, _ := strings.Cut(cpuinfo, "\n\n")
	for line := range strings.Lines(first) {
		key, value, _ := strings.Cut(line, ":")
		fields[strings.TrimSpace(key)] = strings.Join(strings.Fields(value), " ")
	}
	if fields["CPU part"] != "" { // Arm gives numbers, and a model name only to 32-bit programs.
		return "Arm implementer " + fields["CPU implementer"] + " part " + fields["CPU part"]
	}
	return cmp.Or(fields["model name"], fields["cpu"], runtime.GOARCH) // POWER has the key "cpu".
}

// FreeMemory returns the bytes that this process may take: what the kernel has
// available, or less where a control group, such as a batch job's, sets a limit.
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
