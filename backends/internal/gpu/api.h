// The calls in which CUDA's driver API and HIP's runtime agree.
#ifndef AB_GPU_API_H
#define AB_GPU_API_H

#include "declare.h"

typedef struct { char bytes[64]; } ab_ipc_bytes;
typedef struct { unsigned type; int id; } ab_location;
typedef struct { ab_location location; unsigned flags; } ab_access_layout;
// ROCm 5 orders these differently, so it gets no virtual memory.
typedef struct {
	unsigned type, handle_types;
	ab_location location;
	void *windows_only;
	unsigned char flags[8];
} ab_physical_layout;
typedef struct {
	unsigned type, handle_types;
	ab_location location;
	void *windows_only;
	unsigned char reserved[64];
} ab_pool_layout;

AB_TYPE(ab_pointer, uint64_t, CUdeviceptr, hipDeviceptr_t)
AB_TYPE(ab_copy_source, const void *, const void *, void *)
AB_TYPE(ab_attribute, unsigned, CUdevice_attribute, hipDeviceAttribute_t)
AB_TYPE(ab_ipc_handle, ab_ipc_bytes, CUipcMemHandle, hipIpcMemHandle_t)
AB_TYPE(ab_module, void *, CUmodule, hipModule_t)
AB_TYPE(ab_function, void *, CUfunction, hipFunction_t)
AB_TYPE(ab_stream, void *, CUstream, hipStream_t)
AB_TYPE(ab_jit_option, unsigned, CUjit_option, hipJitOption)
AB_TYPE(ab_physical, uint64_t, CUmemGenericAllocationHandle, hipMemGenericAllocationHandle_t)
AB_TYPE(ab_physical_kind, ab_physical_layout, CUmemAllocationProp, hipMemAllocationProp)
AB_TYPE(ab_access, ab_access_layout, CUmemAccessDesc, hipMemAccessDesc)
AB_TYPE(ab_granularity_kind, unsigned, CUmemAllocationGranularity_flags, hipMemAllocationGranularity_flags)
AB_TYPE(ab_handle_type, unsigned, CUmemAllocationHandleType, hipMemAllocationHandleType)
AB_TYPE(ab_pointer_fact, unsigned, CUpointer_attribute, hipPointer_attribute)
AB_TYPE(ab_function_fact, unsigned, CUfunction_attribute, hipFunction_attribute)
AB_TYPE(ab_event, void *, CUevent, hipEvent_t)
AB_TYPE(ab_graph, void *, CUgraph, hipGraph_t)
AB_TYPE(ab_ready_graph, void *, CUgraphExec, hipGraphExec_t)
AB_TYPE(ab_capture_mode, unsigned, CUstreamCaptureMode, hipStreamCaptureMode)
AB_TYPE(ab_pool, void *, CUmemoryPool, hipMemPool_t)
AB_TYPE(ab_pool_kind, ab_pool_layout, CUmemPoolProps, hipMemPoolProps)
AB_TYPE(ab_pool_pointer, ab_ipc_bytes, CUmemPoolPtrExportData, hipMemPoolPtrExportData)

