// An OpenCL layer that makes one device sick. SPOILED or SLOWED is its index.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <stdlib.h>

static const cl_icd_dispatch *next;

static int is_named(const char *variable, cl_command_queue q) {
	cl_device_id device, all[16];
	cl_platform_id platform;
	cl_uint count = 0;
	next->clGetCommandQueueInfo(q, CL_QUEUE_DEVICE, sizeof device, &device, NULL);
	next->clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL);
	next->clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 16, all, &count);
	const char *index = getenv(variable);
	return index && (cl_uint)atoi(index) < count && all[atoi(index)] == device;
}

// A slowed device does each thing four times. A spoiled one leaves out the last group of a launch, and the last word of a copy.
#define SICKLY(spoil, call)                                \
	if (is_named("SPOILED", q))                            \
		spoil;                                             \
	for (int i = 0; i < 3 && is_named("SLOWED", q); i++) { \
		cl_event *event = NULL;                            \
		call;                                              \
	}                                                      \
	return call

static cl_int launch(cl_command_queue q, cl_kernel k, cl_uint dimensions, const size_t *offset, const size_t *global, const size_t *local, cl_uint count,
                     const cl_event *after, cl_event *event) {
	size_t items = *global;
	SICKLY(items -= items > *local ? *local : 0, next->clEnqueueNDRangeKernel(q, k, 1, offset, &items, local, count, after, event));
}

static cl_int copy(cl_command_queue q, cl_bool blocking, void *to, const void *from, size_t size, cl_uint count, const cl_event *after, cl_event *event) {
	SICKLY(size -= size > 8 ? 8 : 0, next->clEnqueueSVMMemcpy(q, blocking, to, from, size, count, after, event));
}

cl_int clGetLayerInfo(cl_layer_info what, size_t room, void *value, size_t *size) {
	if (value && what == CL_LAYER_API_VERSION)
		*(cl_layer_api_version *)value = CL_LAYER_API_VERSION_100;
	if (size)
		*size = sizeof(cl_layer_api_version);
	return what == CL_LAYER_API_VERSION ? CL_SUCCESS : CL_INVALID_VALUE;
}

cl_int clInitLayer(cl_uint count, const cl_icd_dispatch *target, cl_uint *own_count, const cl_icd_dispatch **own) {
	static cl_icd_dispatch table = {.clEnqueueNDRangeKernel = launch, .clEnqueueSVMMemcpy = copy};
	next = target, *own = &table, *own_count = sizeof table / sizeof(void *);
	return CL_SUCCESS;
}
