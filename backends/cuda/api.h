// What CUDA and NVML have beyond the calls that HIP shares.
#ifndef AB_CUDA_API_H
#define AB_CUDA_API_H

#include "../internal/gpu/declare.h"

typedef struct {
	char legacy_bus[16];
	unsigned domain, bus, slot, model_and_vendor, subsystem;
	char bus_id[32];
} ab_pci_layout;
typedef struct { unsigned long long total, free, used; } ab_memory_layout;
typedef struct { void *board; unsigned long long type, xid; unsigned instances[2]; } ab_event_layout;

AB_TYPE(ab_context, void *, CUcontext, none)
AB_TYPE(ab_linker, void *, CUlinkState, none)
AB_TYPE(ab_link_option, unsigned, CUjit_option, none)
AB_TYPE(ab_link_input, unsigned, CUjitInputType, none)
AB_TYPE(ab_pointer_attribute, unsigned, CUpointer_attribute, none)
AB_TYPE(ab_board, void *, nvmlDevice_t, none)
AB_TYPE(ab_clock, unsigned, nvmlClockType_t, none)
AB_TYPE(ab_pci, ab_pci_layout, nvmlPciInfo_t, none)
AB_TYPE(ab_board_memory, ab_memory_layout, nvmlMemory_t, none)
AB_TYPE(ab_peer_ability, unsigned, nvmlGpuP2PCapsIndex_t, none)
AB_TYPE(ab_peer_status, unsigned, nvmlGpuP2PStatus_t, none)
AB_TYPE(ab_error_kind, unsigned, nvmlMemoryErrorType_t, none)
AB_TYPE(ab_error_period, unsigned, nvmlEccCounterType_t, none)
AB_TYPE(ab_link_counter, unsigned, nvmlNvLinkErrorCounter_t, none)
AB_TYPE(ab_event_set, void *, nvmlEventSet_t, none)
AB_TYPE(ab_event_data, ab_event_layout, nvmlEventData_t, none)

// cuCtxCreate changed its arguments in CUDA 13. The primary context's calls never have.
#define AB_CUDA_CALLS(X)                                                                                       \
	X(cuInit, (unsigned flags), (flags))                                                                       \
	X(cuGetErrorName, (ab_result result, const char **out), (result, out))                                     \
	X(cuDevicePrimaryCtxRetain, (ab_context *out, int device), (out, device))                                  \
	X(cuDevicePrimaryCtxRelease_v2, (int device), (device))                                                    \
	X(cuCtxGetCurrent, (ab_context *out), (out))                                                               \
	X(cuCtxEnablePeerAccess, (ab_context other, unsigned flags), (other, flags))                               \
	X(cuCtxSetCurrent, (ab_context context), (context))                                                        \
	X(cuPointerGetAttributes, (unsigned n, ab_pointer_attribute *which, void **out, unsigned long long p),     \
	  (n, which, out, p))                                                                                      \
	X(cuLinkCreate_v2, (unsigned n, ab_link_option *options, void **values, ab_linker *out),                   \
	  (n, options, values, out))                                                                               \
	X(cuLinkAddData_v2,                                                                                        \
	  (ab_linker l, ab_link_input type, void *data, size_t size, const char *name, unsigned n,                 \
	   ab_link_option *options, void **values),                                                                \
	  (l, type, data, size, name, n, options, values))                                                         \
	X(cuLinkComplete, (ab_linker l, void **out, size_t *size), (l, out, size))                                 \
	X(cuLinkDestroy, (ab_linker l), (l))

