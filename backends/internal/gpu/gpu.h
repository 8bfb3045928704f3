// The state of an open runtime or device that the timed operations need.
#ifndef AB_GPU_H
#define AB_GPU_H

#include "../../driver/device_ops.h"
#include "api.h"

#define AB_SLOT(name, cuda, hip, parameters, arguments) AB_CALL_##name,
enum { AB_GPU_ALL_CALLS(AB_SLOT) AB_CALL_query, AB_CALL_none };

// A status holds the vendor's result, the call that gave it, and whether it refuses illegal arguments.
enum { AB_STATUS_CALL_SHIFT = 32 };
#define AB_STATUS_REFUSED ((ab_status)1 << 48)
// These statuses are the backend's own, and come from no call to the driver.
#define AB_STATUS_OWN(n) ((ab_status)AB_CALL_none << AB_STATUS_CALL_SHIFT | (n))
#define AB_TAKES_NO_ALIGNMENT AB_STATUS_OWN(1)
#define AB_TAKES_NO_OFFSET AB_STATUS_OWN(2)
#define AB_NO_HOST_MEMORY AB_STATUS_OWN(3)
#define AB_EMPTY_MAPPING AB_STATUS_OWN(4)
#define AB_NO_DEVICE_END AB_STATUS_OWN(5)
#define AB_PEER_FAILED AB_STATUS_OWN(6)

// Both vendors promise this alignment for every allocation.
enum { AB_PLAIN_ALIGNMENT = 256 };

typedef ab_result (*ab_query)(const void *own_calls, uint64_t address, int *known);

// A runtime has one of these, and each open device a copy with the last fields set.
typedef struct ab_gpu {
	AB_GPU_ALL_CALLS(AB_FIELD)

	ab_query query;
	const void *own_calls;
	unsigned pinned_flags, open_flags;
	uintptr_t arguments_end;
	int rocm_handles; // they hold an offset, and have their own rule of comparison
	int descriptor_by_address;
	size_t page;

	int device;
	size_t granule;
	int is_neighbor;     // it opens handles to another device's memory
	ab_pool shared_pool; // made at its first use
	uintptr_t go_device; // a cgo.Handle
} ab_gpu;

static inline ab_status ab_status_of(int call, ab_result result) {
	return result == 0 ? 0 : (ab_status)call << AB_STATUS_CALL_SHIFT | result;
}

#define AB_WRAPPER(name, cuda, hip, parameters, arguments)                       \
	static inline ab_status ab_gpu_##name(const ab_gpu *gpu, AB_UNPACK parameters) { \
		return ab_status_of(AB_CALL_##name, gpu->name arguments);                \
	}
AB_GPU_ALL_CALLS(AB_WRAPPER)

// These index ab_buffer.own.
enum { AB_DEVICE_POINTER, AB_MAPPED_SIZE, AB_PHYSICAL_HANDLE, AB_OPENED_BASE = 1, AB_IMPORTED_POOL = 1 };

// A kernel with its buffer and its shape.
typedef struct {
	ab_function function;
	ab_pointer memory;
	unsigned groups, group_size;
} ab_bound;

// Each fills the table of one kind of memory.
void ab_gpu_device_ops(ab_gpu *gpu, ab_ops *out);
void ab_gpu_virtual_ops(ab_gpu *gpu, ab_ops *out);
void ab_gpu_shared_virtual_ops(ab_gpu *gpu, ab_ops *out);
void ab_gpu_shared_pool_ops(ab_gpu *gpu, ab_ops *out);
void ab_gpu_pinned_ops(ab_gpu *gpu, ab_ops *out);
void ab_gpu_registered_ops(ab_gpu *gpu, ab_ops *out);
void ab_gpu_managed_ops(ab_gpu *gpu, ab_ops *out);

void ab_gpu_device_table(ab_gpu *gpu, int graphs, int pools, ab_device_ops *out);
ab_status ab_gpu_start(void *gpu, void *stream, void *bound, const ab_kernel_args *args);
ab_status ab_gpu_flush(void *gpu, void *stream);
ab_status ab_gpu_buffer_id(void *gpu, uint64_t address, uint64_t *id);
ab_status ab_gpu_try_export(const ab_gpu *gpu, int device);
ab_status ab_gpu_try_handle(const ab_gpu *gpu);
ab_status ab_gpu_granule(const ab_gpu *gpu, int device, size_t *out);

#endif
