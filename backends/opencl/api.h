// The part of OpenCL that accelbench uses, as lists. testdata/headers.c checks each entry against Khronos' headers.
#ifndef AB_CL_API_H
#define AB_CL_API_H

#include <stddef.h>
#include <stdint.h>

typedef struct _cl_platform_id *ab_cl_platform;
typedef struct _cl_device_id *ab_cl_device;
typedef struct _cl_context *ab_cl_context;
typedef struct _cl_command_queue *ab_cl_queue;
typedef struct _cl_mem *ab_cl_mem;
typedef struct _cl_program *ab_cl_program;
typedef struct _cl_kernel *ab_cl_kernel;
typedef struct _cl_event *ab_cl_event;
typedef struct _cl_command_buffer_khr *ab_cl_commands;
typedef struct _cl_mutable_command_khr *ab_cl_command;

typedef struct {
	uint32_t version;
	char name[64];
} ab_cl_named;
typedef struct {
	uint32_t domain, bus, slot, function;
} ab_cl_pci;
typedef struct {
	uint32_t kind;
	uint8_t padding[17], bus, slot, function;
} ab_cl_amd_topology;

#define AB_ANSWER size_t room, void *value, size_t *size
#define AB_EVENTS uint32_t waits, const ab_cl_event *wait_for, ab_cl_event *event

// X(result, name, parameters, arguments): functions that Go calls, which every loader has.
#define AB_CL_SETUP(X) \
	X(int32_t, clGetPlatformIDs, (uint32_t room, ab_cl_platform *list, uint32_t *count), (room, list, count)) \
	X(int32_t, clGetPlatformInfo, (ab_cl_platform p, uint32_t what, AB_ANSWER), (p, what, room, value, size)) \
	X(int32_t, clGetDeviceIDs, (ab_cl_platform p, uint64_t type, uint32_t room, ab_cl_device *list, uint32_t *count), (p, type, room, list, count)) \
	X(int32_t, clGetDeviceInfo, (ab_cl_device d, uint32_t what, AB_ANSWER), (d, what, room, value, size)) \
	X(void *, clGetExtensionFunctionAddressForPlatform, (ab_cl_platform p, const char *name), (p, name)) \
	X(ab_cl_context, clCreateContext, \
	  (const intptr_t *properties, uint32_t count, const ab_cl_device *devices, void (*notify)(const char *, const void *, size_t, void *), void *data, int32_t *status), \
	  (properties, count, devices, notify, data, status)) \
	X(int32_t, clReleaseContext, (ab_cl_context c), (c)) \
	X(ab_cl_queue, clCreateCommandQueue, (ab_cl_context c, ab_cl_device d, uint64_t properties, int32_t *status), (c, d, properties, status)) \
	X(int32_t, clReleaseCommandQueue, (ab_cl_queue q), (q)) \
	X(ab_cl_program, clCreateProgramWithSource, (ab_cl_context c, uint32_t count, const char **texts, const size_t *sizes, int32_t *status), (c, count, texts, sizes, status)) \
	X(int32_t, clBuildProgram, (ab_cl_program p, uint32_t count, const ab_cl_device *devices, const char *options, void (*notify)(ab_cl_program, void *), void *data), \
	  (p, count, devices, options, notify, data)) \
	X(int32_t, clGetProgramBuildInfo, (ab_cl_program p, ab_cl_device d, uint32_t what, AB_ANSWER), (p, d, what, room, value, size)) \
	X(int32_t, clGetProgramInfo, (ab_cl_program p, uint32_t what, AB_ANSWER), (p, what, room, value, size)) \
	X(int32_t, clReleaseProgram, (ab_cl_program p), (p)) \
	X(ab_cl_kernel, clCreateKernel, (ab_cl_program p, const char *name, int32_t *status), (p, name, status)) \
	X(int32_t, clSetKernelArg, (ab_cl_kernel k, uint32_t index, size_t size, const void *value), (k, index, size, value)) \
	X(int32_t, clGetKernelInfo, (ab_cl_kernel k, uint32_t what, AB_ANSWER), (k, what, room, value, size)) \
	X(int32_t, clGetKernelWorkGroupInfo, (ab_cl_kernel k, ab_cl_device d, uint32_t what, AB_ANSWER), (k, d, what, room, value, size)) \
	X(int32_t, clGetKernelArgInfo, (ab_cl_kernel k, uint32_t index, uint32_t what, AB_ANSWER), (k, index, what, room, value, size)) \
	X(int32_t, clGetEventProfilingInfo, (ab_cl_event e, uint32_t what, AB_ANSWER), (e, what, room, value, size)) \
	X(int32_t, clReleaseKernel, (ab_cl_kernel k), (k)) \
	X(int32_t, clEnqueueNDRangeKernel, (ab_cl_queue q, ab_cl_kernel k, uint32_t rank, const size_t *origin, const size_t *all, const size_t *group, AB_EVENTS), \
	  (q, k, rank, origin, all, group, waits, wait_for, event)) \
	X(int32_t, clEnqueueMarkerWithWaitList, (ab_cl_queue q, AB_EVENTS), (q, waits, wait_for, event)) \
	X(int32_t, clFlush, (ab_cl_queue q), (q)) \
	X(int32_t, clFinish, (ab_cl_queue q), (q)) \
	X(int32_t, clWaitForEvents, (uint32_t count, const ab_cl_event *events), (count, events)) \
	X(int32_t, clGetEventInfo, (ab_cl_event e, uint32_t what, AB_ANSWER), (e, what, room, value, size)) \
	X(int32_t, clReleaseEvent, (ab_cl_event e), (e))

