package machine

import (
	"os"
	"runtime"
	"strings"
)

// CPUModel names the processor in a way that no driver changes.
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
	switch {
	case fields["CPU part"] != "": // Arm gives numbers, and a model name only to 32-bit programs
		return "Arm implementer " + fields["CPU implementer"] + " part " + fields["CPU part"]
	case fields["model name"] != "":
		return fields["model name"]
	case fields["cpu"] != "": // POWER
		return fields["cpu"]
	}
	return runtime.GOARCH
}
