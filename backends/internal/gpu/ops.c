//go:build linux && cgo

#include <string.h>
#include <sys/mman.h>

#include "buffers.h"

static ab_status device_alloc(void *gpu, size_t size, size_t align, ab_buffer *out) {
	if (!implied(align, AB_PLAIN_ALIGNMENT))
		return AB_TAKES_NO_ALIGNMENT;
	ab_pointer p = 0;
	ab_status status = ab_gpu_device_alloc(gpu, &p, size);
	*out = on_device(p, size);
	return refused_if(size == 0, status);
}

static ab_status device_free(void *gpu, ab_buffer *b) { return ab_gpu_device_free(gpu, b->address); }

// A fill of device memory, and a copy to it from pageable memory, may return before they are done.
static ab_status device_touch(void *gpu, ab_buffer *b) { return and_wait(gpu, ab_gpu_fill(gpu, b->address, 0, b->size)); }

static ab_status device_write(void *gpu, ab_buffer *b, size_t offset, const void *from, size_t size) {
	return and_wait(gpu, ab_gpu_copy_in(gpu, b->address + offset, from, size));
}

static ab_status device_read(void *gpu, ab_buffer *b, size_t offset, void *to, size_t size) {
	return ab_gpu_copy_out(gpu, to, b->address + offset, size);
}

// CUDA documents only the export of a base pointer, so an MPI library looks that up first.
static ab_status export_handle(void *context, ab_buffer *b, size_t offset, ab_handle *out) {
	const ab_gpu *gpu = context;
	*out = (ab_handle){.size = b->size, .offset = offset, .fd = -1};
	ab_pointer p = b->address + offset;
	size_t size;
	if (offset != 0 && !gpu->rocm_handles)
		TRY(ab_gpu_address_range(gpu, &p, &size, p));
	return ab_gpu_ipc_export(gpu, (ab_ipc_handle *)out->bytes, p);
}

// Both vendors return the allocation's base, although ROCm's handle holds the offset.
static ab_status open_handle(void *context, const ab_handle *handle, ab_buffer *out) {
	const ab_gpu *gpu = context;
	ab_ipc_handle bytes;
	memcpy(&bytes, handle->bytes, sizeof bytes);
	ab_pointer base = 0;
	TRY(ab_gpu_ipc_open(gpu, &base, bytes, gpu->open_flags));
	*out = on_device(base + handle->offset, handle->size - handle->offset);
	out->own[AB_OPENED_BASE] = base;
	return 0;
}

static ab_status close_handle(void *gpu, ab_buffer *opened) { return ab_gpu_ipc_close(gpu, opened->own[AB_OPENED_BASE]); }

static ab_status query(void *context, uint64_t address, int *known) {
	const ab_gpu *gpu = context;
	return ab_status_of(AB_CALL_query, gpu->query(gpu->own_calls, address, known));
}

ab_ops ab_gpu_opaque_ops(ab_gpu *gpu) {
	return (ab_ops){.context = gpu, .query = query, .touch = device_touch, .write = device_write, .read = device_read};
}

void ab_gpu_device_ops(ab_gpu *gpu, ab_ops *out) {
	*out = ab_gpu_opaque_ops(gpu);
	out->alloc = device_alloc, out->free = device_free;
	out->export_handle = export_handle, out->open_handle = open_handle, out->close_handle = close_handle;
	out->compare = gpu->rocm_handles ? ab_compare_rocm : ab_compare_whole;
}

// The device may see host memory at another address. HIP answers size 0 with a null pointer.
static ab_status on_host(void *gpu, void *host, size_t size, ab_buffer *out) {
	*out = (ab_buffer){.host = host, .address = (uintptr_t)host, .size = size};
	return host ? ab_gpu_host_mapping(gpu, &out->own[AB_DEVICE_POINTER], host, 0) : 0;
}

static ab_status pinned_alloc(void *context, size_t size, size_t align, ab_buffer *out) {
	const ab_gpu *gpu = context;
	if (!implied(align, AB_PLAIN_ALIGNMENT))
		return AB_TAKES_NO_ALIGNMENT;
	void *host = NULL;
	ab_status status = ab_gpu_host_alloc(gpu, &host, size, gpu->pinned_flags);
	if (status == 0 && (status = on_host(context, host, size, out)) != 0)
		ab_gpu_host_free(gpu, host);
	return refused_if(size == 0, status);
}

static ab_status pinned_free(void *gpu, ab_buffer *b) { return ab_gpu_host_free(gpu, b->host); }

void ab_gpu_pinned_ops(ab_gpu *gpu, ab_ops *out) {
	*out = (ab_ops){.context = gpu, .alloc = pinned_alloc, .free = pinned_free, .query = query};
}

static ab_status pin(void *gpu, void *host, size_t size, ab_buffer *out) {
	ab_status status = ab_gpu_host_register(gpu, host, size, AB_REGISTER_MAPPED);
	if (status == 0 && (status = on_host(gpu, host, size, out)) != 0)
		ab_gpu_host_unregister(gpu, host);
	return refused_if(size == 0, status);
}

static ab_status unpin(void *gpu, ab_buffer *pinned) { return ab_gpu_host_unregister(gpu, pinned->host); }

static ab_status registered_alloc(void *context, size_t size, size_t align, ab_buffer *out) {
	const ab_gpu *gpu = context;
	if (!implied(align, gpu->page))
		return AB_TAKES_NO_ALIGNMENT;
	if (size == 0)
		return AB_EMPTY_MAPPING;
	void *host = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (host == MAP_FAILED)
		return AB_NO_HOST_MEMORY;
	ab_status status = pin(context, host, size, out);
	if (status != 0)
		munmap(host, size);
	return status;
}

static ab_status registered_free(void *gpu, ab_buffer *b) {
	ab_status status = unpin(gpu, b);
	if (status == 0)
		munmap(b->host, b->size);
	return status;
}

void ab_gpu_registered_ops(ab_gpu *gpu, ab_ops *out) {
	*out = (ab_ops){
		.context = gpu, .alloc = registered_alloc, .free = registered_free, .query = query,
		.pin = pin, .unpin = unpin,
	};
}

static ab_status managed_alloc(void *gpu, size_t size, size_t align, ab_buffer *out) {
	if (!implied(align, AB_PLAIN_ALIGNMENT))
		return AB_TAKES_NO_ALIGNMENT;
	ab_pointer p = 0;
	ab_status status = ab_gpu_managed_alloc(gpu, &p, size, AB_ATTACH_GLOBAL);
	*out = on_device(p, size);
	out->host = (void *)(uintptr_t)p;
	return refused_if(size == 0, status);
}

void ab_gpu_managed_ops(ab_gpu *gpu, ab_ops *out) {
	*out = (ab_ops){.context = gpu, .alloc = managed_alloc, .free = device_free, .query = query};
}

// Returns the status of exporting a new buffer, or 0 if there is no room for one.
ab_status ab_gpu_try_handle(const ab_gpu *gpu) {
	ab_pointer p;
	ab_ipc_handle handle;
	if (ab_gpu_device_alloc(gpu, &p, 2 << 20) != 0)
		return 0;
	ab_status status = ab_gpu_ipc_export(gpu, &handle, p);
	ab_gpu_device_free(gpu, p);
	return status;
}