// The same for SPIR-V, which an old loader lacks.
#define AB_CL_SPIRV(X) \
	X(ab_cl_program, clCreateProgramWithIL, (ab_cl_context c, const void *module, size_t size, int32_t *status), (c, module, size, status)) \
	X(int32_t, clSetProgramSpecializationConstant, (ab_cl_program p, uint32_t id, size_t size, const void *value), (p, id, size, value))

// X(result, name, parameters): the functions behind each kind of memory, which only C calls.
#define AB_CL_BUFFER(X) \
	X(ab_cl_mem, clCreateBuffer, (ab_cl_context, uint64_t, size_t, void *, int32_t *)) \
	X(int32_t, clReleaseMemObject, (ab_cl_mem)) \
	X(int32_t, clEnqueueWriteBuffer, (ab_cl_queue, ab_cl_mem, uint32_t, size_t, size_t, const void *, AB_EVENTS)) \
	X(int32_t, clEnqueueReadBuffer, (ab_cl_queue, ab_cl_mem, uint32_t, size_t, size_t, void *, AB_EVENTS)) \
	X(int32_t, clEnqueueCopyBuffer, (ab_cl_queue, ab_cl_mem, ab_cl_mem, size_t, size_t, size_t, AB_EVENTS)) \
	X(void *, clEnqueueMapBuffer, (ab_cl_queue, ab_cl_mem, uint32_t, uint64_t, size_t, size_t, AB_EVENTS, int32_t *)) \
	X(int32_t, clEnqueueUnmapMemObject, (ab_cl_queue, ab_cl_mem, void *, AB_EVENTS)) \
	X(int32_t, clEnqueueFillBuffer, (ab_cl_queue, ab_cl_mem, const void *, size_t, size_t, size_t, AB_EVENTS))

#define AB_CL_SVM(X) \
	X(void *, clSVMAlloc, (ab_cl_context, uint64_t, size_t, uint32_t)) \
	X(void, clSVMFree, (ab_cl_context, void *)) \
	X(int32_t, clEnqueueSVMMemcpy, (ab_cl_queue, uint32_t, void *, const void *, size_t, AB_EVENTS)) \
	X(int32_t, clEnqueueSVMMemFill, (ab_cl_queue, void *, const void *, size_t, size_t, AB_EVENTS)) \
	X(int32_t, clSetKernelArgSVMPointer, (ab_cl_kernel, uint32_t, const void *))

