// Queues, command lists and events. A kernel at the head of a queue starts when it is submitted,
// but everything else happens only when it is waited for. Two commands need a barrier between them.
#include "double.h"

#include <time.h>

#include "run_c.h"

typedef struct {
	enum { BARRIER, COPY, FILL, LAUNCH } kind;
	void *to;
	const void *from;
	size_t size;
	int pattern;
	ab_entry entry;
	ab_launch launch;
	ze_event_handle_t signal;
} command;

typedef struct {
	command *all;
	size_t count, room;
} commands;

struct _ze_command_queue_handle_t {
	void *for_the_loader;
	uint32_t group;
	commands pending;
	size_t next;
	ze_command_list_handle_t executing;
	bool started; // the next command is a kernel that is running
	uint64_t start;
	ab_run run;
};

struct _ze_command_list_handle_t {
	void *for_the_loader;
	bool closed, executing;
	uint32_t group;
	commands recorded;
	ze_command_queue_handle_t immediate;
};

struct _ze_event_pool_handle_t {
	void *for_the_loader;
	uint32_t flags, events;
};

struct _ze_event_handle_t {
	void *for_the_loader;
	ze_event_pool_handle_t pool;
	ze_command_queue_handle_t awaits; // the queue that will signal it
	bool signalled;
	ze_kernel_timestamp_data_t ticks;
};

static int busy_queues;

bool queue_is_busy(void) { return busy_queues > 0; }

static void add(commands *list, command c) {
	REQUIRE(c.kind == BARRIER || list->count == 0 || list->all[list->count - 1].kind == BARRIER);
	if (list->count == list->room)
		list->all = realloc(list->all, (list->room = 2 * list->room + 4) * sizeof c);
	list->all[list->count++] = c;
}

static uint64_t ticks(void) {
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (now.tv_sec * 1000000000ull + now.tv_nsec) / (1e9 / TICKS_A_SECOND);
}

static void start_kernel(ze_command_queue_handle_t q) {
	command *c = &q->pending.all[q->next];
	if (c->kind == LAUNCH && !q->started) {
		q->started = true, q->start = ticks();
		REQUIRE(ab_run_start(&q->run, c->entry, c->launch) == 0);
	}
}

static void submit(ze_command_queue_handle_t q, command c) {
	if (c.signal)
		REQUIRE(!c.signal->signalled && !c.signal->awaits), c.signal->awaits = q;
	busy_queues += q->pending.count == 0;
	add(&q->pending, c);
	while (q->next + 1 < q->pending.count && q->pending.all[q->next].kind == BARRIER && !q->pending.all[q->next].signal)
		q->next++;
	start_kernel(q);
}

static void run_next(ze_command_queue_handle_t q) {
	start_kernel(q);
	command c = q->pending.all[q->next++];
	if (c.kind == COPY)
		memcpy(c.to, c.from, c.size);
	if (c.kind == FILL)
		memset(c.to, c.pattern, c.size);
	ab_run_wait(&q->run);
	q->started = false;
	if (c.signal) {
		// The counter wraps during every kernel.
		uint64_t wrap = 1ull << TICK_BITS;
		c.signal->ticks = (ze_kernel_timestamp_data_t){wrap - 1, ((getenv("DOUBLE_ONE_SECOND") ? TICKS_A_SECOND : ticks() - q->start) - 1) % wrap};
		c.signal->signalled = true, c.signal->awaits = NULL;
	}
	if (q->next == q->pending.count)
		q->next = q->pending.count = 0, busy_queues--;
}

static ze_result_t create_queue(ze_context_handle_t c, ze_device_handle_t d, const ze_command_queue_desc_t *desc, ze_command_queue_handle_t *queue) {
	REQUIRE_TYPE(desc, ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC);
	// In any other mode, a driver may block in the submission while the kernel waits for the host.
	REQUIRE(desc->mode == ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS && desc->index == 0 && desc->ordinal <= COMPUTE_GROUP);
	*queue = create(sizeof **queue);
	return (*queue)->group = desc->ordinal, OK;
}

