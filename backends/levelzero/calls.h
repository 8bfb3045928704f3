// The functions that this backend calls, as X(result, name, parameters). It needs types.h or
// Intel's headers before it, and a test compiles it with the latter.
#ifndef AB_LEVELZERO_CALLS_H
#define AB_LEVELZERO_CALLS_H

#define AB_ZE(X, name, ...) X(ze_result_t, name, (__VA_ARGS__))
#define AB_EVENTS ze_event_handle_t, uint32_t, ze_event_handle_t *

// Every loader exports these.
#define AB_REQUIRED_CALLS(X) \
	AB_ZE(X, zeInit, uint32_t) \
	AB_ZE(X, zeDriverGet, uint32_t *, ze_driver_handle_t *) \
	AB_ZE(X, zeDriverGetApiVersion, ze_driver_handle_t, ze_api_version_t *) \
	AB_ZE(X, zeDriverGetProperties, ze_driver_handle_t, ze_driver_properties_t *) \
	AB_ZE(X, zeDriverGetIpcProperties, ze_driver_handle_t, ze_driver_ipc_properties_t *) \
	AB_ZE(X, zeDriverGetExtensionFunctionAddress, ze_driver_handle_t, const char *, void **) \
	AB_ZE(X, zeDriverGetExtensionProperties, ze_driver_handle_t, uint32_t *, ze_driver_extension_properties_t *) \
	AB_ZE(X, zeDeviceGet, ze_driver_handle_t, uint32_t *, ze_device_handle_t *) \
	AB_ZE(X, zeDeviceGetSubDevices, ze_device_handle_t, uint32_t *, ze_device_handle_t *) \
	AB_ZE(X, zeDeviceCanAccessPeer, ze_device_handle_t, ze_device_handle_t, ze_bool_t *) \
	AB_ZE(X, zeDeviceGetProperties, ze_device_handle_t, ze_device_properties_t *) \
	AB_ZE(X, zeDeviceGetComputeProperties, ze_device_handle_t, ze_device_compute_properties_t *) \
	AB_ZE(X, zeDeviceGetModuleProperties, ze_device_handle_t, ze_device_module_properties_t *) \
	AB_ZE(X, zeDeviceGetCommandQueueGroupProperties, ze_device_handle_t, uint32_t *, ze_command_queue_group_properties_t *) \
	AB_ZE(X, zeDeviceGetMemoryProperties, ze_device_handle_t, uint32_t *, ze_device_memory_properties_t *) \
	AB_ZE(X, zeDeviceGetMemoryAccessProperties, ze_device_handle_t, ze_device_memory_access_properties_t *) \
	AB_ZE(X, zeContextCreate, ze_driver_handle_t, const ze_context_desc_t *, ze_context_handle_t *) \
	AB_ZE(X, zeContextDestroy, ze_context_handle_t) \
	AB_ZE(X, zeCommandQueueCreate, ze_context_handle_t, ze_device_handle_t, const ze_command_queue_desc_t *, ze_command_queue_handle_t *) \
	AB_ZE(X, zeCommandQueueDestroy, ze_command_queue_handle_t) \
	AB_ZE(X, zeCommandQueueExecuteCommandLists, ze_command_queue_handle_t, uint32_t, ze_command_list_handle_t *, ze_fence_handle_t) \
	AB_ZE(X, zeCommandQueueSynchronize, ze_command_queue_handle_t, uint64_t) \
	AB_ZE(X, zeCommandListCreate, ze_context_handle_t, ze_device_handle_t, const ze_command_list_desc_t *, ze_command_list_handle_t *) \
	AB_ZE(X, zeCommandListCreateImmediate, ze_context_handle_t, ze_device_handle_t, const ze_command_queue_desc_t *, ze_command_list_handle_t *) \
	AB_ZE(X, zeCommandListDestroy, ze_command_list_handle_t) \
	AB_ZE(X, zeCommandListClose, ze_command_list_handle_t) \
	AB_ZE(X, zeCommandListReset, ze_command_list_handle_t) \
	AB_ZE(X, zeCommandListAppendBarrier, ze_command_list_handle_t, AB_EVENTS) \
	AB_ZE(X, zeCommandListAppendMemoryCopy, ze_command_list_handle_t, void *, const void *, size_t, AB_EVENTS) \
	AB_ZE(X, zeCommandListAppendMemoryFill, ze_command_list_handle_t, void *, const void *, size_t, size_t, AB_EVENTS) \
	AB_ZE(X, zeCommandListAppendLaunchKernel, ze_command_list_handle_t, ze_kernel_handle_t, const ze_group_count_t *, AB_EVENTS) \
	AB_ZE(X, zeEventPoolCreate, ze_context_handle_t, const ze_event_pool_desc_t *, uint32_t, ze_device_handle_t *, ze_event_pool_handle_t *) \
	AB_ZE(X, zeEventPoolDestroy, ze_event_pool_handle_t) \
	AB_ZE(X, zeEventCreate, ze_event_pool_handle_t, const ze_event_desc_t *, ze_event_handle_t *) \
	AB_ZE(X, zeEventDestroy, ze_event_handle_t) \
	AB_ZE(X, zeEventHostSynchronize, ze_event_handle_t, uint64_t) \
	AB_ZE(X, zeEventHostReset, ze_event_handle_t) \
	AB_ZE(X, zeEventQueryKernelTimestamp, ze_event_handle_t, ze_kernel_timestamp_result_t *) \
	AB_ZE(X, zeMemAllocDevice, ze_context_handle_t, const ze_device_mem_alloc_desc_t *, size_t, size_t, ze_device_handle_t, void **) \
	AB_ZE(X, zeMemAllocHost, ze_context_handle_t, const ze_host_mem_alloc_desc_t *, size_t, size_t, void **) \
	AB_ZE(X, zeMemAllocShared, ze_context_handle_t, const ze_device_mem_alloc_desc_t *, const ze_host_mem_alloc_desc_t *, size_t, \
	      size_t, ze_device_handle_t, void **) \
	AB_ZE(X, zeMemFree, ze_context_handle_t, void *) \
	AB_ZE(X, zeMemGetAllocProperties, ze_context_handle_t, const void *, ze_memory_allocation_properties_t *, ze_device_handle_t *) \
	AB_ZE(X, zeMemGetAddressRange, ze_context_handle_t, const void *, void **, size_t *) \
	AB_ZE(X, zeMemGetIpcHandle, ze_context_handle_t, const void *, ze_ipc_mem_handle_t *) \
	AB_ZE(X, zeMemOpenIpcHandle, ze_context_handle_t, ze_device_handle_t, ze_ipc_mem_handle_t, uint32_t, void **) \
	AB_ZE(X, zeMemCloseIpcHandle, ze_context_handle_t, const void *) \
	AB_ZE(X, zeModuleCreate, ze_context_handle_t, ze_device_handle_t, const ze_module_desc_t *, ze_module_handle_t *, \
	      ze_module_build_log_handle_t *) \
	AB_ZE(X, zeModuleDestroy, ze_module_handle_t) \
	AB_ZE(X, zeModuleGetNativeBinary, ze_module_handle_t, size_t *, uint8_t *) \
	AB_ZE(X, zeModuleBuildLogGetString, ze_module_build_log_handle_t, size_t *, char *) \
	AB_ZE(X, zeModuleBuildLogDestroy, ze_module_build_log_handle_t) \
	AB_ZE(X, zeKernelCreate, ze_module_handle_t, const ze_kernel_desc_t *, ze_kernel_handle_t *) \
	AB_ZE(X, zeKernelDestroy, ze_kernel_handle_t) \
	AB_ZE(X, zeKernelGetProperties, ze_kernel_handle_t, ze_kernel_properties_t *) \
	AB_ZE(X, zeKernelSuggestMaxCooperativeGroupCount, ze_kernel_handle_t, uint32_t *) \
	AB_ZE(X, zeKernelSetGroupSize, ze_kernel_handle_t, uint32_t, uint32_t, uint32_t) \
	AB_ZE(X, zeKernelSetArgumentValue, ze_kernel_handle_t, uint32_t, size_t, const void *) \
	AB_ZE(X, zesDevicePciGetProperties, zes_device_handle_t, zes_pci_properties_t *) \
	AB_ZE(X, zesDeviceEnumMemoryModules, zes_device_handle_t, uint32_t *, zes_mem_handle_t *) \
	AB_ZE(X, zesMemoryGetState, zes_mem_handle_t, zes_mem_state_t *) \
	AB_ZE(X, zesDeviceEnumFrequencyDomains, zes_device_handle_t, uint32_t *, zes_freq_handle_t *) \
	AB_ZE(X, zesFrequencyGetState, zes_freq_handle_t, zes_freq_state_t *)

// Old loaders lack these.
#define AB_OPTIONAL_CALLS(X) AB_ZE(X, zeDevicePciGetPropertiesExt, ze_device_handle_t, ze_pci_ext_properties_t *)

// These are newer than the headers that the test has, so it checks only their names.
#define AB_NEWER_CALLS(X) \
	AB_ZE(X, zeMemPutIpcHandle, ze_context_handle_t, ze_ipc_mem_handle_t) \
	AB_ZE(X, zeCommandListHostSynchronize, ze_command_list_handle_t, uint64_t) \
	AB_ZE(X, zesInit, uint32_t) \
	AB_ZE(X, zesDriverGet, uint32_t *, zes_driver_handle_t *) \
	AB_ZE(X, zesDeviceGet, zes_driver_handle_t, uint32_t *, zes_device_handle_t *)

// Intel's driver hands these out by name.
#define AB_EXTENSION_CALLS(X) \
	AB_ZE(X, zexDriverImportExternalPointer, ze_driver_handle_t, void *, size_t) \
	AB_ZE(X, zexDriverReleaseImportedPointer, ze_driver_handle_t, void *) \
	AB_ZE(X, zeIntelGetDriverVersionString, ze_driver_handle_t, char *, size_t *)

#endif