#define AB_CL_USM(X) \
	X(void *, clHostMemAllocINTEL, (ab_cl_context, const uint64_t *, size_t, uint32_t, int32_t *)) \
	X(void *, clDeviceMemAllocINTEL, (ab_cl_context, ab_cl_device, const uint64_t *, size_t, uint32_t, int32_t *)) \
	X(void *, clSharedMemAllocINTEL, (ab_cl_context, ab_cl_device, const uint64_t *, size_t, uint32_t, int32_t *)) \
	X(int32_t, clMemFreeINTEL, (ab_cl_context, void *)) \
	X(int32_t, clGetMemAllocInfoINTEL, (ab_cl_context, const void *, uint32_t, AB_ANSWER)) \
	X(int32_t, clEnqueueMemcpyINTEL, (ab_cl_queue, uint32_t, void *, const void *, size_t, AB_EVENTS)) \
	X(int32_t, clEnqueueMemFillINTEL, (ab_cl_queue, void *, const void *, size_t, size_t, AB_EVENTS)) \
	X(int32_t, clSetKernelArgMemPointerINTEL, (ab_cl_kernel, uint32_t, const void *))

// The same for cl_khr_command_buffer. The extension is provisional, but these calls have kept their shape.
#define AB_CL_GRAPH(X) \
	X(ab_cl_commands, clCreateCommandBufferKHR, (uint32_t, const ab_cl_queue *, const uint64_t *, int32_t *)) \
	X(int32_t, clCommandNDRangeKernelKHR, \
	  (ab_cl_commands, ab_cl_queue, const uint64_t *, ab_cl_kernel, uint32_t, const size_t *, const size_t *, const size_t *, uint32_t, const uint32_t *, uint32_t *, ab_cl_command *)) \
	X(int32_t, clFinalizeCommandBufferKHR, (ab_cl_commands)) \
	X(int32_t, clEnqueueCommandBufferKHR, (uint32_t, ab_cl_queue *, ab_cl_commands, AB_EVENTS)) \
	X(int32_t, clReleaseCommandBufferKHR, (ab_cl_commands))

// The same for what only the recording of a user's program calls.
#define AB_CL_RECORDING(X) \
	X(int32_t, clGetCommandQueueInfo, (ab_cl_queue, uint32_t, AB_ANSWER)) \
	X(int32_t, clGetMemObjectInfo, (ab_cl_mem, uint32_t, AB_ANSWER)) \
	X(ab_cl_mem, clCreateSubBuffer, (ab_cl_mem, uint64_t, uint32_t, const void *, int32_t *)) \
	X(int32_t, clRetainEvent, (ab_cl_event))

