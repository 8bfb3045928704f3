// Compiles only if api.h agrees with Khronos' headers.
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_USE_DEPRECATED_OPENCL_2_2_APIS
#include <CL/cl_ext.h>

#include "api.h"

#define SAME_FUNCTION(result, name, parameters, ...) _Static_assert(__builtin_types_compatible_p(__typeof__(&name), result(*) parameters), #name);
AB_CL_SETUP(SAME_FUNCTION)
AB_CL_SPIRV(SAME_FUNCTION)
AB_CL_BUFFER(SAME_FUNCTION)
AB_CL_SVM(SAME_FUNCTION)
AB_CL_USM(SAME_FUNCTION)
AB_CL_GRAPH(SAME_FUNCTION)
AB_CL_RECORDING(SAME_FUNCTION)

#define SAME_VALUE(name, value) _Static_assert((name) == (value), #name);
AB_CL_CONSTANTS(SAME_VALUE)
AB_CL_ERRORS(SAME_VALUE)

#define SAME_FIELD(ours, field, theirs, their_field) \
	_Static_assert(sizeof(ours) == sizeof(theirs) && offsetof(ours, field) == offsetof(theirs, their_field), #field)
SAME_FIELD(ab_cl_named, name, cl_name_version, name);
SAME_FIELD(ab_cl_pci, domain, cl_device_pci_bus_info_khr, pci_domain);
SAME_FIELD(ab_cl_pci, bus, cl_device_pci_bus_info_khr, pci_bus);
SAME_FIELD(ab_cl_pci, slot, cl_device_pci_bus_info_khr, pci_device);
SAME_FIELD(ab_cl_pci, function, cl_device_pci_bus_info_khr, pci_function);
SAME_FIELD(ab_cl_amd_topology, kind, cl_device_topology_amd, pcie.type);
SAME_FIELD(ab_cl_amd_topology, bus, cl_device_topology_amd, pcie.bus);
SAME_FIELD(ab_cl_amd_topology, slot, cl_device_topology_amd, pcie.device);
SAME_FIELD(ab_cl_amd_topology, function, cl_device_topology_amd, pcie.function);
