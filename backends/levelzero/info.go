//go:build linux && cgo

package levelzero

// #include "state.h"
import "C"

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/internal/accuracy"
	"github.com/accelbench/accelbench/backends/internal/facts"
	"github.com/accelbench/accelbench/backends/internal/neo"
	"github.com/accelbench/accelbench/backends/machine"
	"github.com/accelbench/accelbench/kernels"
	"github.com/accelbench/accelbench/report/record"
)

var kinds = map[string]C.abze_kind{"device": C.ABZE_DEVICE, "host": C.ABZE_HOST, "shared": C.ABZE_SHARED}

var cacheVariables = []string{"NEO_CACHE_DIR", "cl_cache_dir"}

func describe(a *C.abze_adapter) driver.Info {
	info := driver.Info{
		Device:   identify(a),
		Memories: memories(a),
		// Two of the three kinds of memory are allocated on the host.
		FreeMemory:     min(uint64(cmp.Or(a.total_memory, a.properties.maxMemAllocSize)), machine.FreeMemory()),
		ComputeUnits:   int(a.properties.numSlices * a.properties.numSubslicesPerSlice * a.properties.numEUsPerSubslice),
		Accuracy:       accuracy.OpenCLFull,
		CacheVariables: cacheVariables,
	}
	if a.modules.spirvVersionSupported != 0 {
		info.SPIRV = kernels.OpenCLSPIRV
		info.Features = features(a.modules.flags&C.ZE_DEVICE_MODULE_FLAG_FP64 != 0, a.modules.flags&C.ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS != 0)
	}
	if isSimulated(a) {
		neo.DescribeSimulator(&info)
	}
	return info
}

func isSimulated(a *C.abze_adapter) bool {
	return a.properties.vendorId == facts.Intel && neo.Simulating()
}

func features(float64s, atomics64 bool) []kernels.Feature {
	list := []kernels.Feature{kernels.Atomics32, kernels.Constants, kernels.SmallIntegers, kernels.SubGroups}
	if float64s {
		list = append(list, kernels.Float64, kernels.Float64Math)
	}
	if atomics64 {
		list = append(list, kernels.Atomics64)
	}
	return list
}

func identify(a *C.abze_adapter) record.Device {
	p, packed := &a.properties, a.packed_version
	device := record.Device{
		Backend: name,
		Name:    C.GoString(&p.name[0]),
		Type:    "accelerator",
		ID:      fmt.Sprintf("%04x:%04x", p.vendorId, p.deviceId),
		Driver:  "Level Zero",
		Version: cmp.Or(C.GoString(&a.version[0]), fmt.Sprintf("%d.%d.%d", packed>>24, packed>>16&0xff, packed&0xffff)),
		Details: map[string]string{
			"runtime": fmt.Sprintf("Level Zero %d.%d", a.api>>16, a.api&0xffff),
			"clocks":  fmt.Sprintf("core %d MHz", p.coreClockRate),
		},
	}
	if p.vendorId == facts.Intel {
		device.Driver = "Intel Level Zero"
	}
	if a.memory_clock != 0 {
		device.Details["clocks"] += fmt.Sprintf(", memory %d MHz", a.memory_clock)
	}
	switch p._type {
	case C.ZE_DEVICE_TYPE_GPU:
		device.Type = "gpu"
	case C.ZE_DEVICE_TYPE_CPU:
		device.Type, device.ID, device.Software = "cpu", machine.CPUModel(), true
	}
	if a.has_pci {
		facts.SlotAt(uint32(a.pci.domain), uint32(a.pci.bus), uint32(a.pci.device), uint32(a.pci.function)).Describe(device.Details)
	}
	return device
}

var throttleReasons = map[uint64]string{
	C.ZES_FREQ_THROTTLE_REASON_FLAG_AVE_PWR_CAP:   "average power",
	C.ZES_FREQ_THROTTLE_REASON_FLAG_BURST_PWR_CAP: "burst power",
	C.ZES_FREQ_THROTTLE_REASON_FLAG_CURRENT_LIMIT: "current",
	C.ZES_FREQ_THROTTLE_REASON_FLAG_THERMAL_LIMIT: "temperature",
	C.ZES_FREQ_THROTTLE_REASON_FLAG_PSU_ALERT:     "power supply",
	C.ZES_FREQ_THROTTLE_REASON_FLAG_SW_RANGE:      "software clock range",
	C.ZES_FREQ_THROTTLE_REASON_FLAG_HW_RANGE:      "hardware clock range",
}

func addHealth(info *driver.Info, health C.abze_health) {
	if health.has_memory {
		info.FreeMemory = min(info.FreeMemory, uint64(health.free_memory))
	}
	if health.has_throttle {
		info.Details["throttle"] = cmp.Or(strings.Join(facts.Throttle(uint64(health.throttle), throttleReasons), ", "), "none")
	}
}

func memories(a *C.abze_adapter) []driver.MemoryInfo {
	kind := func(name string, has ...driver.Capability) driver.MemoryInfo {
		return driver.MemoryInfo{
			Name: name, Has: append(has, driver.Addressed, driver.Queryable), MinAlign: 1, MaxSize: uint64(a.properties.maxMemAllocSize),
			Granule: neo.Granule(name == "shared" && a.properties.flags&C.ZE_DEVICE_PROPERTY_FLAG_INTEGRATED == 0),
		}
	}
	all := []driver.MemoryInfo{kind("device", driver.Identified)}
	switch device := &all[0]; {
	case bool(a.has_ipc) && a.neighbor != nil:
		device.Has = append(device.Has, driver.Exportable, driver.NeighborOpens)
	case bool(a.has_ipc):
		device.Has = append(device.Has, driver.Exportable)
	case a.tiles > 1:
		why := fmt.Sprintf("one IPC handle does not cover a buffer that is split over %d tiles; set ZE_FLAT_DEVICE_HIERARCHY=FLAT, or ZE_AFFINITY_MASK to one tile", a.tiles)
		device.WhyNot = map[driver.Capability]string{driver.Exportable: why}
	}
	addVisible := func(m driver.MemoryInfo, access C.uint32_t) {
		// Concurrent access without the atomic bit promises nothing about a word that both host and device use.
		if access&C.ZE_MEMORY_ACCESS_CAP_FLAG_CONCURRENT_ATOMIC != 0 {
			m.Has = append(m.Has, driver.Coherent, driver.SharedAtomics)
		} else {
			why := fmt.Sprintf("the device reports no concurrent atomic access to %s memory", m.Name)
			m.WhyNot = map[driver.Capability]string{driver.Coherent: why, driver.SharedAtomics: why}
		}
		if access&C.ZE_MEMORY_ACCESS_CAP_FLAG_RW != 0 {
			all = append(all, m)
		}
	}
	host := kind("host", driver.HostVisible)
	if a.zexDriverImportExternalPointer != nil && a.zexDriverReleaseImportedPointer != nil {
		host.Has = append(host.Has, driver.Pinnable)
	}
	addVisible(host, a.access.hostAllocCapabilities)
	addVisible(kind("shared", driver.HostVisible), a.access.sharedSingleDeviceAllocCapabilities)
	return all
}