#define AB_NVML_CALLS(X)                                                                                       \
	X(nvmlInitWithFlags, (unsigned flags), (flags))                                                            \
	X(nvmlSystemGetDriverVersion, (char *out, unsigned n), (out, n))                                           \
	X(nvmlDeviceGetHandleByPciBusId_v2, (const char *bus, ab_board *out), (bus, out))                          \
	X(nvmlDeviceGetPciInfo_v3, (ab_board b, ab_pci *out), (b, out))                                            \
	X(nvmlDeviceGetMemoryInfo, (ab_board b, ab_board_memory *out), (b, out))                                   \
	X(nvmlDeviceGetCurrPcieLinkGeneration, (ab_board b, unsigned *out), (b, out))                              \
	X(nvmlDeviceGetCurrPcieLinkWidth, (ab_board b, unsigned *out), (b, out))                                   \
	X(nvmlDeviceGetMaxPcieLinkGeneration, (ab_board b, unsigned *out), (b, out))                               \
	X(nvmlDeviceGetMaxPcieLinkWidth, (ab_board b, unsigned *out), (b, out))                                    \
	X(nvmlDeviceGetClockInfo, (ab_board b, ab_clock which, unsigned *out), (b, which, out))

// NVML renamed this call in release 535, and may drop the old name.
#define AB_NVML_REASON_CALLS(X)                                                                                \
	X(nvmlDeviceGetCurrentClocksEventReasons, (ab_board b, unsigned long long *out), (b, out))                 \
	X(nvmlDeviceGetCurrentClocksThrottleReasons, (ab_board b, unsigned long long *out), (b, out))

// This came with release 510.
#define AB_NVML_CORE_CALL(X) X(nvmlDeviceGetNumGpuCores, (ab_board b, unsigned *out), (b, out))

#define AB_NVML_NODE_CALLS(X)                                                                                \
	X(nvmlDeviceGetP2PStatus, (ab_board a, ab_board b, ab_peer_ability which, ab_peer_status *out),             \
	  (a, b, which, out))                                                                                       \
	X(nvmlDeviceGetNvLinkRemotePciInfo_v2, (ab_board b, unsigned link, ab_pci *out), (b, link, out))            \
	X(nvmlDeviceGetNvLinkErrorCounter, (ab_board b, unsigned link, ab_link_counter c, unsigned long long *out), \
	  (b, link, c, out))                                                                                        \
	X(nvmlDeviceGetTotalEccErrors, (ab_board b, ab_error_kind k, ab_error_period p, unsigned long long *out),   \
	  (b, k, p, out))                                                                                           \
	X(nvmlDeviceGetPcieReplayCounter, (ab_board b, unsigned *out), (b, out))                                    \
	X(nvmlEventSetCreate, (ab_event_set *out), (out))                                                           \
	X(nvmlDeviceRegisterEvents, (ab_board b, unsigned long long types, ab_event_set s), (b, types, s))          \
	X(nvmlEventSetWait_v2, (ab_event_set s, ab_event_data *out, unsigned wait), (s, out, wait))

// The attributes that a result file records.
#define AB_CUDA_LIMITS(X) \
	X(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1) \
	X(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, 5) \
	X(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, 8) \
	X(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK, 12) \
	X(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16) \
	X(CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT, 17) \
	X(CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, 20) \
	X(CU_DEVICE_ATTRIBUTE_ECC_ENABLED, 32) \
	X(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 38) \
	X(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 39) \
	X(CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT, 40) \
	X(CU_DEVICE_ATTRIBUTE_HOST_NATIVE_ATOMIC_SUPPORTED, 86) \
	X(CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, 88) \
	X(CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, 89) \
	X(CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH, 95) \
	X(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97) \
	X(CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, 102) \
	X(CU_DEVICE_ATTRIBUTE_READ_ONLY_HOST_REGISTER_SUPPORTED, 113) \
	X(CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_SUPPORTED, 116) \
	X(CU_DEVICE_ATTRIBUTE_MEMPOOL_SUPPORTED_HANDLE_TYPES, 119) \
	X(CU_DEVICE_ATTRIBUTE_DMA_BUF_SUPPORTED, 124) \
	X(CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_FABRIC_SUPPORTED, 128) \
	X(CU_DEVICE_ATTRIBUTE_MULTICAST_SUPPORTED, 132)