static ze_result_t destroy_queue(ze_command_queue_handle_t q) { return REQUIRE(q->pending.count == 0), free(q->pending.all), destroy(q); }

static ze_result_t execute(ze_command_queue_handle_t q, uint32_t count, ze_command_list_handle_t *lists, ze_fence_handle_t fence) {
	ze_command_list_handle_t list = lists[0];
	REQUIRE(count == 1 && !q->executing && !list->executing && list->closed && !list->immediate && list->group == q->group);
	q->executing = list, list->executing = true;
	for (size_t i = 0; i < list->recorded.count; i++)
		submit(q, list->recorded.all[i]);
	return OK;
}

static ze_result_t synchronize(ze_command_queue_handle_t q, uint64_t timeout) {
	REQUIRE(timeout == UINT64_MAX);
	while (q->pending.count > 0)
		run_next(q);
	if (q->executing)
		q->executing->executing = false;
	return q->executing = NULL, OK;
}

static ze_result_t create_list(ze_context_handle_t c, ze_device_handle_t d, const ze_command_list_desc_t *desc, ze_command_list_handle_t *list) {
	REQUIRE_TYPE(desc, ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC);
	*list = create(sizeof **list);
	return (*list)->group = desc->commandQueueGroupOrdinal, OK;
}

static ze_result_t create_immediate(ze_context_handle_t c, ze_device_handle_t d, const ze_command_queue_desc_t *desc, ze_command_list_handle_t *list) {
	*list = create(sizeof **list);
	(*list)->group = desc->ordinal;
	return create_queue(c, d, desc, &(*list)->immediate);
}

static ze_result_t reset_list(ze_command_list_handle_t list) {
	REQUIRE(!list->executing && !list->immediate);
	return list->closed = false, list->recorded.count = 0, OK;
}

static ze_result_t destroy_list(ze_command_list_handle_t list) {
	REQUIRE(!list->executing);
	if (list->immediate)
		destroy_queue(list->immediate);
	return free(list->recorded.all), destroy(list);
}

static ze_result_t close_list(ze_command_list_handle_t list) { return REQUIRE(!list->immediate), list->closed = true, OK; }

static ze_result_t append(ze_command_list_handle_t list, command c) {
	REQUIRE(!list->closed);
	if (list->immediate)
		submit(list->immediate, c);
	else
		add(&list->recorded, c);
	return OK;
}

static void *view_or_host(const void *pointer, size_t size) {
	void *view = device_view(pointer, size);
	return view ? view : (void *)pointer;
}

#define EVENTS ze_event_handle_t signal, uint32_t wait_count, ze_event_handle_t *waits

static ze_result_t wait_list(ze_command_list_handle_t list, uint64_t timeout) { return REQUIRE(list->immediate), synchronize(list->immediate, timeout); }

static ze_result_t append_barrier(ze_command_list_handle_t list, EVENTS) { return REQUIRE(!getenv("DOUBLE_NO_BARRIERS")), append(list, (command){BARRIER, .signal = signal}); }

static ze_result_t append_copy(ze_command_list_handle_t list, void *to, const void *from, size_t size, EVENTS) {
	return append(list, (command){COPY, view_or_host(to, size), view_or_host(from, size), size, .signal = signal});
}

static ze_result_t append_fill(ze_command_list_handle_t list, void *to, const void *pattern, size_t pattern_size, size_t size, EVENTS) {
	REQUIRE(pattern_size == 1);
	return append(list, (command){FILL, view_or_host(to, size), .size = size, .pattern = *(const char *)pattern, .signal = signal});
}

static ze_result_t append_launch(ze_command_list_handle_t list, ze_kernel_handle_t kernel, const ze_group_count_t *count, EVENTS) {
	REQUIRE(list->group == COMPUTE_GROUP && count->groupCountY == 1 && count->groupCountZ == 1);
	command c = {LAUNCH, .signal = signal};
	c.entry = snapshot(kernel, &c.launch);
	c.launch.groups = count->groupCountX;
	return append(list, c);
}

