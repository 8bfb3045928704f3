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
	for key, path := range map[string]string{
		"kernel":   "/proc/sys/kernel/osrelease",
		"governor": "/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor",
		"max-khz":  "/sys/devices/system/cpu/cpu0/cpufreq/scaling_max_freq",
		"smt":      "/sys/devices/system/cpu/smt/control",
		"thp":      "/sys/kernel/mm/transparent_hugepage/enabled",
	} {
		data, err := os.ReadFile(path)
		if err != nil {
			continue
		}
		value := strings.TrimSpace(string(data))
		// A list of choices has the one in force in brackets.
		if _, rest, ok := strings.Cut(value, "["); ok {
			value, _, _ = strings.Cut(rest, "]")
		}
		facts[key] = value
	}
	// A virtual machine has no governor, which is worth knowing too.
	if facts["governor"] == "" {
		facts["governor"] = "none"
	}
	return facts
}
