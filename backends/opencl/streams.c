//go:build linux && cgo

// The device's table. A stream is an in-order queue, an event is a marker, and a graph is a command buffer.
#include <stdlib.h>
#include <unistd.h>

#include "opencl.h"

static ab_status wait_idle(void *context) { return clFinish(((ab_cl_streams *)context)->queue); }

static ab_status stream_create(void *context, void **stream) {
	const ab_cl_streams *s = context;
	int32_t status = 0;
	*stream = clCreateCommandQueue(s->context, s->device, 0, &status);
	return status;
}

static ab_status stream_destroy(void *context, void *stream) { return clReleaseCommandQueue(stream); }
static ab_status stream_flush(void *context, void *stream) { return clFlush(stream); }
static ab_status stream_wait(void *context, void *stream) { return clFinish(stream); }

// A kernel keeps its arguments between launches, so programs set only those that change.
static ab_status set_arguments(ab_cl_bound *b, const ab_kernel_args *args) {
	for (uint32_t i = 0; i < 4; i++) {
		if (b->args.words[i] != args->words[i])
			TRY(clSetKernelArg(b->kernel, i + 1, sizeof args->words[i], &args->words[i]));
		b->args.words[i] = args->words[i];
	}
	return 0;
}

static ab_status launch(void *context, void *stream, void *bound, const ab_kernel_args *args) {
	ab_cl_bound *b = bound;
	TRY(set_arguments(b, args));
	return clEnqueueNDRangeKernel(stream, b->kernel, 1, NULL, &b->all, &b->group, 0, NULL, NULL);
}

// OpenCL makes a new event for each command, so an event of the table is a place for one.
static ab_status event_create(void *context, void **event) {
	return (*event = calloc(1, sizeof(ab_cl_event))) ? 0 : CL_OUT_OF_HOST_MEMORY;
}

static ab_status event_destroy(void *context, void *event) { return free(event), 0; }

static ab_status event_record(void *context, void *stream, void *event) {
	TRY(clEnqueueMarkerWithWaitList(stream, 0, NULL, event));
	return clFlush(stream);
}

static ab_status event_wait(void *context, void *event) { return ab_cl_finish(*(ab_cl_event *)event); }

// Early versions of the extension order commands only by their sync points, even on an in-order queue.
static ab_status record_launches(const ab_cl_streams *s, ab_cl_commands commands, ab_cl_bound *b, const ab_kernel_args *args, size_t count) {
	uint32_t previous = 0, point = 0;
	for (size_t i = 0; i < count; i++, previous = point) {
		TRY(set_arguments(b, &args[i]));
		TRY(s->graph.clCommandNDRangeKernelKHR(commands, NULL, NULL, b->kernel, 1, NULL, &b->all, &b->group, i > 0, i > 0 ? &previous : NULL, &point, NULL));
	}
	return s->graph.clFinalizeCommandBufferKHR(commands);
}

static ab_status graph_build(void *context, void *stream, void *bound, const ab_kernel_args *args, size_t count, void **graph) {
	const ab_cl_streams *s = context;
	ab_cl_queue queue = stream;
	int32_t created = 0;
	*graph = s->graph.clCreateCommandBufferKHR(1, &queue, NULL, &created);
	TRY(created);
	ab_status status = record_launches(s, *graph, bound, args, count);
	if (status != 0)
		s->graph.clReleaseCommandBufferKHR(*graph);
	return status;
}

// A command buffer is refused while it is pending, and a driver may end that state in a callback
// that runs after clFinish has returned. So a refusal stands only if it lasts for a second.
static ab_status graph_launch(void *context, void *stream, void *graph) {
	enum { PAUSE_MICROSECONDS = 100, MOST_TRIES = 10000 };
	const ab_cl_streams *s = context;
	for (int tries = 1;; tries++) {
		ab_status status = s->graph.clEnqueueCommandBufferKHR(0, NULL, graph, 0, NULL, NULL);
		if (status != CL_INVALID_OPERATION || tries == MOST_TRIES)
			return status;
		usleep(PAUSE_MICROSECONDS);
	}
}

static ab_status graph_destroy(void *context, void *graph) { return ((ab_cl_streams *)context)->graph.clReleaseCommandBufferKHR(graph); }

static const ab_cl_memory *memory_of(const ab_place *p) { return p->region == AB_REGION_DEVICE ? p->memory->context : NULL; }

// Returns NULL for a place that a pointer names.
static ab_cl_mem object_of(const ab_place *p) {
	return memory_of(p) && memory_of(p)->kind == AB_CL_PLAIN ? (ab_cl_mem)(uintptr_t)p->buffer.own[0] : NULL;
}

static void *pointer_of(const ab_place *p) { return (memory_of(p) ? (char *)(uintptr_t)p->buffer.address : (char *)p->buffer.host) + p->offset; }

static ab_status copy(void *context, void *stream, const ab_place *to, const ab_place *from, size_t size) {
	ab_cl_mem target = object_of(to), source = object_of(from);
	if (target && source)
		return ab_cl_buffer.clEnqueueCopyBuffer(stream, source, target, from->offset, to->offset, size, 0, NULL, NULL);
	if (target)
		return ab_cl_buffer.clEnqueueWriteBuffer(stream, target, CL_FALSE, to->offset, size, pointer_of(from), 0, NULL, NULL);
	if (source)
		return ab_cl_buffer.clEnqueueReadBuffer(stream, source, CL_FALSE, from->offset, size, pointer_of(to), 0, NULL, NULL);
	return ab_cl_copy_pointers(memory_of(to) ? memory_of(to) : memory_of(from), stream, CL_FALSE, pointer_of(to), pointer_of(from), size);
}

// OpenCL has no call that pins memory. NVIDIA and AMD both advise mapping a buffer that the driver allocated on the host.
static ab_status pinned_alloc(void *context, size_t size, ab_buffer *out) {
	const ab_cl_streams *s = context;
	int32_t status = 0;
	ab_cl_mem made = ab_cl_buffer.clCreateBuffer(s->context, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, size, NULL, &status);
	TRY(status);
	void *host = ab_cl_buffer.clEnqueueMapBuffer(s->queue, made, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, size, 0, NULL, NULL, &status);
	if (status != 0)
		ab_cl_buffer.clReleaseMemObject(made);
	*out = (ab_buffer){.host = host, .size = size, .own = {(uintptr_t)made}};
	return status;
}

static ab_status pinned_free(void *context, ab_buffer *buffer) {
	const ab_cl_streams *s = context;
	ab_cl_mem made = (ab_cl_mem)(uintptr_t)buffer->own[0];
	TRY(ab_cl_buffer.clEnqueueUnmapMemObject(s->queue, made, buffer->host, 0, NULL, NULL));
	TRY(clFinish(s->queue));
	return ab_cl_buffer.clReleaseMemObject(made);
}

void ab_cl_fill_device_ops(ab_cl_streams *s) {
	s->ops = (ab_device_ops){
	    .context = s, .wait_idle = wait_idle,
	    .stream_create = stream_create, .stream_destroy = stream_destroy, .stream_flush = stream_flush, .stream_wait = stream_wait,
	    .launch = launch,
	    .event_create = event_create, .event_destroy = event_destroy, .event_record = event_record, .event_wait = event_wait,
	    .copy = copy, .pinned_alloc = pinned_alloc, .pinned_free = pinned_free,
	};
	if (s->graph.clCreateCommandBufferKHR) {
		s->ops.graph_build = graph_build;
		s->ops.graph_launch = graph_launch;
		s->ops.graph_destroy = graph_destroy;
	}
}
