//go:build linux && cgo

// A kernel is a module with one entry point.
#include <stdlib.h>

#include "state.h"

static char *read_log(ze_module_build_log_handle_t log) {
	size_t size = 0;
	if (abze.zeModuleBuildLogGetString(log, &size, NULL) != 0)
		return NULL;
	char *text = calloc(size + 1, 1);
	if (text)
		abze.zeModuleBuildLogGetString(log, &size, text);
	return text;
}

ab_status abze_build(abze_device *d, abze_kernel *k, abze_build_args args, char **log) {
	// The driver takes each value's width from the module, and the low bytes come first.
	const void *values[args.constant_count + 1];
	for (uint32_t i = 0; i < args.constant_count; i++)
		values[i] = &args.values[i];
	ze_module_constants_t constants = {.numConstants = args.constant_count, .pConstantIds = args.ids, .pConstantValues = values};
	ze_module_desc_t description = {
	    .stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
	    .format = ZE_MODULE_FORMAT_IL_SPIRV,
	    .inputSize = args.size,
	    .pInputModule = args.module,
	    .pBuildFlags = args.flags,
	    .pConstants = args.constant_count ? &constants : NULL,
	};
	ze_module_handle_t module = NULL;
	ze_module_build_log_handle_t messages = NULL;
	ab_status status = abze.zeModuleCreate(d->context, d->adapter.handle, &description, &module, &messages);
	if (messages) {
		*log = status != 0 ? read_log(messages) : NULL;
		abze.zeModuleBuildLogDestroy(messages);
	}
	TRY(status);
	k->module = module;
	ze_kernel_desc_t entry = {.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = args.entry};
	ze_kernel_handle_t kernel;
	TRY(abze.zeKernelCreate(k->module, &entry, &kernel));
	k->kernel = kernel;
	return abze.zeKernelSetGroupSize(k->kernel, args.group_size, 1, 1);
}

ab_status abze_bind(abze_kernel *k, const ab_buffer *buffer, uint32_t groups) {
	void *memory = abze_pointer(buffer);
	k->groups = groups;
	return abze.zeKernelSetArgumentValue(k->kernel, 0, sizeof memory, &memory);
}

// The list copies the kernel's arguments as they are now.
ab_status abze_append_launch(ze_command_list_handle_t list, abze_kernel *k, const uint32_t *arguments, ze_event_handle_t signal) {
	for (uint32_t i = 0; i < 4; i++)
		TRY(abze.zeKernelSetArgumentValue(k->kernel, 1 + i, sizeof *arguments, &arguments[i]));
	return abze.zeCommandListAppendLaunchKernel(list, k->kernel, &(ze_group_count_t){k->groups, 1, 1}, signal, 0, NULL);
}

ab_status abze_launch(abze_device *d, abze_kernel *k, const uint32_t *arguments, ze_event_handle_t signal) {
	TRY(abze_begin(d));
	TRY(abze_append_launch(d->list, k, arguments, signal));
	return abze_submit(d);
}

ab_status abze_time(abze_device *d, abze_kernel *k, const uint32_t *arguments, uint64_t *nanoseconds) {
	if (!d->timer.event)
		TRY(abze_create_event(d, ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP, &d->timer));
	TRY(abze_launch(d, k, arguments, d->timer.event));
	TRY(abze_wait_idle(d));
	ze_kernel_timestamp_result_t stamps;
	TRY(abze.zeEventQueryKernelTimestamp(d->timer.event, &stamps));
	// The counter has as few as 32 bits, so it may wrap during the kernel.
	const ze_device_properties_t *p = &d->adapter.properties;
	uint64_t mask = p->kernelTimestampValidBits < 64 ? (1ull << p->kernelTimestampValidBits) - 1 : UINT64_MAX;
	*nanoseconds = ((stamps.global.kernelEnd - stamps.global.kernelStart) & mask) * d->adapter.tick_nanoseconds;
	return abze.zeEventHostReset(d->timer.event);
}

ab_status abze_spill_bytes(abze_kernel *k, uint32_t *bytes) {
	ze_kernel_properties_t properties = {.stype = ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES};
	TRY(abze.zeKernelGetProperties(k->kernel, &properties));
	*bytes = properties.spillMemSize;
	return 0;
}

uint32_t abze_occupancy(abze_kernel *k) {
	uint32_t groups;
	return abze.zeKernelSuggestMaxCooperativeGroupCount(k->kernel, &groups) == 0 ? groups : 0;
}

ab_status abze_binary(abze_kernel *k, size_t *size, uint8_t *data) { return abze.zeModuleGetNativeBinary(k->module, size, data); }

ab_status abze_destroy_kernel(abze_kernel *k) {
	if (k->kernel)
		TRY(abze.zeKernelDestroy(k->kernel));
	return k->module ? abze.zeModuleDestroy(k->module) : 0;
}