// X(name, value)
#define AB_CL_CONSTANTS(X) \
	X(CL_FALSE, 0) \
	X(CL_TRUE, 1) \
	X(CL_COMPLETE, 0) \
	X(CL_PLATFORM_NAME, 0x902) \
	X(CL_PLATFORM_VERSION, 0x901) \
	X(CL_DEVICE_TYPE, 0x1000) \
	X(CL_DEVICE_TYPE_CPU, 2) \
	X(CL_DEVICE_TYPE_GPU, 4) \
	X(CL_DEVICE_TYPE_ALL, 0xffffffff) \
	X(CL_DEVICE_NAME, 0x102b) \
	X(CL_DEVICE_VENDOR_ID, 0x1001) \
	X(CL_DEVICE_VERSION, 0x102f) \
	X(CL_DRIVER_VERSION, 0x102d) \
	X(CL_DEVICE_PROFILE, 0x102e) \
	X(CL_DEVICE_HOST_UNIFIED_MEMORY, 0x1035) \
	X(CL_DEVICE_EXTENSIONS, 0x1030) \
	X(CL_DEVICE_ADDRESS_BITS, 0x100d) \
	X(CL_DEVICE_MAX_CLOCK_FREQUENCY, 0x100c) \
	X(CL_DEVICE_MAX_COMPUTE_UNITS, 0x1002) \
	X(CL_DEVICE_MAX_WORK_GROUP_SIZE, 0x1004) \
	X(CL_DEVICE_SINGLE_FP_CONFIG, 0x101b) \
	X(CL_DEVICE_DOUBLE_FP_CONFIG, 0x1032) \
	X(CL_DEVICE_MAX_PARAMETER_SIZE, 0x1017) \
	X(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, 0x1020) \
	X(CL_DEVICE_LOCAL_MEM_SIZE, 0x1023) \
	X(CL_DEVICE_MAX_NUM_SUB_GROUPS, 0x105c) \
	X(CL_DEVICE_GLOBAL_MEM_SIZE, 0x101f) \
	X(CL_DEVICE_MAX_MEM_ALLOC_SIZE, 0x1010) \
	X(CL_DEVICE_MEM_BASE_ADDR_ALIGN, 0x1019) \
	X(CL_DEVICE_IL_VERSION, 0x105b) \
	X(CL_DEVICE_OPENCL_C_VERSION, 0x103d) \
	X(CL_DEVICE_OPENCL_C_FEATURES, 0x106f) \
	X(CL_DEVICE_PCI_BUS_INFO_KHR, 0x410f) \
	X(CL_DEVICE_TOPOLOGY_AMD, 0x4037) \
	X(CL_DEVICE_TOPOLOGY_TYPE_PCIE_AMD, 1) \
	X(CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES, 0x1063) \
	X(CL_DEVICE_ATOMIC_ORDER_ACQ_REL, 2) \
	X(CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP, 0x10) \
	X(CL_DEVICE_ATOMIC_SCOPE_DEVICE, 0x20) \
	X(CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES, 0x40) \
	X(CL_DEVICE_SVM_CAPABILITIES, 0x1053) \
	X(CL_DEVICE_SVM_COARSE_GRAIN_BUFFER, 1) \
	X(CL_DEVICE_SVM_FINE_GRAIN_BUFFER, 2) \
	X(CL_DEVICE_SVM_ATOMICS, 8) \
	X(CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL, 0x4190) \
	X(CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL, 0x4191) \
	X(CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL, 0x4192) \
	X(CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL, 1) \
	X(CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ATOMIC_ACCESS_INTEL, 8) \
	X(CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR, 0x12aa) \
	X(CL_MAP_READ, 1) \
	X(CL_MAP_WRITE, 2) \
	X(CL_MEM_READ_WRITE, 1) \
	X(CL_MEM_ALLOC_HOST_PTR, 0x10) \
	X(CL_MEM_SVM_FINE_GRAIN_BUFFER, 0x400) \
	X(CL_MEM_SVM_ATOMICS, 0x800) \
	X(CL_MEM_ALLOC_TYPE_INTEL, 0x419a) \
	X(CL_MEM_TYPE_UNKNOWN_INTEL, 0x4196) \
	X(CL_CONTEXT_PLATFORM, 0x1084) \
	X(CL_QUEUE_PROFILING_ENABLE, 2) \
	X(CL_PROFILING_COMMAND_QUEUED, 0x1280) \
	X(CL_PROFILING_COMMAND_START, 0x1282) \
	X(CL_PROFILING_COMMAND_END, 0x1283) \
	X(CL_KERNEL_NUM_ARGS, 0x1191) \
	X(CL_KERNEL_ARG_ADDRESS_QUALIFIER, 0x1196) \
	X(CL_KERNEL_ARG_ADDRESS_LOCAL, 0x119c) \
	X(CL_KERNEL_ARG_ADDRESS_PRIVATE, 0x119e) \
	X(CL_KERNEL_ARG_TYPE_NAME, 0x1198) \
	X(CL_KERNEL_ARG_NAME, 0x119a) \
	X(CL_KERNEL_WORK_GROUP_SIZE, 0x11b0) \
	X(CL_KERNEL_COMPILE_WORK_GROUP_SIZE, 0x11b1) \
	X(CL_KERNEL_SPILL_MEM_SIZE_INTEL, 0x4109) \
	X(CL_PROGRAM_BUILD_LOG, 0x1183) \
	X(CL_PROGRAM_BINARY_SIZES, 0x1165) \
	X(CL_PROGRAM_BINARIES, 0x1166) \
	X(CL_DEVICE_PLATFORM, 0x1031) \
	X(CL_QUEUE_CONTEXT, 0x1090) \
	X(CL_QUEUE_DEVICE, 0x1091) \
	X(CL_QUEUE_PROPERTIES, 0x1093) \
	X(CL_MEM_OBJECT_BUFFER, 0x10f0) \
	X(CL_MEM_TYPE, 0x1100) \
	X(CL_MEM_FLAGS, 0x1101) \
	X(CL_MEM_SIZE, 0x1102) \
	X(CL_MEM_ASSOCIATED_MEMOBJECT, 0x1107) \
	X(CL_MEM_OFFSET, 0x1108) \
	X(CL_MEM_WRITE_ONLY, 2) \
	X(CL_MEM_READ_ONLY, 4) \
	X(CL_BUFFER_CREATE_TYPE_REGION, 0x1220) \
	X(CL_DEVICE_TYPE_DEFAULT, 1) \
	X(CL_PROGRAM_NUM_KERNELS, 0x1167) \
	X(CL_PROGRAM_KERNEL_NAMES, 0x1168) \
	X(CL_KERNEL_FUNCTION_NAME, 0x1190) \
	X(CL_KERNEL_EXEC_INFO_SVM_PTRS, 0x11b6) \
	X(CL_EVENT_COMMAND_EXECUTION_STATUS, 0x11d3)

