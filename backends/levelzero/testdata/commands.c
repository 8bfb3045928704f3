// A list holds one command. A kernel starts when it is submitted, but a copy happens only when it is waited for.
#include "double.h"

#include "run_c.h"

struct _ze_command_list_handle_t {
	void *for_the_loader;
	bool closed;
	uint32_t group;
	enum { NOTHING, COPY, FILL, LAUNCH } command;
	void *to;
	const void *from;
	size_t size;
	int pattern;
	ab_entry entry;
	ab_launch launch;
};

struct _ze_command_queue_handle_t {
	void *for_the_loader;
	uint32_t group;
};

static ze_command_list_handle_t submitted;
static ab_run run;

bool queue_is_busy(void) { return submitted; }

static ze_result_t create_list(ze_context_handle_t c, ze_device_handle_t d, const ze_command_list_desc_t *desc, ze_command_list_handle_t *list) {
	REQUIRE_TYPE(desc, ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC);
	*list = create(sizeof **list);
	return (*list)->group = desc->commandQueueGroupOrdinal, OK;
}

static ze_result_t reset_list(ze_command_list_handle_t list) {
	REQUIRE(list != submitted);
	return list->closed = false, list->command = NOTHING, OK;
}

static ze_result_t destroy_list(ze_command_list_handle_t list) { return reset_list(list), destroy(list); }
static ze_result_t close_list(ze_command_list_handle_t list) { return list->closed = true, OK; }

static void *view_or_host(const void *pointer, size_t size) {
	void *view = device_view(pointer, size);
	return view ? view : (void *)pointer;
}

#define EVENTS ze_event_handle_t signal, uint32_t wait_count, ze_event_handle_t *waits
#define APPEND(what) (REQUIRE(!list->closed && list->command == NOTHING), list->command = what)

static ze_result_t append_copy(ze_command_list_handle_t list, void *to, const void *from, size_t size, EVENTS) {
	APPEND(COPY);
	return list->to = view_or_host(to, size), list->from = view_or_host(from, size), list->size = size, OK;
}

static ze_result_t append_fill(ze_command_list_handle_t list, void *to, const void *pattern, size_t pattern_size, size_t size, EVENTS) {
	APPEND(FILL);
	REQUIRE(pattern_size == 1);
	return list->to = view_or_host(to, size), list->pattern = *(const char *)pattern, list->size = size, OK;
}

static ze_result_t append_launch(ze_command_list_handle_t list, ze_kernel_handle_t kernel, const ze_group_count_t *count, EVENTS) {
	APPEND(LAUNCH);
	REQUIRE(list->group == COMPUTE_GROUP && count->groupCountY == 1 && count->groupCountZ == 1);
	list->entry = snapshot(kernel, &list->launch);
	return list->launch.groups = count->groupCountX, OK;
}

static ze_result_t create_queue(ze_context_handle_t c, ze_device_handle_t d, const ze_command_queue_desc_t *desc, ze_command_queue_handle_t *queue) {
	REQUIRE_TYPE(desc, ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC);
	// In any other mode, a driver may block in the submission while the kernel waits for the host.
	REQUIRE(desc->mode == ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS && desc->index == 0);
	*queue = create(sizeof **queue);
	return (*queue)->group = desc->ordinal, OK;
}

static ze_result_t destroy_queue(ze_command_queue_handle_t queue) { return REQUIRE(!submitted), destroy(queue); }

static ze_result_t execute(ze_command_queue_handle_t queue, uint32_t count, ze_command_list_handle_t *lists, ze_fence_handle_t fence) {
	REQUIRE(count == 1 && !submitted && lists[0]->closed && lists[0]->group == queue->group);
	submitted = lists[0];
	if (submitted->command == LAUNCH)
		REQUIRE(ab_run_start(&run, submitted->entry, submitted->launch) == 0);
	return OK;
}

static ze_result_t synchronize(ze_command_queue_handle_t queue, uint64_t timeout) {
	REQUIRE(timeout == UINT64_MAX);
	if (submitted && submitted->command == COPY)
		memcpy(submitted->to, submitted->from, submitted->size);
	if (submitted && submitted->command == FILL)
		memset(submitted->to, submitted->pattern, submitted->size);
	ab_run_wait(&run);
	return submitted = NULL, OK;
}

ze_result_t zeGetCommandListProcAddrTable(ze_api_version_t version, ze_command_list_dditable_t *t) {
	t->pfnCreate = create_list;
	t->pfnDestroy = destroy_list;
	t->pfnClose = close_list;
	t->pfnReset = reset_list;
	t->pfnAppendMemoryCopy = append_copy;
	t->pfnAppendMemoryFill = append_fill;
	t->pfnAppendLaunchKernel = append_launch;
	return OK;
}

ze_result_t zeGetCommandQueueProcAddrTable(ze_api_version_t version, ze_command_queue_dditable_t *t) {
	t->pfnCreate = create_queue;
	t->pfnDestroy = destroy_queue;
	t->pfnExecuteCommandLists = execute;
	t->pfnSynchronize = synchronize;
	return OK;
}