// CUDA's names without _v2 keep an old ABI, with 32-bit sizes.
#define AB_GPU_CALLS(X)                                                                                        \
	X(version, cuDriverGetVersion, hipRuntimeGetVersion, (int *out), (out))                                    \
	X(device_count, cuDeviceGetCount, hipGetDeviceCount, (int *out), (out))                                    \
	X(device_at, cuDeviceGet, hipDeviceGet, (int *out, int index), (out, index))                               \
	X(device_name, cuDeviceGetName, hipDeviceGetName, (char *out, int n, int device), (out, n, device))        \
	X(device_bus, cuDeviceGetPCIBusId, hipDeviceGetPCIBusId, (char *out, int n, int device), (out, n, device)) \
	X(device_memory, cuDeviceTotalMem_v2, hipDeviceTotalMem, (size_t *out, int device), (out, device))         \
	X(attribute, cuDeviceGetAttribute, hipDeviceGetAttribute, (int *out, ab_attribute a, int device),          \
	  (out, a, device))                                                                                        \
	X(memory_left, cuMemGetInfo_v2, hipMemGetInfo, (size_t *left, size_t *total), (left, total))               \
	X(device_alloc, cuMemAlloc_v2, hipMalloc, (ab_pointer *out, size_t n), (out, n))                           \
	X(device_free, cuMemFree_v2, hipFree, (ab_pointer p), (p))                                                 \
	X(managed_alloc, cuMemAllocManaged, hipMallocManaged, (ab_pointer *out, size_t n, unsigned flags),         \
	  (out, n, flags))                                                                                         \
	X(host_alloc, cuMemHostAlloc, hipHostMalloc, (void **out, size_t n, unsigned flags), (out, n, flags))      \
	X(host_free, cuMemFreeHost, hipHostFree, (void *p), (p))                                                   \
	X(host_register, cuMemHostRegister_v2, hipHostRegister, (void *p, size_t n, unsigned flags), (p, n, flags)) \
	X(host_unregister, cuMemHostUnregister, hipHostUnregister, (void *p), (p))                                 \
	X(host_mapping, cuMemHostGetDevicePointer_v2, hipHostGetDevicePointer,                                     \
	  (ab_pointer *out, void *p, unsigned flags), (out, p, flags))                                             \
	X(copy_in, cuMemcpyHtoD_v2, hipMemcpyHtoD, (ab_pointer to, ab_copy_source from, size_t n), (to, from, n))  \
	X(copy_out, cuMemcpyDtoH_v2, hipMemcpyDtoH, (void *to, ab_pointer from, size_t n), (to, from, n))          \
	X(fill, cuMemsetD8_v2, hipMemsetD8, (ab_pointer p, unsigned char byte, size_t n), (p, byte, n))            \
	X(ipc_export, cuIpcGetMemHandle, hipIpcGetMemHandle, (ab_ipc_handle *out, ab_pointer p), (out, p))         \
	X(ipc_open, cuIpcOpenMemHandle_v2, hipIpcOpenMemHandle, (ab_pointer *out, ab_ipc_handle h, unsigned flags), \
	  (out, h, flags))                                                                                         \
	X(ipc_close, cuIpcCloseMemHandle, hipIpcCloseMemHandle, (ab_pointer p), (p))                               \
	X(module_load, cuModuleLoadDataEx, hipModuleLoadDataEx,                                                    \
	  (ab_module *out, const void *image, unsigned n, ab_jit_option *options, void **values),                  \
	  (out, image, n, options, values))                                                                        \
	X(module_function, cuModuleGetFunction, hipModuleGetFunction,                                              \
	  (ab_function *out, ab_module m, const char *name), (out, m, name))                                       \
	X(module_unload, cuModuleUnload, hipModuleUnload, (ab_module m), (m))                                      \
	X(launch, cuLaunchKernel, hipModuleLaunchKernel,                                                           \
	  (ab_function f, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz,            \
	   unsigned shared, ab_stream s, void **each, void **packed),                                              \
	  (f, gx, gy, gz, bx, by, bz, shared, s, each, packed))                                                    \
	X(function_fact, cuFuncGetAttribute, hipFuncGetAttribute,                                                  \
	  (int *out, ab_function_fact which, ab_function f), (out, which, f))                                      \
	X(pointer_fact, cuPointerGetAttribute, hipPointerGetAttribute,                                             \
	  (void *out, ab_pointer_fact which, ab_pointer p), (out, which, p))                                       \
	X(address_range, cuMemGetAddressRange_v2, hipMemGetAddressRange,                                           \
	  (ab_pointer *base, size_t *n, ab_pointer p), (base, n, p))                                               \
	X(can_reach, cuDeviceCanAccessPeer, hipDeviceCanAccessPeer,                                                \
	  (int *out, int device, int other), (out, device, other))                                                 \
	X(stream_create, cuStreamCreate, hipStreamCreateWithFlags,                                                 \
	  (ab_stream *out, unsigned flags), (out, flags))                                                          \
	X(stream_destroy, cuStreamDestroy_v2, hipStreamDestroy, (ab_stream s), (s))                                \
	X(event_create, cuEventCreate, hipEventCreateWithFlags, (ab_event *out, unsigned flags), (out, flags))     \
	X(event_destroy, cuEventDestroy_v2, hipEventDestroy, (ab_event e), (e))                                    \
	X(event_record, cuEventRecord, hipEventRecord, (ab_event e, ab_stream s), (e, s))                          \
	X(event_wait, cuEventSynchronize, hipEventSynchronize, (ab_event e), (e))                                  \
	X(queue_in, cuMemcpyHtoDAsync_v2, hipMemcpyHtoDAsync,                                                      \
	  (ab_pointer to, ab_copy_source from, size_t n, ab_stream s), (to, from, n, s))                           \
	X(queue_out, cuMemcpyDtoHAsync_v2, hipMemcpyDtoHAsync,                                                     \
	  (void *to, ab_pointer from, size_t n, ab_stream s), (to, from, n, s))                                    \
	X(queue_across, cuMemcpyDtoDAsync_v2, hipMemcpyDtoDAsync,                                                  \
	  (ab_pointer to, ab_pointer from, size_t n, ab_stream s), (to, from, n, s))                               \
	X(poll, cuStreamQuery, hipStreamQuery, (ab_stream s), (s))                                                 \
	X(wait, cuStreamSynchronize, hipStreamSynchronize, (ab_stream s), (s))

