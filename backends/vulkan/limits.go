//go:build linux && cgo

package vulkan

// #include "state.h"
import "C"

import (
	"slices"

	"github.com/accelbench/accelbench/report/record"
)

// describeLimits adds what only a reader of the result file needs.
func describeLimits(a *C.abvk_adapter, device *record.Device) {
	l := &a.properties.limits
	device.Limits = map[string]uint64{
		"maxComputeSharedMemorySize":     uint64(l.maxComputeSharedMemorySize),
		"maxComputeWorkGroupCount[0]":    uint64(l.maxComputeWorkGroupCount[0]),
		"maxComputeWorkGroupInvocations": uint64(l.maxComputeWorkGroupInvocations),
		"maxMemoryAllocationCount":       uint64(l.maxMemoryAllocationCount),
		"maxPushConstantsSize":           uint64(l.maxPushConstantsSize),
		"maxStorageBufferRange":          uint64(l.maxStorageBufferRange),
		"minMemoryMapAlignment":          uint64(l.minMemoryMapAlignment),
		"memoryTypeCount":                uint64(a.memory.memoryTypeCount),
		"subgroupSize":                   uint64(a.subgroup_size),
		"queueFlags":                     uint64(a.queue_flags),
		"timestampValidBits":             uint64(a.timestamp_bits),
	}
	// A software device derives this from the machine's memory.
	if !device.Software {
		device.Limits["maxMemoryAllocationSize"] = uint64(a.max_size)
	}
	var count C.uint32_t
	C.abvk_list_extensions(a.handle, &count, nil)
	list := make([]C.VkExtensionProperties, count+1)
	if C.abvk_list_extensions(a.handle, &count, &list[0]) == 0 {
		for _, extension := range list[:count] {
			device.Extensions = append(device.Extensions, text(extension.extensionName))
		}
	}
	slices.Sort(device.Extensions)
}
