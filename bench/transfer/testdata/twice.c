// An OpenCL layer that makes each clEnqueueReadBuffer twice.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>

static const cl_icd_dispatch *next;

static cl_int twice(cl_command_queue q, cl_mem from, cl_bool blocking, size_t at, size_t size, void *to, cl_uint count, const cl_event *after, cl_event *event) {
	cl_int status = next->clEnqueueReadBuffer(q, from, blocking, at, size, to, count, after, NULL);
	return status ? status : next->clEnqueueReadBuffer(q, from, blocking, at, size, to, count, after, event);
}

cl_int clGetLayerInfo(cl_layer_info what, size_t room, void *value, size_t *size) {
	if (what != CL_LAYER_API_VERSION)
		return CL_INVALID_VALUE;
	if (value)
		*(cl_layer_api_version *)value = CL_LAYER_API_VERSION_100;
	if (size)
		*size = sizeof(cl_layer_api_version);
	return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint count, const cl_icd_dispatch *target, cl_uint *own_count, const cl_icd_dispatch **own) {
	static cl_icd_dispatch table = {.clEnqueueReadBuffer = twice};
	next = target, *own = &table, *own_count = sizeof table / sizeof(void *);
	return CL_SUCCESS;
}
