//go:build linux && cgo

// A stream is an immediate command list, with a barrier between commands, since a list alone does not order them.
// Copies to and from the host go to a second such list on the copy engine, and graphs, which are closed lists,
// to a queue. A command for another of the three than the one before waits on the host for the stream.
#include <stdlib.h>

#include "state.h"

typedef enum { COMPUTE, COPY, GRAPH } path;

typedef struct {
	ze_command_list_handle_t lists[GRAPH];
	ze_command_queue_handle_t queue;
	abze_event end;
	path path; // of the latest command
	bool busy;
} stream;

static ze_command_queue_desc_t queue_in(uint32_t group) {
	return (ze_command_queue_desc_t){.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC, .ordinal = group, .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS};
}

static ab_status barrier(ze_command_list_handle_t list, ze_event_handle_t signal) { return abze.zeCommandListAppendBarrier(list, signal, 0, NULL); }

// A barrier would keep Intel's driver from making later small copies on the CPU, so it serves only where nothing else waits for a list.
static ab_status wait_for_list(abze_device *d, stream *s) {
	if (abze.zeCommandListHostSynchronize && !d->waits_by_event) {
		ab_status status = abze.zeCommandListHostSynchronize(s->lists[s->path], UINT64_MAX);
		// These two are a loader's answers for a driver that is older than the call.
		if (status != ZE_RESULT_ERROR_UNSUPPORTED_FEATURE && status != ZE_RESULT_ERROR_UNINITIALIZED)
			return status;
		d->waits_by_event = true;
	}
	if (!s->end.event)
		TRY(abze_create_event(d, 0, &s->end));
	TRY(barrier(s->lists[s->path], s->end.event));
	return abze_wait_event(&s->end);
}

static ab_status stream_wait(void *context, void *handle) {
	stream *s = handle;
	if (!s->busy)
		return 0;
	if (s->path == GRAPH) {
		TRY(abze.zeCommandQueueSynchronize(s->queue, UINT64_MAX));
	} else {
		TRY(wait_for_list(context, s));
	}
	s->busy = false;
	return 0;
}

// Makes a path the stream's present one, and creates it on first use.
static ab_status take(abze_device *d, stream *s, path next) {
	if (next != s->path)
		TRY(stream_wait(d, s));
	ze_command_queue_desc_t queue = queue_in(next == COPY ? d->adapter.copy_group : d->adapter.compute_group);
	if (next == GRAPH && !s->queue)
		TRY(abze.zeCommandQueueCreate(d->context, d->adapter.handle, &queue, &s->queue));
	if (next != GRAPH && !s->lists[next])
		TRY(abze.zeCommandListCreateImmediate(d->context, d->adapter.handle, &queue, &s->lists[next]));
	s->path = next;
	return 0;
}

// Makes a list ready for a command that must follow all before it.
static ab_status follow(abze_device *d, stream *s, path next) {
	TRY(take(d, s, next));
	if (s->busy)
		TRY(barrier(s->lists[next], NULL));
	s->busy = true;
	return 0;
}

static ab_status stream_create(void *context, void **out) {
	stream *s = calloc(1, sizeof *s);
	ab_status status = s ? take(context, s, COMPUTE) : ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
	if (status == 0)
		*out = s;
	else
		free(s);
	return status;
}

static ab_status stream_destroy(void *context, void *handle) {
	stream *s = handle;
	for (path p = COMPUTE; p < GRAPH; p++)
		if (s->lists[p])
			TRY(abze.zeCommandListDestroy(s->lists[p]));
	if (s->queue)
		TRY(abze.zeCommandQueueDestroy(s->queue));
	TRY(abze_destroy_event(&s->end));
	free(s);
	return 0;
}

// Nothing is held back.
static ab_status stream_flush(void *context, void *handle) { return 0; }

static ab_status launch(void *context, void *handle, void *kernel, const ab_kernel_args *args) {
	stream *s = handle;
	TRY(follow(context, s, COMPUTE));
	return abze_append_launch(s->lists[COMPUTE], kernel, args->words, NULL);
}

static char *address(const ab_place *p) { return (char *)(p->buffer.host ? p->buffer.host : abze_pointer(&p->buffer)) + p->offset; }

// Within a device's own memory, its compute units copy faster than its copy engine.
static ab_status copy(void *context, void *handle, const ab_place *to, const ab_place *from, size_t size) {
	stream *s = handle;
	TRY(follow(context, s, to->region == AB_REGION_DEVICE && from->region == AB_REGION_DEVICE ? COMPUTE : COPY));
	return abze.zeCommandListAppendMemoryCopy(s->lists[s->path], address(to), address(from), size, NULL, 0, NULL);
}

static ab_status event_create(void *context, void **out) {
	abze_event *e = malloc(sizeof *e);
	ab_status status = e ? abze_create_event(context, 0, e) : ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
	if (status == 0)
		*out = e;
	else
		free(e);
	return status;
}

static ab_status event_destroy(void *context, void *event) {
	TRY(abze_destroy_event(event));
	free(event);
	return 0;
}

static ab_status event_record(void *context, void *handle, void *event) {
	stream *s = handle;
	if (s->path == GRAPH)
		TRY(take(context, s, COMPUTE));
	s->busy = true;
	return barrier(s->lists[s->path], ((abze_event *)event)->event);
}

static ab_status event_wait(void *context, void *event) { return abze_wait_event(event); }

static ab_status record_chain(ze_command_list_handle_t list, abze_kernel *kernel, const ab_kernel_args *args, size_t count) {
	for (size_t i = 0; i < count; i++) {
		if (i > 0)
			TRY(barrier(list, NULL));
		TRY(abze_append_launch(list, kernel, args[i].words, NULL));
	}
	return abze.zeCommandListClose(list);
}

static ab_status graph_build(void *context, void *handle, void *kernel, const ab_kernel_args *args, size_t count, void **graph) {
	abze_device *d = context;
	ze_command_list_desc_t list = {.stype = ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC, .commandQueueGroupOrdinal = d->adapter.compute_group};
	TRY(abze.zeCommandListCreate(d->context, d->adapter.handle, &list, graph));
	ab_status status = record_chain(*graph, kernel, args, count);
	if (status != 0)
		abze.zeCommandListDestroy(*graph);
	return status;
}

static ab_status graph_launch(void *context, void *handle, void *graph) {
	stream *s = handle;
	TRY(stream_wait(context, s));
	TRY(take(context, s, GRAPH));
	s->busy = true;
	return abze.zeCommandQueueExecuteCommandLists(s->queue, 1, &graph, NULL);
}

static ab_status graph_destroy(void *context, void *graph) { return abze.zeCommandListDestroy(graph); }

void abze_add_streams(ab_device_ops *ops) {
	ops->stream_create = stream_create;
	ops->stream_destroy = stream_destroy;
	ops->stream_flush = stream_flush;
	ops->stream_wait = stream_wait;
	ops->launch = launch;
	ops->event_create = event_create;
	ops->event_destroy = event_destroy;
	ops->event_record = event_record;
	ops->event_wait = event_wait;
	ops->graph_build = graph_build;
	ops->graph_launch = graph_launch;
	ops->graph_destroy = graph_destroy;
	ops->copy = copy;
	abze_add_copy_memory(ops);
}
