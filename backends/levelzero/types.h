// The part of Level Zero's ABI that this backend uses. A field named unused stands
// for a run of the API's. A test checks all the rest against Intel's headers.
#ifndef AB_LEVELZERO_TYPES_H
#define AB_LEVELZERO_TYPES_H

#include <stddef.h>
#include <stdint.h>

typedef uint32_t ze_result_t, ze_api_version_t;
typedef uint8_t ze_bool_t;
typedef void *ze_driver_handle_t, *ze_device_handle_t, *ze_context_handle_t, *ze_command_queue_handle_t,
    *ze_command_list_handle_t, *ze_fence_handle_t, *ze_event_pool_handle_t, *ze_event_handle_t,
    *ze_module_handle_t, *ze_module_build_log_handle_t, *ze_kernel_handle_t, *zes_driver_handle_t,
    *zes_device_handle_t, *zes_mem_handle_t, *zes_freq_handle_t;

#define AB_ZE_RESULTS(X) \
	X(ZE_RESULT_NOT_READY, 1) \
	X(ZE_RESULT_ERROR_DEVICE_LOST, 0x70000001) \
	X(ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY, 0x70000002) \
	X(ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY, 0x70000003) \
	X(ZE_RESULT_ERROR_MODULE_BUILD_FAILURE, 0x70000004) \
	X(ZE_RESULT_ERROR_MODULE_LINK_FAILURE, 0x70000005) \
	X(ZE_RESULT_ERROR_DEVICE_REQUIRES_RESET, 0x70000006) \
	X(ZE_RESULT_ERROR_DEVICE_IN_LOW_POWER_STATE, 0x70000007) \
	X(ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS, 0x70010000) \
	X(ZE_RESULT_ERROR_NOT_AVAILABLE, 0x70010001) \
	X(ZE_RESULT_ERROR_DEPENDENCY_UNAVAILABLE, 0x70020000) \
	X(ZE_RESULT_ERROR_UNINITIALIZED, 0x78000001) \
	X(ZE_RESULT_ERROR_UNSUPPORTED_VERSION, 0x78000002) \
	X(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, 0x78000003) \
	X(ZE_RESULT_ERROR_INVALID_ARGUMENT, 0x78000004) \
	X(ZE_RESULT_ERROR_INVALID_NULL_HANDLE, 0x78000005) \
	X(ZE_RESULT_ERROR_HANDLE_OBJECT_IN_USE, 0x78000006) \
	X(ZE_RESULT_ERROR_INVALID_NULL_POINTER, 0x78000007) \
	X(ZE_RESULT_ERROR_INVALID_SIZE, 0x78000008) \
	X(ZE_RESULT_ERROR_UNSUPPORTED_SIZE, 0x78000009) \
	X(ZE_RESULT_ERROR_UNSUPPORTED_ALIGNMENT, 0x7800000a) \
	X(ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT, 0x7800000b) \
	X(ZE_RESULT_ERROR_INVALID_ENUMERATION, 0x7800000c) \
	X(ZE_RESULT_ERROR_UNSUPPORTED_ENUMERATION, 0x7800000d) \
	X(ZE_RESULT_ERROR_INVALID_KERNEL_NAME, 0x78000011) \
	X(ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION, 0x78000013) \
	X(ZE_RESULT_ERROR_INVALID_GLOBAL_WIDTH_DIMENSION, 0x78000014) \
	X(ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX, 0x78000015) \
	X(ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE, 0x78000016) \
	X(ZE_RESULT_ERROR_INVALID_MODULE_UNLINKED, 0x78000018) \
	X(ZE_RESULT_ERROR_INVALID_COMMAND_LIST_TYPE, 0x78000019) \
	X(ZE_RESULT_ERROR_OVERLAPPING_REGIONS, 0x7800001a) \
	X(ZE_RESULT_ERROR_UNKNOWN, 0x7ffffffe)
#define AB_ENUMERATOR(name, value) name = value,
enum { AB_ZE_RESULTS(AB_ENUMERATOR) };

enum {
	ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES = 0x1,
	ZE_STRUCTURE_TYPE_DRIVER_IPC_PROPERTIES = 0x2,
	ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES = 0x3,
	ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES = 0x4,
	ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES = 0x5,
	ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES = 0x6,
	ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES = 0x7,
	ZE_STRUCTURE_TYPE_DEVICE_MEMORY_ACCESS_PROPERTIES = 0x8,
	ZE_STRUCTURE_TYPE_CONTEXT_DESC = 0xd,
	ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC = 0xe,
	ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC = 0xf,
	ZE_STRUCTURE_TYPE_EVENT_POOL_DESC = 0x10,
	ZE_STRUCTURE_TYPE_EVENT_DESC = 0x11,
	ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC = 0x15,
	ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC = 0x16,
	ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES = 0x17,
	ZE_STRUCTURE_TYPE_MODULE_DESC = 0x1b,
	ZE_STRUCTURE_TYPE_KERNEL_DESC = 0x1d,
	ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES = 0x1e,
	ZE_STRUCTURE_TYPE_PCI_EXT_PROPERTIES = 0x10008,
	ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2 = 0x20006,
	ZES_STRUCTURE_TYPE_PCI_PROPERTIES = 0x2,
	ZES_STRUCTURE_TYPE_FREQ_STATE = 0x1b,
	ZES_STRUCTURE_TYPE_MEM_STATE = 0x1e,
};