#define AB_CUDA_CONSTANTS(X)                                 \
	X(CUDA_ERROR_STUB_LIBRARY, 34)                           \
	X(CUDA_ERROR_DEVICE_UNAVAILABLE, 46)                     \
	X(CUDA_ERROR_INVALID_DEVICE, 101)                        \
	X(CUDA_ERROR_OPERATING_SYSTEM, 304)                      \
	X(CUDA_ERROR_NOT_PERMITTED, 800)                         \
	X(CUDA_ERROR_SYSTEM_NOT_READY, 802)                      \
	X(CUDA_ERROR_SYSTEM_DRIVER_MISMATCH, 803)                \
	X(CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE, 804)        \
	X(CUDA_ERROR_UNKNOWN, 999)                               \
	X(CU_DEVICE_ATTRIBUTE_CLOCK_RATE, 13)                    \
	X(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, 36)             \
	X(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, 37)       \
	X(CU_DEVICE_ATTRIBUTE_MPS_ENABLED, 133)                  \
	X(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16)          \
	X(CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY, 19)           \
	X(CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, 20)                  \
	X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)      \
	X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)      \
	X(CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY, 83)                \
	X(CU_DEVICE_ATTRIBUTE_HOST_NATIVE_ATOMIC_SUPPORTED, 86)  \
	X(CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, 89)     \
	X(CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED, 99)       \
	X(CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, 102) \
	X(CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED, 103) \
	X(CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, 115)       \
	X(CU_DEVICE_ATTRIBUTE_MEMPOOL_SUPPORTED_HANDLE_TYPES, 119) \
	X(CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 1)           \
	X(CU_COMPUTEMODE_PROHIBITED, 2)                          \
	X(CU_COMPUTEMODE_EXCLUSIVE_PROCESS, 3)                   \
	X(CU_MEMHOSTALLOC_DEVICEMAP, 2)                          \
	X(CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS, 1)                 \
	X(CU_LAUNCH_PARAM_END, 0)                                \
	X(CU_POINTER_ATTRIBUTE_MEMORY_TYPE, 2)                   \
	X(CU_JIT_INPUT_PTX, 1)                                   \
	X(NVML_P2P_CAPS_INDEX_NVLINK, 2)                         \
	X(NVML_P2P_STATUS_OK, 0)                                 \
	X(NVML_NVLINK_MAX_LINKS, 18)                             \
	X(NVML_NVLINK_ERROR_DL_REPLAY, 0)                        \
	X(NVML_NVLINK_ERROR_DL_RECOVERY, 1)                      \
	X(NVML_MEMORY_ERROR_TYPE_CORRECTED, 0)                   \
	X(NVML_MEMORY_ERROR_TYPE_UNCORRECTED, 1)                 \
	X(NVML_VOLATILE_ECC, 0)                                  \
	X(nvmlEventTypeXidCriticalError, 8)                      \
	X(NVML_CLOCK_SM, 1)                                      \
	X(nvmlClocksEventReasonApplicationsClocksSetting, 0x2)   \
	X(nvmlClocksEventReasonSwPowerCap, 0x4)                  \
	X(nvmlClocksThrottleReasonHwSlowdown, 0x8)               \
	X(nvmlClocksEventReasonSyncBoost, 0x10)                  \
	X(nvmlClocksEventReasonSwThermalSlowdown, 0x20)          \
	X(nvmlClocksThrottleReasonHwThermalSlowdown, 0x40)       \
	X(nvmlClocksThrottleReasonHwPowerBrakeSlowdown, 0x80)    \
	X(nvmlClocksEventReasonDisplayClockSetting, 0x100)       \
	X(nvmlClocksEventReasonGpuIdle, 0x1)
enum { AB_CUDA_CONSTANTS(AB_OWN_CONSTANT) };

#endif
