package machine

import (
	"os"
	"runtime"
	"strconv"
	"strings"
)

// Describe returns the facts about this node that can change a timing. It leaves out those that it cannot read.
func Describe() map[string]string {
	facts := map[string]string{"cpu": CPUModel(), "cpus": strconv.Itoa(runtime.NumCPU()), "arch": runtime.GOARCH}
	for key, value := range map[string]string{
		"kernel":   setting("/proc/sys/kernel/osrelease"),
		"governor": setting("/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor"),
		"max-khz":  setting("/sys/devices/system/cpu/cpu0/cpufreq/scaling_max_freq"),
		"smt":      setting("/sys/devices/system/cpu/smt/control"),
		"thp":      HugePageMode(),
	} {
		if value != "" {
			facts[key] = value
		}
	}
	// A virtual machine has no governor, which is worth knowing too.
	if facts["governor"] == "" {
		facts["governor"] = "none"
	}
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