enum {
	ZE_INIT_FLAG_GPU_ONLY = 1,
	ZE_DEVICE_TYPE_GPU = 1,
	ZE_DEVICE_TYPE_CPU = 2,
	ZE_DEVICE_PROPERTY_FLAG_INTEGRATED = 1,
	ZE_IPC_PROPERTY_FLAG_MEMORY = 1,
	ZE_DEVICE_MODULE_FLAG_FP64 = 2,
	ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS = 4,
	ZE_MEMORY_ACCESS_CAP_FLAG_RW = 1,
	ZE_MEMORY_ACCESS_CAP_FLAG_CONCURRENT_ATOMIC = 8,
	ZE_MEMORY_TYPE_UNKNOWN = 0,
	ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE = 1,
	ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY = 2,
	ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS = 2,
	ZE_EVENT_POOL_FLAG_HOST_VISIBLE = 1,
	ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP = 4,
	ZE_EVENT_SCOPE_FLAG_HOST = 4,
	ZE_MODULE_FORMAT_IL_SPIRV = 0,
	ZES_FREQ_THROTTLE_REASON_FLAG_AVE_PWR_CAP = 1,
	ZES_FREQ_THROTTLE_REASON_FLAG_BURST_PWR_CAP = 2,
	ZES_FREQ_THROTTLE_REASON_FLAG_CURRENT_LIMIT = 4,
	ZES_FREQ_THROTTLE_REASON_FLAG_THERMAL_LIMIT = 8,
	ZES_FREQ_THROTTLE_REASON_FLAG_PSU_ALERT = 16,
	ZES_FREQ_THROTTLE_REASON_FLAG_SW_RANGE = 32,
	ZES_FREQ_THROTTLE_REASON_FLAG_HW_RANGE = 64,
};

// The start of every structure that can be chained.
#define AB_CHAINED  \
	uint32_t stype; \
	void *pNext

// What a driver tells of itself and its devices.

typedef struct { AB_CHAINED; uint8_t uuid[16]; uint32_t driverVersion; } ze_driver_properties_t;
typedef struct { AB_CHAINED; uint32_t flags; } ze_driver_ipc_properties_t;
typedef struct {
	AB_CHAINED;
	uint32_t type, vendorId, deviceId, flags, subdeviceId, coreClockRate;
	uint64_t maxMemAllocSize, unused0[2];
	uint32_t numEUsPerSubslice, numSubslicesPerSlice, numSlices;
	uint64_t timerResolution;
	uint32_t timestampValidBits, kernelTimestampValidBits;
	uint8_t unused1[16];
	char name[256];
} ze_device_properties_t;
typedef struct { char name[256]; uint32_t version; } ze_driver_extension_properties_t;
typedef struct { AB_CHAINED; uint32_t maxTotalGroupSize, unused0[3], maxGroupCountX, unused1[2], maxSharedLocalMemory, unused2[9]; } ze_device_compute_properties_t;
typedef struct { AB_CHAINED; uint32_t spirvVersionSupported, flags, unused[9]; } ze_device_module_properties_t;
typedef struct { AB_CHAINED; uint32_t flags; uint64_t unused[2]; } ze_command_queue_group_properties_t;
typedef struct { AB_CHAINED; uint32_t flags, maxClockRate, maxBusWidth; uint64_t totalSize; char name[256]; } ze_device_memory_properties_t;
typedef struct {
	AB_CHAINED;
	uint32_t hostAllocCapabilities, deviceAllocCapabilities, sharedSingleDeviceAllocCapabilities, unused[2];
} ze_device_memory_access_properties_t;
typedef struct { uint32_t domain, bus, device, function; } ze_pci_address_ext_t, zes_pci_address_t;
typedef struct { AB_CHAINED; ze_pci_address_ext_t address; uint64_t unused[2]; } ze_pci_ext_properties_t;

// What its management interface, Sysman, adds.

typedef struct { AB_CHAINED; zes_pci_address_t address; uint64_t unused[3]; } zes_pci_properties_t;
typedef struct { AB_CHAINED; uint32_t health; uint64_t free, size; } zes_mem_state_t;
typedef struct { AB_CHAINED; double unused[5]; uint32_t throttleReasons; } zes_freq_state_t;

// The open device.

typedef struct { AB_CHAINED; uint32_t flags; } ze_context_desc_t;
typedef struct { AB_CHAINED; uint32_t ordinal, index, flags, mode, priority; } ze_command_queue_desc_t;
typedef struct { AB_CHAINED; uint32_t commandQueueGroupOrdinal, flags; } ze_command_list_desc_t;
typedef struct { AB_CHAINED; uint32_t flags, ordinal; } ze_device_mem_alloc_desc_t;
typedef struct { AB_CHAINED; uint32_t flags; } ze_host_mem_alloc_desc_t;
typedef struct { AB_CHAINED; uint32_t type; uint64_t id, pageSize; } ze_memory_allocation_properties_t;
typedef struct { char data[64]; } ze_ipc_mem_handle_t;
typedef struct { uint32_t numConstants; const uint32_t *pConstantIds; const void **pConstantValues; } ze_module_constants_t;
typedef struct {
	AB_CHAINED;
	uint32_t format;
	size_t inputSize;
	const uint8_t *pInputModule;
	const char *pBuildFlags;
	const ze_module_constants_t *pConstants;
} ze_module_desc_t;
typedef struct { AB_CHAINED; uint32_t flags; const char *pKernelName; } ze_kernel_desc_t;
typedef struct { uint32_t groupCountX, groupCountY, groupCountZ; } ze_group_count_t;
typedef struct { AB_CHAINED; uint32_t unused0[10], spillMemSize; uint8_t unused1[32]; } ze_kernel_properties_t;
typedef struct { AB_CHAINED; uint32_t flags, count; } ze_event_pool_desc_t;
typedef struct { AB_CHAINED; uint32_t index, signal, wait; } ze_event_desc_t;
typedef struct { uint64_t kernelStart, kernelEnd; } ze_kernel_timestamp_data_t;
typedef struct { ze_kernel_timestamp_data_t global, context; } ze_kernel_timestamp_result_t;

#endif
