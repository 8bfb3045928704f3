package facts

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// PCIeLink names the way between two slots by what lies on it, since pairs that differ in that differ in their rate.
func PCIeLink(a, b Slot) string {
	// A path goes from the root complex by a root port and any switches to the slot.
	path := func(s Slot) []string {
		real, _ := filepath.EvalSymlinks(filepath.Join(Sysfs, "bus/pci/devices", string(s)))
		_, below, _ := strings.Cut(real, "/devices/pci")
		return strings.Split(below, "/")
	}
	switch first, second := path(a), path(b); {
	case len(first) < 2 || len(second) < 2:
		return "PCIe"
	case first[0] == second[0] && first[1] == second[1]:
		return "PCIe switch"
	case a.Read("numa_node") != b.Read("numa_node"):
		return "PCIe across NUMA nodes"
	}
	return "PCIe root"
}

// XGMILink names the XGMI link between two of AMD's GPUs as amdgpu's topology gives it, or returns "" if they have none.
func XGMILink(a, b Slot) string {
	const xgmi, weightOfHop = 11, 15
	from, to := kfdNode(a), kfdNode(b)
	if from == "" || to == "" {
		return ""
	}
	files, _ := filepath.Glob(filepath.Join(from, "io_links/*/properties"))
	for _, file := range files {
		switch link := properties(file); {
		case link["type"] != xgmi || fmt.Sprint(link["node_to"]) != filepath.Base(to):
		case link["weight"] > weightOfHop:
			return fmt.Sprintf("XGMI, %d hops", link["weight"]/weightOfHop)
		case link["max_bandwidth"] > 0:
			return fmt.Sprintf("XGMI, %d GB/s", link["max_bandwidth"]/1000)
		default:
			return "XGMI"
		}
	}
	return ""
}

// kfdNode returns the folder that describes the slot in amdgpu's topology, or "".
func kfdNode(s Slot) string {
	folders, _ := filepath.Glob(filepath.Join(Sysfs, "class/kfd/kfd/topology/nodes/*"))
	for _, folder := range folders {
		p := properties(filepath.Join(folder, "properties"))
		if at := uint32(p["location_id"]); p["simd_count"] > 0 && SlotAt(uint32(p["domain"]), at>>8, at>>3&31, at&7) == s {
			return folder
		}
	}
	return ""
}

// properties reads a file whose lines are each a name and a number.
func properties(file string) map[string]uint64 {
	text, _ := os.ReadFile(file)
	return Numbers(string(text))
}

// Numbers parses lines such as "weight 15" and "ue: 0".
func Numbers(text string) map[string]uint64 {
	all := map[string]uint64{}
	for line := range strings.Lines(text) {
		if words := strings.Fields(line); len(words) == 2 {
			if number, err := strconv.ParseUint(words[1], 10, 64); err == nil {
				all[strings.TrimSuffix(words[0], ":")] = number
			}
		}
	}
	return all
}