#define AB_CL_ERRORS(X) \
	X(CL_DEVICE_NOT_FOUND, -1) \
	X(CL_DEVICE_NOT_AVAILABLE, -2) \
	X(CL_COMPILER_NOT_AVAILABLE, -3) \
	X(CL_MEM_OBJECT_ALLOCATION_FAILURE, -4) \
	X(CL_OUT_OF_RESOURCES, -5) \
	X(CL_OUT_OF_HOST_MEMORY, -6) \
	X(CL_BUILD_PROGRAM_FAILURE, -11) \
	X(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, -14) \
	X(CL_COMPILE_PROGRAM_FAILURE, -15) \
	X(CL_LINK_PROGRAM_FAILURE, -17) \
	X(CL_INVALID_VALUE, -30) \
	X(CL_INVALID_PLATFORM, -32) \
	X(CL_INVALID_DEVICE, -33) \
	X(CL_INVALID_CONTEXT, -34) \
	X(CL_INVALID_COMMAND_QUEUE, -36) \
	X(CL_INVALID_MEM_OBJECT, -38) \
	X(CL_INVALID_BINARY, -42) \
	X(CL_INVALID_BUILD_OPTIONS, -43) \
	X(CL_INVALID_PROGRAM, -44) \
	X(CL_INVALID_PROGRAM_EXECUTABLE, -45) \
	X(CL_INVALID_KERNEL_NAME, -46) \
	X(CL_INVALID_KERNEL_DEFINITION, -47) \
	X(CL_INVALID_KERNEL, -48) \
	X(CL_INVALID_ARG_INDEX, -49) \
	X(CL_INVALID_ARG_VALUE, -50) \
	X(CL_INVALID_ARG_SIZE, -51) \
	X(CL_INVALID_KERNEL_ARGS, -52) \
	X(CL_INVALID_WORK_GROUP_SIZE, -54) \
	X(CL_INVALID_WORK_ITEM_SIZE, -55) \
	X(CL_INVALID_EVENT, -58) \
	X(CL_INVALID_OPERATION, -59) \
	X(CL_INVALID_BUFFER_SIZE, -61) \
	X(CL_INVALID_GLOBAL_WORK_SIZE, -63) \
	X(CL_INVALID_PROPERTY, -64) \
	X(CL_INVALID_SPEC_ID, -71) \
	X(CL_PLATFORM_NOT_FOUND_KHR, -1001)

#endif
