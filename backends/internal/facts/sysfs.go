// Package facts reads and formats a GPU's bus, link and throttle reasons, so that every backend reports them alike.
package facts

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/accelbench/accelbench/report/record"
)

// The PCI ids of the GPUs' vendors.
const (
	AMD    = 0x1002
	NVIDIA = 0x10de
	Intel  = 0x8086
)

// Sysfs is where the kernel describes devices and modules. Tests change it.
var Sysfs = "/sys"

func read(path ...string) string {
	data, _ := os.ReadFile(filepath.Join(Sysfs, filepath.Join(path...)))
	return strings.TrimSpace(string(data))
}

// ModuleVersion returns the version of a loaded kernel module, or "".
func ModuleVersion(name string) string { return read("module", name, "version") }

// A Slot is a PCI address in lower case, such as "0000:3b:00.0".
type Slot string

// SlotAt formats the parts of a PCI address as a Slot.
func SlotAt(domain, bus, device, function uint32) Slot {
	return Slot(fmt.Sprintf("%04x:%02x:%02x.%x", domain, bus, device, function))
}

// Read returns one of the kernel's facts about the slot, or "".
func (s Slot) Read(file string) string { return read("bus/pci/devices", string(s), file) }

// ID returns the vendor and model in the slot, such as "1002:740f", or "".
func (s Slot) ID() string {
	vendor, model := s.Read("vendor"), s.Read("device")
	if vendor == "" || model == "" {
		return ""
	}
	return strings.TrimPrefix(vendor, "0x") + ":" + strings.TrimPrefix(model, "0x")
}

// Describe adds to a device's details its "bus" and, where the kernel knows them, its "link" and the CPUs near it.
func (s Slot) Describe(details map[string]string) {
	details["bus"] = string(s)
	if node := s.Read("numa_node"); node != "" && node != "-1" {
		details[record.NearCPUs] = s.Read("local_cpulist")
	}
	// An integrated GPU has no link, and shows a width of 0.
	if speed, width := s.Read("current_link_speed"), s.Read("current_link_width"); speed != "" && width != "" && width != "0" {
		details["link"] = speed + " x" + width
	}
}
