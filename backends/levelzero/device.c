//go:build linux && cgo

// Apart from its streams, a device has one queue and one command list, so its commands run in order.
#include "state.h"

ab_status abze_open(abze_device *d) {
	ze_context_desc_t context = {.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC};
	TRY(abze.zeContextCreate(d->adapter.driver, &context, &d->context));
	abze_fill_ops(d);
	return 0;
}

// Creates the queue and list on first use, so that a worker that submits nothing does not pay for them.
static ab_status prepare(abze_device *d) {
	ze_command_queue_desc_t queue = {
	    .stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC, .ordinal = d->adapter.compute_group, .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS};
	if (!d->queue)
		TRY(abze.zeCommandQueueCreate(d->context, d->adapter.handle, &queue, &d->queue));
	ze_command_list_desc_t list = {.stype = ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC, .commandQueueGroupOrdinal = d->adapter.compute_group};
	if (!d->list)
		TRY(abze.zeCommandListCreate(d->context, d->adapter.handle, &list, &d->list));
	return 0;
}

ab_status abze_begin(abze_device *d) {
	TRY(abze_wait_idle(d));
	TRY(prepare(d));
	d->recorded = true;
	return 0;
}

ab_status abze_submit(abze_device *d) {
	TRY(abze.zeCommandListClose(d->list));
	TRY(abze.zeCommandQueueExecuteCommandLists(d->queue, 1, &d->list, NULL));
	d->pending = true;
	return 0;
}

// The list is emptied here, since it refers to memory and kernels that may be freed next.
ab_status abze_wait_idle(void *device) {
	abze_device *d = device;
	if (d->pending)
		TRY(abze.zeCommandQueueSynchronize(d->queue, UINT64_MAX));
	d->pending = false;
	if (d->recorded)
		TRY(abze.zeCommandListReset(d->list));
	d->recorded = false;
	return 0;
}

bool abze_reaches(const abze_adapter *from, const abze_adapter *to) {
	ze_bool_t can = false;
	return from != to && from->driver == to->driver && abze.zeDeviceCanAccessPeer(from->handle, to->handle, &can) == 0 && can;
}

// Some drivers answer by trying a copy, so opening a device does not ask.
ab_status abze_reach_neighbor(abze_device *d) {
	if (!d->adapter.neighbor)
		return ABZE_NO_NEIGHBOR;
	ze_bool_t there = false, back = false;
	TRY(abze.zeDeviceCanAccessPeer(d->adapter.handle, d->adapter.neighbor, &there));
	TRY(abze.zeDeviceCanAccessPeer(d->adapter.neighbor, d->adapter.handle, &back));
	return there && back ? 0 : ABZE_NO_NEIGHBOR;
}

ab_status abze_close(abze_device *d) {
	TRY(abze_wait_idle(d));
	TRY(abze_destroy_event(&d->timer));
	if (d->list)
		TRY(abze.zeCommandListDestroy(d->list));
	if (d->queue)
		TRY(abze.zeCommandQueueDestroy(d->queue));
	return abze.zeContextDestroy(d->context);
}
