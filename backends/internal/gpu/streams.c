//go:build linux && cgo

// The table of device_ops.h. Kernel.Launch and the tables of ops.h use the default stream, which these streams do not wait for.

#include "buffers.h"

static ab_status wait_idle(void *gpu) { return ab_gpu_wait(gpu, NULL); }

static ab_status stream_create(void *gpu, void **stream) { return ab_gpu_stream_create(gpu, stream, AB_NON_BLOCKING); }
static ab_status stream_destroy(void *gpu, void *stream) { return ab_gpu_stream_destroy(gpu, stream); }
static ab_status stream_wait(void *gpu, void *stream) { return ab_gpu_wait(gpu, stream); }

// A runtime may delay a command until its stream is queried.
ab_status ab_gpu_flush(void *gpu, void *stream) {
	ab_status status = ab_gpu_poll(gpu, stream);
	return (ab_result)status == AB_NOT_READY ? 0 : status;
}

// The arguments are passed in one buffer, which is the only form that ROCm 5 documents.
ab_status ab_gpu_start(void *context, void *stream, void *bound, const ab_kernel_args *args) {
	const ab_gpu *gpu = context;
	const ab_bound *k = bound;
	struct { ab_pointer memory; ab_kernel_args args; } packed = {k->memory, *args};
	size_t size = sizeof packed;
	void *options[] = {(void *)AB_ARGUMENTS_AT, &packed, (void *)AB_ARGUMENTS_SIZE, &size, (void *)gpu->arguments_end};
	return ab_gpu_launch(gpu, k->function, k->groups, 1, 1, k->group_size, 1, 1, 0, stream, NULL, options);
}

static ab_status event_create(void *gpu, void **event) { return ab_gpu_event_create(gpu, event, AB_UNTIMED_EVENT); }
static ab_status event_destroy(void *gpu, void *event) { return ab_gpu_event_destroy(gpu, event); }
static ab_status event_record(void *gpu, void *stream, void *event) { return ab_gpu_event_record(gpu, event, stream); }
static ab_status event_wait(void *gpu, void *event) { return ab_gpu_event_wait(gpu, event); }

// A capture must be ended even after a launch has failed, or the stream stays unusable.
static ab_status graph_build(void *gpu, void *stream, void *bound, const ab_kernel_args *args, size_t count, void **out) {
	TRY(ab_gpu_capture_begin(gpu, stream, AB_CAPTURE_THIS_THREAD));
	ab_status status = 0;
	for (size_t i = 0; i < count && status == 0; i++)
		status = ab_gpu_start(gpu, stream, bound, &args[i]);
	ab_graph graph = NULL;
	ab_status ended = ab_gpu_capture_end(gpu, stream, &graph);
	if (status == 0)
		status = ended != 0 ? ended : ab_gpu_instantiate(gpu, out, graph, 0);
	ab_status destroyed = graph ? ab_gpu_graph_destroy(gpu, graph) : 0;
	return status != 0 ? status : destroyed;
}

static ab_status graph_launch(void *gpu, void *stream, void *graph) { return ab_gpu_replay(gpu, graph, stream); }
static ab_status graph_destroy(void *gpu, void *graph) { return ab_gpu_ready_graph_destroy(gpu, graph); }

static int on_host(const ab_place *p) { return p->region == AB_REGION_PAGEABLE || p->region == AB_REGION_PINNED; }
static char *host_pointer(const ab_place *p) { return (char *)p->buffer.host + p->offset; }
static ab_pointer device_pointer(const ab_place *p) { return p->buffer.own[AB_DEVICE_POINTER] + p->offset; }

// With unified addresses, the call for a copy within a device also serves between two.
static ab_status copy(void *gpu, void *stream, const ab_place *to, const ab_place *from, size_t size) {
	if (on_host(to) && on_host(from))
		return AB_NO_DEVICE_END;
	if (on_host(from))
		return ab_gpu_queue_in(gpu, device_pointer(to), host_pointer(from), size, stream);
	if (on_host(to))
		return ab_gpu_queue_out(gpu, host_pointer(to), device_pointer(from), size, stream);
	return ab_gpu_queue_across(gpu, device_pointer(to), device_pointer(from), size, stream);
}

static ab_status pinned_alloc(void *gpu, size_t size, ab_buffer *out) {
	void *host = NULL;
	TRY(ab_gpu_host_alloc(gpu, &host, size, 0));
	*out = (ab_buffer){.host = host, .address = (uintptr_t)host, .size = size};
	return 0;
}

static ab_status pinned_free(void *gpu, ab_buffer *b) { return ab_gpu_host_free(gpu, b->host); }

static ab_status pool_alloc(void *gpu, void *stream, size_t size, ab_buffer *out) {
	ab_pointer p = 0;
	TRY(ab_gpu_pool_alloc(gpu, &p, size, stream));
	*out = on_device(p, size);
	return 0;
}

static ab_status pool_free(void *gpu, void *stream, ab_buffer *b) { return ab_gpu_pool_free(gpu, b->address, stream); }

// These two are in neighbor.go, because each vendor has its own way to change devices.
ab_status ab_gpu_peer_alloc(void *gpu, size_t size, ab_buffer *out);
ab_status ab_gpu_peer_free(void *gpu, ab_buffer *b);

// ROCm writes only the low 32 bits.
ab_status ab_gpu_buffer_id(void *gpu, uint64_t address, uint64_t *id) {
	*id = 0;
	return ab_gpu_pointer_fact(gpu, id, AB_BUFFER_ID, address);
}

static ab_status address_range(void *gpu, uint64_t address, uint64_t *base, uint64_t *size) {
	return ab_gpu_address_range(gpu, base, size, address);
}

void ab_gpu_device_table(ab_gpu *gpu, int graphs, int pools, ab_device_ops *out) {
	*out = (ab_device_ops){
		.context = gpu, .wait_idle = wait_idle,
		.stream_create = stream_create, .stream_destroy = stream_destroy, .stream_flush = ab_gpu_flush, .stream_wait = stream_wait,
		.launch = ab_gpu_start,
		.event_create = event_create, .event_destroy = event_destroy, .event_record = event_record, .event_wait = event_wait,
		.copy = copy, .pinned_alloc = pinned_alloc, .pinned_free = pinned_free,
		.peer_alloc = ab_gpu_peer_alloc, .peer_free = ab_gpu_peer_free,
		.buffer_id = ab_gpu_buffer_id, .address_range = address_range,
	};
	if (graphs)
		out->graph_build = graph_build, out->graph_launch = graph_launch, out->graph_destroy = graph_destroy;
	if (pools)
		out->pool_alloc = pool_alloc, out->pool_free = pool_free;
}
