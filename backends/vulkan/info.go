//go:build linux && cgo

package vulkan

// #include "state.h"
import "C"

import (
	"cmp"
	"fmt"
	"regexp"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/internal/facts"
	"github.com/accelbench/accelbench/backends/machine"
	"github.com/accelbench/accelbench/kernels"
	"github.com/accelbench/accelbench/report/record"
)

var kinds = map[string]C.abvk_kind{
	"device": C.ABVK_DEVICE, "coherent": C.ABVK_COHERENT, "exportable": C.ABVK_EXPORTABLE, "imported": C.ABVK_IMPORTED,
}

func describe(a *C.abvk_adapter) driver.Info {
	info := driver.Info{
		Device:   identify(a),
		Memories: memories(a),
		Features: []kernels.Feature{kernels.Atomics32, kernels.Constants},
		SPIRV:    kernels.VulkanSPIRV,
		// The size of a heap in host memory does not reflect a batch job's memory limit.
		FreeMemory:     min(uint64(a.free_local), uint64(a.free_coherent), machine.FreeMemory()),
		Accuracy:       promised,
		CacheVariables: cacheVariables,
	}
	if a.features.atomics64 {
		info.Features = append(info.Features, kernels.Atomics64)
	}
	if a.features.float64 {
		info.Features = append(info.Features, kernels.Float64)
	}
	if a.features.int8 && a.features.int16 && a.features.storage8 && a.features.storage16 {
		info.Features = append(info.Features, kernels.SmallIntegers)
	}
	if a.features.shuffles {
		info.Features = append(info.Features, kernels.SubGroups)
	}
	return info
}

func isSoftware(a *C.abvk_adapter) bool {
	return a.properties.deviceType == C.VK_PHYSICAL_DEVICE_TYPE_CPU
}

func identify(a *C.abvk_adapter) record.Device {
	p, about := &a.properties, text(a.driver.driverInfo)
	device := record.Device{
		Backend: "vulkan",
		Name:    text(p.deviceName),
		Type:    "gpu",
		ID:      fmt.Sprintf("%04x:%04x", p.vendorID, p.deviceID),
		Driver:  text(a.driver.driverName),
		Version: quotedVersion(about, uint32(p.driverVersion)),
		Details: map[string]string{"runtime": "Vulkan " + apiVersion(p.apiVersion)},
	}
	if about != "" && about != device.Version {
		device.Details["build"] = about
	}
	if p.deviceType == C.VK_PHYSICAL_DEVICE_TYPE_OTHER {
		device.Type = "accelerator"
	}
	if isSoftware(a) {
		device.Type, device.ID, device.Software = "cpu", machine.CPUModel(), true
	} else if a.has_pci {
		facts.SlotAt(uint32(a.pci.pciDomain), uint32(a.pci.pciBus), uint32(a.pci.pciDevice), uint32(a.pci.pciFunction)).Describe(device.Details)
	}
	return device
}

var dotted = regexp.MustCompile(`\d\w*(\.\w+)+(-\w+)?`)

// quotedVersion prefers the version in the driver's description, since vendors pack the number differently and some leave it at 1.
// A driver that gives no description is taken to pack it as Vulkan does.
func quotedVersion(about string, packed uint32) string {
	return cmp.Or(dotted.FindString(about), about, apiVersion(C.uint32_t(packed)))
}

func apiVersion(packed C.uint32_t) string {
	return fmt.Sprintf("%d.%d.%d", packed>>22&0x7f, packed>>12&0x3ff, packed&0xfff)
}

func text(field [256]C.char) string { return C.GoString(&field[0]) }

func memories(a *C.abvk_adapter) []driver.MemoryInfo {
	// Each buffer has an allocation of its own, which takes whole pages. Those of a card's memory are often 64 KiB.
	granule := uint64(64 << 10)
	if isSoftware(a) {
		granule = 0
	}
	kind := func(name string, align C.uint64_t, has ...driver.Capability) driver.MemoryInfo {
		return driver.MemoryInfo{
			Name: name, Has: has, MinAlign: uint64(align), MaxAlign: uint64(align), MaxSize: uint64(a.max_size), Granule: granule,
			// One allocation is kept for staging.
			MaxCount: int(a.properties.limits.maxMemoryAllocationCount) - 1,
		}
	}
	mapped := func(name string, align C.uint64_t, has ...driver.Capability) driver.MemoryInfo {
		m := kind(name, align, append(has, driver.HostVisible, driver.Addressed)...)
		if isSoftware(a) {
			// Its shaders are threads of this process, under the processor's own coherence.
			m.Has = append(m.Has, driver.Coherent, driver.SharedAtomics)
			// Not every processor has instructions for min and max, and a driver may do those under a lock of its own.
			m.SharedOps = []string{"add", "exchange", "cas", "and", "or", "xor"}
		} else {
			const why = "Vulkan orders a GPU's accesses with the host's only between dispatches"
			m.WhyNot = map[driver.Capability]string{driver.Coherent: why, driver.SharedAtomics: why}
		}
		return m
	}
	// An allocation's start meets every alignment that the implementation has, and this is the one that it states.
	align := a.properties.limits.minMemoryMapAlignment
	all := []driver.MemoryInfo{kind("device", align), mapped("coherent", align)}
	if a.export_features != 0 {
		// A descriptor keeps its memory alive. Vulkan does not promise that handles are stable or unique.
		all = append(all, kind("exportable", align, driver.Exportable, driver.OpenAfterFree))
	}
	if a.import_alignment != 0 {
		all = append(all, mapped("imported", a.import_alignment, driver.Pinnable))
	}
	return all
}
