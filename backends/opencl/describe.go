//go:build linux && cgo

package opencl

// #include "opencl.h"
import "C"

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unsafe"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/internal/facts"
	"github.com/accelbench/accelbench/backends/internal/neo"
	"github.com/accelbench/accelbench/backends/machine"
	"github.com/accelbench/accelbench/kernels"
	"github.com/accelbench/accelbench/report/record"
)

type deviceID struct {
	platform C.ab_cl_platform
	device   C.ab_cl_device
}

func (id deviceID) deviceInfo(what C.uint32_t) infoQuery {
	return func(room C.size_t, value unsafe.Pointer, size *C.size_t) C.int32_t {
		return C.clGetDeviceInfo(id.device, what, room, value, size)
	}
}

func (id deviceID) platformInfo(what C.uint32_t) infoQuery {
	return func(room C.size_t, value unsafe.Pointer, size *C.size_t) C.int32_t {
		return C.clGetPlatformInfo(id.platform, what, room, value, size)
	}
}

func (id deviceID) kind() string {
	switch bits := id.deviceInfo(C.CL_DEVICE_TYPE).number(); {
	case bits&C.CL_DEVICE_TYPE_CPU != 0:
		return "cpu"
	case bits&C.CL_DEVICE_TYPE_GPU != 0:
		return "gpu"
	}
	return "accelerator"
}

// A description is a device's Info, together with the other facts that building and allocating need.
type description struct {
	deviceID
	driver.Info
	// version is the OpenCL version, such as "3.0". Versions can be compared as strings.
	version    string
	extensions []string
	// atomics is the -cl-std of programs with atomics, and scope their default memory scope.
	atomics, scope string
	// kinds gives the kind of each of Info.Memories by its name.
	kinds map[string]C.ab_cl_kind
	usm   C.ab_cl_usm_table
	// simulated is set for a device that executes nothing.
	simulated bool
}

func (d *description) has(extension string) bool { return slices.Contains(d.extensions, extension) }

func (id deviceID) describe() *description {
	d := &description{deviceID: id, extensions: strings.Fields(id.deviceInfo(C.CL_DEVICE_EXTENSIONS).text())}
	fmt.Sscanf(id.deviceInfo(C.CL_DEVICE_VERSION).text(), "OpenCL %s", &d.version)
	d.Device = record.Device{
		Backend: backendName, Name: id.deviceInfo(C.CL_DEVICE_NAME).text(), Type: id.kind(),
		Driver:  strings.Replace(id.platformInfo(C.CL_PLATFORM_NAME).text(), "Portable Computing Language", "PoCL", 1),
		Version: id.deviceInfo(C.CL_DRIVER_VERSION).text(),
		Details: map[string]string{"runtime": id.platformInfo(C.CL_PLATFORM_VERSION).text()},
	}
	profile := id.deviceInfo(C.CL_DEVICE_PROFILE).text()
	if profile == embeddedProfile {
		d.Details["profile"] = "embedded"
	}
	if d.Software = d.Type == "cpu"; d.Software {
		d.ID = machine.CPUModel()
	} else {
		d.describeHardware()
	}
	// OpenCL does not say how much memory is in use.
	d.FreeMemory = min(id.deviceInfo(C.CL_DEVICE_GLOBAL_MEM_SIZE).number(), machine.FreeMemory())
	d.ComputeUnits = int(id.deviceInfo(C.CL_DEVICE_MAX_COMPUTE_UNITS).number())
	d.describeAtomics()
	d.Accuracy, d.CacheVariables = accuracyOf(profile, d.atomics), cacheVariables
	d.describeFeatures()
	d.describeMemories()
	if d.simulated = d.isIntelGPU() && neo.Simulating(); d.simulated {
		neo.DescribeSimulator(&d.Info)
	}
	return d
}

func (id deviceID) isIntelGPU() bool {
	return id.kind() == "gpu" && id.deviceInfo(C.CL_DEVICE_VENDOR_ID).number() == facts.Intel
}

func (d *description) describeHardware() {
	d.Details["clocks"] = fmt.Sprintf("at most %d MHz", d.deviceInfo(C.CL_DEVICE_MAX_CLOCK_FREQUENCY).number())
	d.ID = fmt.Sprintf("%04x:unknown", d.deviceInfo(C.CL_DEVICE_VENDOR_ID).number())
	if slot := d.slot(); slot != "" {
		d.ID = cmp.Or(slot.ID(), d.ID)
		slot.Describe(d.Details)
	}
}