// CUDA 12.8 renamed this call but kept its prototype. Only the old name is in every driver.
#define AB_GPU_TIMER_CALLS(X)                                                                                  \
	X(elapsed, cuEventElapsedTime, hipEventElapsedTime,                                                        \
	  (float *milliseconds, ab_event start, ab_event end), (milliseconds, start, end))

// A driver may lack any of the lists that follow. Early releases of ROCm 5 lack this one.
#define AB_GPU_VIRTUAL_CALLS(X)                                                                                \
	X(granularity, cuMemGetAllocationGranularity, hipMemGetAllocationGranularity,                              \
	  (size_t *out, const ab_physical_kind *kind, ab_granularity_kind which), (out, kind, which))              \
	X(reserve, cuMemAddressReserve, hipMemAddressReserve,                                                      \
	  (ab_pointer *out, size_t n, size_t align, ab_pointer hint, unsigned long long flags),                    \
	  (out, n, align, hint, flags))                                                                            \
	X(unreserve, cuMemAddressFree, hipMemAddressFree, (ab_pointer p, size_t n), (p, n))                        \
	X(create, cuMemCreate, hipMemCreate,                                                                       \
	  (ab_physical *out, size_t n, const ab_physical_kind *kind, unsigned long long flags), (out, n, kind, flags)) \
	X(release, cuMemRelease, hipMemRelease, (ab_physical h), (h))                                              \
	X(map, cuMemMap, hipMemMap, (ab_pointer p, size_t n, size_t offset, ab_physical h, unsigned long long flags), \
	  (p, n, offset, h, flags))                                                                                \
	X(unmap, cuMemUnmap, hipMemUnmap, (ab_pointer p, size_t n), (p, n))                                        \
	X(permit, cuMemSetAccess, hipMemSetAccess, (ab_pointer p, size_t n, const ab_access *access, size_t count), \
	  (p, n, access, count))                                                                                   \
	X(export_physical, cuMemExportToShareableHandle, hipMemExportToShareableHandle,                            \
	  (void *out, ab_physical h, ab_handle_type type, unsigned long long flags), (out, h, type, flags))        \
	X(import_physical, cuMemImportFromShareableHandle, hipMemImportFromShareableHandle,                        \
	  (ab_physical *out, void *descriptor, ab_handle_type type), (out, descriptor, type))

// These came with CUDA 11.4.
#define AB_GPU_GRAPH_CALLS(X)                                                                                  \
	X(capture_begin, cuStreamBeginCapture_v2, hipStreamBeginCapture,                                           \
	  (ab_stream s, ab_capture_mode mode), (s, mode))                                                          \
	X(capture_end, cuStreamEndCapture, hipStreamEndCapture, (ab_stream s, ab_graph *out), (s, out))            \
	X(instantiate, cuGraphInstantiateWithFlags, hipGraphInstantiateWithFlags,                                  \
	  (ab_ready_graph *out, ab_graph g, unsigned long long flags), (out, g, flags))                            \
	X(graph_destroy, cuGraphDestroy, hipGraphDestroy, (ab_graph g), (g))                                       \
	X(replay, cuGraphLaunch, hipGraphLaunch, (ab_ready_graph g, ab_stream s), (g, s))                          \
	X(ready_graph_destroy, cuGraphExecDestroy, hipGraphExecDestroy, (ab_ready_graph g), (g))