static ze_result_t create_pool(ze_context_handle_t c, const ze_event_pool_desc_t *desc, uint32_t count, ze_device_handle_t *devices,
                               ze_event_pool_handle_t *pool) {
	REQUIRE_TYPE(desc, ZE_STRUCTURE_TYPE_EVENT_POOL_DESC);
	REQUIRE(desc->count == 1);
	*pool = create(sizeof **pool);
	return (*pool)->flags = desc->flags, OK;
}

static ze_result_t destroy_pool(ze_event_pool_handle_t pool) { return REQUIRE(pool->events == 0), destroy(pool); }

static ze_result_t create_event(ze_event_pool_handle_t pool, const ze_event_desc_t *desc, ze_event_handle_t *event) {
	REQUIRE_TYPE(desc, ZE_STRUCTURE_TYPE_EVENT_DESC);
	// Without the host's scope, the event may be signalled while results are still in the device's cache.
	REQUIRE(desc->index == 0 && pool->events++ == 0 && (desc->signal & ZE_EVENT_SCOPE_FLAG_HOST));
	*event = create(sizeof **event);
	return (*event)->pool = pool, OK;
}

static ze_result_t destroy_event(ze_event_handle_t e) { return REQUIRE(!e->awaits), e->pool->events--, destroy(e); }
static ze_result_t reset_event(ze_event_handle_t e) { return REQUIRE(!e->awaits), e->signalled = false, OK; }

static ze_result_t wait_event(ze_event_handle_t e, uint64_t timeout) {
	REQUIRE(timeout == UINT64_MAX && (e->pool->flags & ZE_EVENT_POOL_FLAG_HOST_VISIBLE) && (e->signalled || e->awaits));
	while (e->awaits)
		run_next(e->awaits);
	return OK;
}

static ze_result_t get_ticks(ze_event_handle_t e, ze_kernel_timestamp_result_t *result) {
	REQUIRE(e->pool->flags & ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP);
	return e->signalled ? (result->global = result->context = e->ticks, OK) : ZE_RESULT_NOT_READY;
}

ze_result_t zeGetCommandListProcAddrTable(ze_api_version_t version, ze_command_list_dditable_t *t) {
	t->pfnCreate = create_list;
	t->pfnCreateImmediate = create_immediate;
	t->pfnDestroy = destroy_list;
	t->pfnClose = close_list;
	t->pfnReset = reset_list;
	t->pfnAppendBarrier = append_barrier;
	t->pfnAppendMemoryCopy = append_copy;
	t->pfnAppendMemoryFill = append_fill;
	t->pfnAppendLaunchKernel = append_launch;
	if (is_newer(version) && strcmp(getenv("DOUBLE_HANDLES") ?: "", "fresh") != 0)
		ENTRY_AFTER(t) = wait_list;
	return OK;
}

ze_result_t zeGetCommandQueueProcAddrTable(ze_api_version_t version, ze_command_queue_dditable_t *t) {
	t->pfnCreate = create_queue;
	t->pfnDestroy = destroy_queue;
	t->pfnExecuteCommandLists = execute;
	t->pfnSynchronize = synchronize;
	return OK;
}

ze_result_t zeGetEventPoolProcAddrTable(ze_api_version_t version, ze_event_pool_dditable_t *t) {
	return t->pfnCreate = create_pool, t->pfnDestroy = destroy_pool, OK;
}

ze_result_t zeGetEventProcAddrTable(ze_api_version_t version, ze_event_dditable_t *t) {
	t->pfnCreate = create_event;
	t->pfnDestroy = destroy_event;
	t->pfnHostSynchronize = wait_event;
	t->pfnHostReset = reset_event;
	t->pfnQueryKernelTimestamp = get_ticks;
	return OK;
}