func (d *description) slot() facts.Slot {
	if d.has("cl_khr_pci_bus_info") {
		for _, at := range list[C.ab_cl_pci](d.deviceInfo(C.CL_DEVICE_PCI_BUS_INFO_KHR)) {
			return facts.SlotAt(uint32(at.domain), uint32(at.bus), uint32(at.slot), uint32(at.function))
		}
	}
	if d.has("cl_amd_device_attribute_query") {
		for _, at := range list[C.ab_cl_amd_topology](d.deviceInfo(C.CL_DEVICE_TOPOLOGY_AMD)) {
			if at.kind == C.CL_DEVICE_TOPOLOGY_TYPE_PCIE_AMD {
				return facts.SlotAt(0, uint32(at.bus), uint32(at.slot), uint32(at.function))
			}
		}
	}
	return ""
}

const allDevices = "all_devices"

// scopes come narrowest first. A compiler offers those with a feature only if it lists it.
var scopes = []struct {
	name    string
	bit     uint64
	feature string
}{
	{"work_group", C.CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP, ""},
	{"device", C.CL_DEVICE_ATOMIC_SCOPE_DEVICE, "__opencl_c_atomic_scope_device"},
	{allDevices, C.CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES, "__opencl_c_atomic_scope_all_devices"},
}

// describeAtomics chooses the widest scope that both the device and its compiler
// claim. A build never falls back to another, so Details always has the one in use.
func (d *description) describeAtomics() {
	advertised := ^uint64(0) // OpenCL C 2.0 has every order and scope
	compiles := func(string) bool { return true }
	switch {
	case d.version >= "3":
		d.atomics, advertised = "CL3.0", d.deviceInfo(C.CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES).number()
		features := list[C.ab_cl_named](d.deviceInfo(C.CL_DEVICE_OPENCL_C_FEATURES))
		compiles = func(feature string) bool {
			return slices.ContainsFunc(features, func(f C.ab_cl_named) bool { return C.GoString(&f.name[0]) == feature })
		}
	case strings.HasPrefix(d.deviceInfo(C.CL_DEVICE_OPENCL_C_VERSION).text(), "OpenCL C 2."):
		d.atomics = "CL2.0"
	default:
		return
	}
	for _, s := range scopes {
		if advertised&s.bit == 0 {
			continue
		}
		d.Scopes = append(d.Scopes, s.name)
		if advertised&C.CL_DEVICE_ATOMIC_ORDER_ACQ_REL != 0 && s.feature != "" && compiles(s.feature) {
			d.scope, d.Details["scope"] = s.name, s.name
		}
	}
}

func (d *description) describeFeatures() {
	if loader.spirv && d.version >= "2.1" && strings.Contains(d.deviceInfo(C.CL_DEVICE_IL_VERSION).text(), "SPIR-V") &&
		d.deviceInfo(C.CL_DEVICE_ADDRESS_BITS).number() == 64 {
		d.SPIRV = kernels.OpenCLSPIRV
	}
	offer := func(present bool, features ...kernels.Feature) {
		if present {
			d.Features = append(d.Features, features...)
		}
	}
	offer(true, kernels.SmallIntegers)
	offer(d.has("cl_intel_subgroups") || d.has("cl_khr_subgroups") && d.has("cl_khr_subgroup_shuffle") && d.atomics != "", kernels.SubGroups)
	offer(d.version >= "1.1", kernels.RelaxedCAS32)
	offer(d.has("cl_khr_int64_base_atomics") && (d.scope == "" || d.has("cl_khr_int64_extended_atomics")), kernels.RelaxedCAS64)
	offer(d.scope != "", kernels.Atomics32)
	offer(d.scope != "" && d.has("cl_khr_int64_base_atomics") && d.has("cl_khr_int64_extended_atomics"), kernels.Atomics64)
	offer(d.has("cl_khr_fp64"), kernels.Float64, kernels.Float64Math)
	offer(d.SPIRV != "" && d.version >= "2.2", kernels.Constants)
}