// These came with CUDA 11.2.
#define AB_GPU_POOL_CALLS(X)                                                                                   \
	X(pool_alloc, cuMemAllocAsync, hipMallocAsync, (ab_pointer *out, size_t n, ab_stream s), (out, n, s))      \
	X(pool_free, cuMemFreeAsync, hipFreeAsync, (ab_pointer p, ab_stream s), (p, s))

// Only CUDA's are used. HIP exports a pool's allocation as an ordinary IPC handle.
#define AB_GPU_SHARED_POOL_CALLS(X)                                                                            \
	X(pool_create, cuMemPoolCreate, none, (ab_pool *out, const ab_pool_kind *kind), (out, kind))               \
	X(pool_destroy, cuMemPoolDestroy, none, (ab_pool pool), (pool))                                            \
	X(pool_draw, cuMemAllocFromPoolAsync, none,                                                                \
	  (ab_pointer *out, size_t n, ab_pool pool, ab_stream s), (out, n, pool, s))                               \
	X(pool_permit, cuMemPoolSetAccess, none,                                                                   \
	  (ab_pool pool, const ab_access *access, size_t count), (pool, access, count))                            \
	X(export_pool, cuMemPoolExportToShareableHandle, none,                                                     \
	  (void *out, ab_pool pool, ab_handle_type type, unsigned long long flags), (out, pool, type, flags))      \
	X(import_pool, cuMemPoolImportFromShareableHandle, none,                                                   \
	  (ab_pool *out, void *descriptor, ab_handle_type type, unsigned long long flags), (out, descriptor, type, flags)) \
	X(export_pooled, cuMemPoolExportPointer, none, (ab_pool_pointer *out, ab_pointer p), (out, p))             \
	X(import_pooled, cuMemPoolImportPointer, none,                                                             \
	  (ab_pointer *out, ab_pool pool, ab_pool_pointer *data), (out, pool, data))

#define AB_GPU_OCCUPANCY_CALL(X)                                                                               \
	X(occupancy, cuOccupancyMaxActiveBlocksPerMultiprocessor, hipModuleOccupancyMaxActiveBlocksPerMultiprocessor, \
	  (int *out, ab_function f, int group_size, size_t shared), (out, f, group_size, shared))

#define AB_GPU_ALL_CALLS(X) \
	AB_GPU_CALLS(X) AB_GPU_TIMER_CALLS(X) AB_GPU_VIRTUAL_CALLS(X) AB_GPU_GRAPH_CALLS(X) AB_GPU_POOL_CALLS(X) AB_GPU_SHARED_POOL_CALLS(X) \
	AB_GPU_OCCUPANCY_CALL(X)

