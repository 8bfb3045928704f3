//go:build linux && cgo

package opencl

// #include "opencl.h"
import "C"

import "slices"

// describeLimits adds what only a reader of the result file needs.
func (d *description) describeLimits() {
	queries := map[string]C.uint32_t{
		"CL_DEVICE_MAX_COMPUTE_UNITS":          C.CL_DEVICE_MAX_COMPUTE_UNITS,
		"CL_DEVICE_MAX_WORK_GROUP_SIZE":        C.CL_DEVICE_MAX_WORK_GROUP_SIZE,
		"CL_DEVICE_MAX_NUM_SUB_GROUPS":         C.CL_DEVICE_MAX_NUM_SUB_GROUPS,
		"CL_DEVICE_LOCAL_MEM_SIZE":             C.CL_DEVICE_LOCAL_MEM_SIZE,
		"CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE":   C.CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE,
		"CL_DEVICE_MAX_PARAMETER_SIZE":         C.CL_DEVICE_MAX_PARAMETER_SIZE,
		"CL_DEVICE_MEM_BASE_ADDR_ALIGN":        C.CL_DEVICE_MEM_BASE_ADDR_ALIGN,
		"CL_DEVICE_SINGLE_FP_CONFIG":           C.CL_DEVICE_SINGLE_FP_CONFIG,
		"CL_DEVICE_DOUBLE_FP_CONFIG":           C.CL_DEVICE_DOUBLE_FP_CONFIG,
		"CL_DEVICE_SVM_CAPABILITIES":           C.CL_DEVICE_SVM_CAPABILITIES,
		"CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES": C.CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES,
	}
	// A software device derives these from what the machine has free.
	if !d.Software {
		queries["CL_DEVICE_GLOBAL_MEM_SIZE"], queries["CL_DEVICE_MAX_MEM_ALLOC_SIZE"] = C.CL_DEVICE_GLOBAL_MEM_SIZE, C.CL_DEVICE_MAX_MEM_ALLOC_SIZE
	}
	d.Limits, d.Extensions = map[string]uint64{}, slices.Sorted(slices.Values(d.extensions))
	for name, what := range queries {
		if query := d.deviceInfo(what); len(list[byte](query)) > 0 {
			d.Limits[name] = query.number()
		}
	}
}
