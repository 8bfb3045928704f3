//go:build linux && cgo

package levelzero

/*
#include "state.h"

static ab_status list_extensions(ze_driver_handle_t driver, uint32_t *count, ze_driver_extension_properties_t *list) {
	return abze.zeDriverGetExtensionProperties(driver, count, list);
}
static ab_status read_compute(ze_device_handle_t device, ze_device_compute_properties_t *out) { return abze.zeDeviceGetComputeProperties(device, out); }
static bool can_access(ze_device_handle_t device, ze_device_handle_t other) {
	ze_bool_t can = 0;
	return abze.zeDeviceCanAccessPeer(device, other, &can) == 0 && can;
}
*/
import "C"

import (
	"slices"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/report/record"
)

// describeLimits adds what only a reader of the result file needs.
func describeLimits(a *C.abze_adapter, all []C.abze_adapter, device *record.Device) {
	device.Limits = map[string]uint64{
		"maxMemAllocSize":                     uint64(a.properties.maxMemAllocSize),
		"totalSize":                           uint64(a.total_memory),
		"subdevices":                          uint64(a.tiles),
		"module flags":                        uint64(a.modules.flags),
		"spirvVersionSupported":               uint64(a.modules.spirvVersionSupported),
		"hostAllocCapabilities":               uint64(a.access.hostAllocCapabilities),
		"deviceAllocCapabilities":             uint64(a.access.deviceAllocCapabilities),
		"sharedSingleDeviceAllocCapabilities": uint64(a.access.sharedSingleDeviceAllocCapabilities),
		driver.PeerLimit:                      0,
	}
	compute := C.ze_device_compute_properties_t{stype: C.ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES}
	if C.read_compute(a.handle, &compute) == 0 {
		device.Limits["maxTotalGroupSize"] = uint64(compute.maxTotalGroupSize)
		device.Limits["maxGroupCountX"] = uint64(compute.maxGroupCountX)
		device.Limits["maxSharedLocalMemory"] = uint64(compute.maxSharedLocalMemory)
	}
	for _, other := range all {
		if other.driver == a.driver && other.handle != a.handle && C.can_access(a.handle, other.handle) {
			device.Limits[driver.PeerLimit]++
		}
	}
	var count C.uint32_t
	C.list_extensions(a.driver, &count, nil)
	list := make([]C.ze_driver_extension_properties_t, count+1)
	if count > 0 && C.list_extensions(a.driver, &count, &list[0]) == 0 {
		for _, extension := range list[:count] {
			device.Extensions = append(device.Extensions, C.GoString(&extension.name[0]))
		}
	}
	slices.Sort(device.Extensions)
}