#define AB_GPU_CONSTANTS(X)                                                                                    \
	X(AB_NOT_READY, 600, CUDA_ERROR_NOT_READY, hipErrorNotReady)                                               \
	X(AB_NO_DEVICE, 100, CUDA_ERROR_NO_DEVICE, hipErrorNoDevice)                                               \
	X(AB_ALREADY_REACHED, 704, CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED, hipErrorPeerAccessAlreadyEnabled)       \
	X(AB_DESCRIPTOR, 1, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, hipMemHandleTypePosixFileDescriptor)         \
	X(AB_BUFFER_ID, 7, CU_POINTER_ATTRIBUTE_BUFFER_ID, HIP_POINTER_ATTRIBUTE_BUFFER_ID)                        \
	X(AB_LOCAL_BYTES, 3, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, HIP_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)              \
	X(AB_REGISTERS, 4, CU_FUNC_ATTRIBUTE_NUM_REGS, HIP_FUNC_ATTRIBUTE_NUM_REGS)                                \
	X(AB_NON_BLOCKING, 1, CU_STREAM_NON_BLOCKING, hipStreamNonBlocking)                                        \
	X(AB_UNTIMED_EVENT, 2, CU_EVENT_DISABLE_TIMING, hipEventDisableTiming)                                     \
	X(AB_CAPTURE_THIS_THREAD, 1, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL, hipStreamCaptureModeThreadLocal)         \
	X(AB_NOT_SUPPORTED, 801, CUDA_ERROR_NOT_SUPPORTED, hipErrorNotSupported)                                   \
	X(AB_REGISTER_MAPPED, 2, CU_MEMHOSTREGISTER_DEVICEMAP, hipHostRegisterMapped)                              \
	X(AB_ATTACH_GLOBAL, 1, CU_MEM_ATTACH_GLOBAL, hipMemAttachGlobal)                                           \
	X(AB_PHYSICAL_PINNED, 1, CU_MEM_ALLOCATION_TYPE_PINNED, hipMemAllocationTypePinned)                        \
	X(AB_ON_DEVICE, 1, CU_MEM_LOCATION_TYPE_DEVICE, hipMemLocationTypeDevice)                                  \
	X(AB_READ_WRITE, 3, CU_MEM_ACCESS_FLAGS_PROT_READWRITE, hipMemAccessFlagsProtReadWrite)                    \
	X(AB_GRANULARITY_MINIMUM, 0, CU_MEM_ALLOC_GRANULARITY_MINIMUM, hipMemAllocationGranularityMinimum)         \
	X(AB_JIT_ERROR_LOG, 5, CU_JIT_ERROR_LOG_BUFFER, hipJitOptionErrorLogBuffer)                                \
	X(AB_JIT_ERROR_LOG_SIZE, 6, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, hipJitOptionErrorLogBufferSizeBytes)       \
	X(AB_JIT_OPTIMIZATION, 7, CU_JIT_OPTIMIZATION_LEVEL, hipJitOptionOptimizationLevel)                        \
	X(AB_ARGUMENTS_AT, 1, CU_LAUNCH_PARAM_BUFFER_POINTER, HIP_LAUNCH_PARAM_BUFFER_POINTER)                     \
	X(AB_ARGUMENTS_SIZE, 2, CU_LAUNCH_PARAM_BUFFER_SIZE, HIP_LAUNCH_PARAM_BUFFER_SIZE)
enum { AB_GPU_CONSTANTS(AB_CONSTANT) };

AB_TYPE(ab_program, void *, nvrtcProgram, hiprtcProgram)
AB_TYPE(ab_strings, const char *const *, const char *const *, const char **)

// hiprtc has one kind of output, so it answers for PTX with its code object.
#define AB_COMPILER_CALLS(X)                                                                                   \
	X(version, nvrtcVersion, hiprtcVersion, (int *major, int *minor), (major, minor))                          \
	X(create, nvrtcCreateProgram, hiprtcCreateProgram,                                                         \
	  (ab_program *out, const char *source, const char *name, int n, ab_strings headers, ab_strings names),    \
	  (out, source, name, n, headers, names))                                                                  \
	X(destroy, nvrtcDestroyProgram, hiprtcDestroyProgram, (ab_program *p), (p))                                \
	X(compile, nvrtcCompileProgram, hiprtcCompileProgram, (ab_program p, int n, ab_strings options), (p, n, options)) \
	X(log_size, nvrtcGetProgramLogSize, hiprtcGetProgramLogSize, (ab_program p, size_t *out), (p, out))        \
	X(log, nvrtcGetProgramLog, hiprtcGetProgramLog, (ab_program p, char *out), (p, out))                       \
	X(code_size, nvrtcGetCUBINSize, hiprtcGetCodeSize, (ab_program p, size_t *out), (p, out))                  \
	X(code, nvrtcGetCUBIN, hiprtcGetCode, (ab_program p, char *out), (p, out))                                 \
	X(ptx_size, nvrtcGetPTXSize, hiprtcGetCodeSize, (ab_program p, size_t *out), (p, out))                     \
	X(ptx, nvrtcGetPTX, hiprtcGetCode, (ab_program p, char *out), (p, out))

// Calls that turn a result into its name, as X(CUDA's symbol, HIP's symbol).
#define AB_COMPILER_ERROR_NAME(X) X(nvrtcGetErrorString, hiprtcGetErrorString)
typedef const char *(*ab_error_name)(ab_result);

#endif
