// What HIP and its code object manager have beyond the calls that CUDA shares.
#ifndef AB_HIP_API_H
#define AB_HIP_API_H

#include "../internal/gpu/declare.h"

typedef struct {
	unsigned type; // its numbering changed in ROCm 6
	int device;
	void *on_device, *on_host;
	int managed;
	unsigned flags;
} ab_pointer_layout;
// The device's properties moved in ROCm 6. This has room for any release's, and we only search it for text.
typedef struct { uint64_t words[1024]; } ab_properties_room;

AB_TYPE(ab_pointer_facts, ab_pointer_layout, none, hipPointerAttribute_t)
AB_TYPE(ab_properties, ab_properties_room, none, hipDeviceProp_t)

#define AB_HIP_CALLS(X)                                                                  \
	X(hipGetDevice, (int *out), (out))                                                   \
	X(hipSetDevice, (int device), (device))                                              \
	X(hipDeviceEnablePeerAccess, (int other, unsigned flags), (other, flags))            \
	X(hipPointerGetAttributes, (ab_pointer_facts *out, const void *p), (out, p))

// ROCm 6 and later have this under a name that ends in R0600 too.
#define AB_HIP_PROPERTIES_CALL(X) X(hipGetDeviceProperties, (ab_properties *out, int device), (out, device))

#define AB_HIP_ERROR_NAME(X) X(hipGetErrorName)

#define AB_COMGR_CALLS(X)                                                                \
	X(amd_comgr_get_isa_count, (size_t *out), (out))                                     \
	X(amd_comgr_get_isa_name, (size_t index, const char **out), (index, out))

// The attributes that a result file records.
#define AB_HIP_LIMITS(X) \
	X(hipDeviceAttributeConcurrentKernels, 8) \
	X(hipDeviceAttributeConcurrentManagedAccess, 9) \
	X(hipDeviceAttributeCooperativeLaunch, 10) \
	X(hipDeviceAttributeHostNativeAtomicSupported, 15) \
	X(hipDeviceAttributeL2CacheSize, 19) \
	X(hipDeviceAttributeMaxGridDimX, 29) \
	X(hipDeviceAttributeMaxThreadsPerBlock, 56) \
	X(hipDeviceAttributeMaxThreadsPerMultiProcessor, 57) \
	X(hipDeviceAttributeMultiprocessorCount, 63) \
	X(hipDeviceAttributePageableMemoryAccess, 65) \
	X(hipDeviceAttributeMaxRegistersPerBlock, 71) \
	X(hipDeviceAttributeMaxSharedMemoryPerBlock, 74) \
	X(hipDeviceAttributeWarpSize, 87) \
	X(hipDeviceAttributeMemoryPoolsSupported, 88)

#define AB_HIP_CONSTANTS(X)                           \
	X(hipErrorInvalidValue, 1)                        \
	X(hipDeviceAttributeCanMapHostMemory, 3)          \
	X(hipDeviceAttributeConcurrentManagedAccess, 9)   \
	X(hipDeviceAttributeHostNativeAtomicSupported, 15) \
	X(hipDeviceAttributeIntegrated, 16)               \
	X(hipDeviceAttributeMemoryPoolsSupported, 88)     \
	X(hipDeviceAttributeManagedMemory, 24)            \
	X(hipDeviceAttributeMultiprocessorCount, 63)      \
	X(hipHostMallocMapped, 2)                         \
	X(hipHostMallocCoherent, 0x40000000)              \
	X(HIP_LAUNCH_PARAM_END, 3)
#define AB_HIP_6_CONSTANTS(X) X(hipDeviceAttributeVirtualMemoryManagementSupported, 89)
enum { AB_HIP_CONSTANTS(AB_OWN_CONSTANT) AB_HIP_6_CONSTANTS(AB_OWN_CONSTANT) };

// hipIpcMemLazyEnablePeerAccess, which is the only flag that opening a handle accepts.
#define AB_HIP_OPEN_FLAG(major) ((major) >= 6 ? 1 : 0)

#endif
