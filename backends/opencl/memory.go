//go:build linux && cgo

package opencl

/*
#include <stdlib.h>
#include "opencl.h"
*/
import "C"

import (
	"slices"
	"strings"
	"unsafe"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/internal/neo"
)

const usmExtension = "cl_intel_unified_shared_memory"

func (d *description) describeMemories() {
	// SVM and USM align to the largest data type, long16, or int16 in an embedded profile without long.
	largestType := uint64(128)
	if d.deviceInfo(C.CL_DEVICE_PROFILE).text() == embeddedProfile && !d.has("cles_khr_int64") {
		largestType = 64
	}
	d.kinds = map[string]C.ab_cl_kind{}
	add := func(name string, kind C.ab_cl_kind, minAlign, maxAlign uint64, has ...driver.Capability) {
		info := driver.MemoryInfo{
			Name: name, Has: has, MinAlign: minAlign, MaxAlign: maxAlign, MaxSize: d.deviceInfo(C.CL_DEVICE_MAX_MEM_ALLOC_SIZE).number(),
			// NVIDIA's driver, for one, allocates a buffer when a command first uses it.
			Granule: d.granule(kind), Lazy: kind == C.AB_CL_PLAIN,
			WhyNot: map[driver.Capability]string{
				driver.Exportable: "OpenCL has no IPC handles",
				driver.Pinnable:   "OpenCL has no call that pins host memory",
			},
		}
		// On a CPU, the device scope includes the host's threads.
		if slices.Contains(has, driver.Coherent) && d.scope != allDevices && (d.scope == "" || !d.Software) {
			const why = "the driver compiles no atomics whose scope includes the host"
			info.Has = slices.DeleteFunc(has, func(c driver.Capability) bool { return c == driver.Coherent || c == driver.SharedAtomics })
			info.WhyNot[driver.Coherent], info.WhyNot[driver.SharedAtomics] = why, why
		}
		d.Memories, d.kinds[name] = append(d.Memories, info), kind
	}

	var svm uint64
	if loader.svm && d.version >= "2" {
		svm = d.deviceInfo(C.CL_DEVICE_SVM_CAPABILITIES).number()
	}
	if svm&C.CL_DEVICE_SVM_COARSE_GRAIN_BUFFER != 0 {
		add("svm_coarse", C.AB_CL_SVM_COARSE, largestType, largestType, driver.Addressed)
	}
	if svm&C.CL_DEVICE_SVM_FINE_GRAIN_BUFFER != 0 {
		add("svm_fine", C.AB_CL_SVM_FINE, largestType, largestType, driver.Addressed, driver.HostVisible)
		if svm&C.CL_DEVICE_SVM_ATOMICS != 0 {
			add("svm_atomics", C.AB_CL_SVM_ATOMICS, largestType, largestType, driver.Addressed, driver.HostVisible, driver.Coherent, driver.SharedAtomics)
		}
	}

	// USM sets no MaxAlign: a driver may honour or refuse more than the largest type, and both are worth knowing.
	addUSM := func(name string, kind C.ab_cl_kind, capabilities C.uint32_t) {
		access, has := d.deviceInfo(capabilities).number(), []driver.Capability{driver.Addressed, driver.Queryable}
		if kind != C.AB_CL_USM_DEVICE {
			has = append(has, driver.HostVisible)
			if access&C.CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ATOMIC_ACCESS_INTEL != 0 {
				has = append(has, driver.Coherent, driver.SharedAtomics)
			}
		}
		if access&C.CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL != 0 {
			add(name, kind, largestType, 0, has...)
		}
	}
	if d.has(usmExtension) && d.bindExtension(unsafe.Pointer(&d.usm), C.ab_cl_usm_symbols()) {
		addUSM("usm_host", C.AB_CL_USM_HOST, C.CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL)
		addUSM("usm_device", C.AB_CL_USM_DEVICE, C.CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL)
		addUSM("usm_shared", C.AB_CL_USM_SHARED, C.CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL)
	}

	baseAlign := max(d.deviceInfo(C.CL_DEVICE_MEM_BASE_ADDR_ALIGN).number()/8, 1)
	add("buffer", C.AB_CL_PLAIN, baseAlign, baseAlign)
	// Programs for GPUs use buffers most, and ROCm takes its fast path from pinned memory only to one.
	if last := len(d.Memories) - 1; !d.Software {
		d.Memories = slices.Concat(d.Memories[last:], d.Memories[:last])
	}
}

// granule returns the least memory that a buffer takes, where that is known.
func (d *description) granule(kind C.ab_cl_kind) uint64 {
	if !d.isIntelGPU() {
		return 0
	}
	migrates := kind == C.AB_CL_SVM_COARSE || kind == C.AB_CL_USM_SHARED
	return neo.Granule(migrates && d.deviceInfo(C.CL_DEVICE_HOST_UNIFIED_MEMORY).number() == 0)
}

// bindExtension fills a table with the platform's functions, and reports whether it has them all.
func (d *description) bindExtension(table unsafe.Pointer, names *C.char) bool {
	symbols := strings.Fields(C.GoString(names))
	slots := unsafe.Slice((*unsafe.Pointer)(table), len(symbols))
	for i, symbol := range symbols {
		slots[i] = C.clGetExtensionFunctionAddressForPlatform(d.platform, cString(symbol))
	}
	return !slices.Contains(slots, nil)
}

// cString returns text as a C string in Go's memory, which C may use during one call.
func cString(text string) *C.char { return (*C.char)(unsafe.Pointer(&append([]byte(text), 0)[0])) }

func (d *device) Memory(name string) (*driver.Memory, error) {
	at := slices.IndexFunc(d.about.Memories, func(m driver.MemoryInfo) bool { return m.Name == name })
	if at < 0 {
		return nil, driver.NoSuchMemory(name)
	}
	info, m := d.about.Memories[at], d.memories[name]
	if m == nil {
		m = (*C.ab_cl_memory)(C.calloc(1, C.sizeof_ab_cl_memory))
		*m = C.ab_cl_memory{
			kind: d.about.kinds[name], device: d.about.device, context: d.context, queue: d.queue,
			max_size: C.uint64_t(info.MaxSize), max_align: C.uint64_t(info.MaxAlign), usm: d.about.usm,
		}
		C.ab_cl_fill_ops(m)
		d.memories[name] = m
	}
	return &driver.Memory{MemoryInfo: info, Ops: unsafe.Pointer(&m.ops), Explain: explain}, nil
}
