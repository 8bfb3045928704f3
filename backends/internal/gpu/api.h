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
	X(poll, cuStreamQuery, hipStreamQuery, (ab_stream s), (s))                                                 \
	X(wait, cuStreamSynchronize, hipStreamSynchronize, (ab_stream s), (s))

// Early releases of ROCm 5 lack these.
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
	  (p, n, access, count))

#define AB_GPU_CONSTANTS(X)                                                                                    \
	X(AB_NOT_READY, 600, CUDA_ERROR_NOT_READY, hipErrorNotReady)                                               \
	X(AB_NOT_SUPPORTED, 801, CUDA_ERROR_NOT_SUPPORTED, hipErrorNotSupported)                                   \
	X(AB_REGISTER_MAPPED, 2, CU_MEMHOSTREGISTER_DEVICEMAP, hipHostRegisterMapped)                              \
	X(AB_ATTACH_GLOBAL, 1, CU_MEM_ATTACH_GLOBAL, hipMemAttachGlobal)                                           \
	X(AB_PHYSICAL_PINNED, 1, CU_MEM_ALLOCATION_TYPE_PINNED, hipMemAllocationTypePinned)                        \
	X(AB_ON_DEVICE, 1, CU_MEM_LOCATION_TYPE_DEVICE, hipMemLocationTypeDevice)                                  \
	X(AB_READ_WRITE, 3, CU_MEM_ACCESS_FLAGS_PROT_READWRITE, hipMemAccessFlagsProtReadWrite)                    \
	X(AB_GRANULARITY_MINIMUM, 0, CU_MEM_ALLOC_GRANULARITY_MINIMUM, hipMemAllocationGranularityMinimum)         \
	X(AB_JIT_ERROR_LOG, 5, CU_JIT_ERROR_LOG_BUFFER, hipJitOptionErrorLogBuffer)                                \
	X(AB_JIT_ERROR_LOG_SIZE, 6, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, hipJitOptionErrorLogBufferSizeBytes)       \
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
