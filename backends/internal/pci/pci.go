// Package pci describes a card's place on the bus, for APIs that give only its address.
package pci

import (
	"fmt"
	"io/fs"
	"os"
	"strings"
)

// Describe adds to a device's details its "bus" and, where the kernel knows it, its "link".
func Describe(details map[string]string, domain, bus, device, function uint32) {
	describe(os.DirFS("/sys/bus/pci/devices"), details, fmt.Sprintf("%04x:%02x:%02x.%x", domain, bus, device, function))
}

func describe(slots fs.FS, details map[string]string, address string) {
	read := func(name string) string {
		text, _ := fs.ReadFile(slots, address+"/"+name)
		return strings.TrimSpace(string(text))
	}
	details["bus"] = address
	// An integrated GPU has no link, and shows a width of 0.
	if speed, width := read("current_link_speed"), read("current_link_width"); speed != "" && width != "" && width != "0" {
		details["link"] = speed + " x" + width
	}
}
