//go:build linux && cgo

// An allocation is what a program needs before a kernel can use it: a buffer, memory of
// its own bound to it, and a mapping where the host may look.
#include <stdlib.h>

#include "state.h"

static const uint32_t handle_types[ABVK_KINDS] = {
    [ABVK_EXPORTABLE] = VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT,
    [ABVK_IMPORTED] = VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT,
};

static ab_status create_buffer(abvk_device *d, abvk_kind kind, ab_buffer *out) {
	VkExternalMemoryBufferCreateInfo external = {
	    .sType = VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO, .handleTypes = handle_types[kind]};
	VkBufferCreateInfo info = {
	    .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
	    .pNext = external.handleTypes ? &external : NULL,
	    .size = out->size,
	    .usage = ABVK_BUFFER_USAGE,
	};
	VkBuffer buffer;
	TRY(abvk.vkCreateBuffer(d->handle, &info, NULL, &buffer));
	out->own[ABVK_OWN_BUFFER] = buffer;
	return 0;
}

// An importer must name the exporter's size, memory type and dedication. It does, since it
// asks the same driver about an identical buffer.
static ab_status allocate_memory(abvk_device *d, abvk_kind kind, abvk_source source, ab_buffer *out) {
	VkBuffer buffer = out->own[ABVK_OWN_BUFFER];
	VkBufferMemoryRequirementsInfo2 question = {.sType = VK_STRUCTURE_TYPE_BUFFER_MEMORY_REQUIREMENTS_INFO_2, .buffer = buffer};
	VkMemoryDedicatedRequirements dedication = {.sType = VK_STRUCTURE_TYPE_MEMORY_DEDICATED_REQUIREMENTS};
	VkMemoryRequirements2 answer = {.sType = VK_STRUCTURE_TYPE_MEMORY_REQUIREMENTS_2, .pNext = &dedication};
	abvk.vkGetBufferMemoryRequirements2(d->handle, &question, &answer);
	VkMemoryRequirements needs = answer.memoryRequirements;

	VkMemoryAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, .allocationSize = needs.size};
	uint32_t handle_type = handle_types[kind];
	VkExportMemoryAllocateInfo export = {.sType = VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO, .handleTypes = handle_type};
	VkImportMemoryFdInfoKHR descriptor = {.sType = VK_STRUCTURE_TYPE_IMPORT_MEMORY_FD_INFO_KHR, .handleType = handle_type};
	VkImportMemoryHostPointerInfoEXT range = {
	    .sType = VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT, .handleType = handle_type, .pHostPointer = source.host};
	if (source.host) {
		VkMemoryHostPointerPropertiesEXT host = {.sType = VK_STRUCTURE_TYPE_MEMORY_HOST_POINTER_PROPERTIES_EXT};
		TRY(d->vkGetMemoryHostPointerPropertiesEXT(d->handle, handle_type, source.host, &host));
		if (needs.size > source.host_size || dedication.requiresDedicatedAllocation)
			return ABVK_BAD_IMPORT_RANGE;
		needs.memoryTypeBits &= host.memoryTypeBits;
		info.allocationSize = source.host_size;
		info.pNext = &range;
	} else if (source.fd) {
		descriptor.fd = *source.fd;
		info.pNext = &descriptor;
	} else if (kind == ABVK_EXPORTABLE) {
		info.pNext = &export;
	}

	VkMemoryDedicatedAllocateInfo dedicated = {
	    .sType = VK_STRUCTURE_TYPE_MEMORY_DEDICATED_ALLOCATE_INFO, .pNext = info.pNext, .buffer = buffer};
	if (dedication.requiresDedicatedAllocation ||
	    (kind == ABVK_EXPORTABLE && (d->adapter.export_features & VK_EXTERNAL_MEMORY_FEATURE_DEDICATED_ONLY_BIT)))
		info.pNext = &dedicated;

	int type = abvk_memory_type(&d->adapter, kind, needs.memoryTypeBits);
	if (type < 0)
		return ABVK_NO_MEMORY_TYPE;
	info.memoryTypeIndex = type;
	VkDeviceMemory memory;
	TRY(abvk.vkAllocateMemory(d->handle, &info, NULL, &memory));
	if (source.fd)
		*source.fd = -1;
	out->own[ABVK_OWN_MEMORY] = memory;
	d->allocations++;
	return 0;
}

static ab_status assemble(abvk_device *d, abvk_kind kind, abvk_source source, ab_buffer *out) {
	TRY(create_buffer(d, kind, out));
	TRY(allocate_memory(d, kind, source, out));
	TRY(abvk.vkBindBufferMemory(d->handle, out->own[ABVK_OWN_BUFFER], out->own[ABVK_OWN_MEMORY], 0));
	if (kind == ABVK_COHERENT)
		TRY(abvk.vkMapMemory(d->handle, out->own[ABVK_OWN_MEMORY], 0, VK_WHOLE_SIZE, 0, &out->host));
	out->address = (uintptr_t)out->host;
	return 0;
}

static bool legal_size(const abvk_device *d, uint64_t size) { return size > 0 && size <= d->adapter.max_size; }

ab_status abvk_allocate(abvk_device *d, abvk_kind kind, uint64_t size, abvk_source source, ab_buffer *out) {
	if (!legal_size(d, size))
		return ABVK_BAD_SIZE;
	if (d->allocations >= d->adapter.properties.limits.maxMemoryAllocationCount)
		return ABVK_TOO_MANY_ALLOCATIONS;
	*out = (ab_buffer){.host = source.host, .size = size, .own[ABVK_OWN_KIND] = kind};
	ab_status status = assemble(d, kind, source, out);
	if (status != 0) {
		abvk_free(d, out);
		*out = (ab_buffer){0};
	}
	return status;
}

ab_status abvk_free(void *context, ab_buffer *buffer) {
	abvk_device *d = context;
	abvk.vkDestroyBuffer(d->handle, buffer->own[ABVK_OWN_BUFFER], NULL);
	if (buffer->own[ABVK_OWN_MEMORY]) {
		abvk.vkFreeMemory(d->handle, buffer->own[ABVK_OWN_MEMORY], NULL);
		d->allocations--;
	}
	return 0;
}

// No call takes an alignment, so a request is met only if Vulkan's own promise covers it.
static bool covers(uint64_t promised, size_t align) { return align == 0 || promised % align == 0; }

static ab_status alloc_new(abvk_device *d, abvk_kind kind, size_t size, size_t align, ab_buffer *out) {
	if (!covers(d->adapter.properties.limits.minMemoryMapAlignment, align))
		return ABVK_BAD_ALIGNMENT;
	return abvk_allocate(d, kind, size, (abvk_source){0}, out);
}

static ab_status alloc_device(void *d, size_t size, size_t align, ab_buffer *out) { return alloc_new(d, ABVK_DEVICE, size, align, out); }
static ab_status alloc_coherent(void *d, size_t size, size_t align, ab_buffer *out) { return alloc_new(d, ABVK_COHERENT, size, align, out); }
static ab_status alloc_exportable(void *d, size_t size, size_t align, ab_buffer *out) { return alloc_new(d, ABVK_EXPORTABLE, size, align, out); }

static ab_status alloc_imported(void *context, size_t size, size_t align, ab_buffer *out) {
	abvk_device *d = context;
	uint64_t unit = d->adapter.import_alignment;
	if (!covers(unit, align))
		return ABVK_BAD_ALIGNMENT;
	if (!legal_size(d, size))
		return ABVK_BAD_SIZE;
	abvk_source source = {.host_size = (size + unit - 1) / unit * unit};
	if (!(source.host = aligned_alloc(unit, source.host_size)))
		return VK_ERROR_OUT_OF_HOST_MEMORY;
	ab_status status = abvk_allocate(d, ABVK_IMPORTED, size, source, out);
	if (status != 0)
		free(source.host);
	return status;
}

static ab_status free_imported(void *context, ab_buffer *buffer) {
	abvk_free(context, buffer);
	free(buffer->host);
	return 0;
}

static ab_status pin(void *context, void *host, size_t size, ab_buffer *out) {
	abvk_device *d = context;
	if (!host || (uintptr_t)host % d->adapter.import_alignment || size % d->adapter.import_alignment)
		return ABVK_BAD_IMPORT_RANGE;
	return abvk_allocate(d, ABVK_IMPORTED, size, (abvk_source){.host = host, .host_size = size}, out);
}

void abvk_fill_ops(abvk_device *d) {
	d->ops[ABVK_DEVICE] = (ab_ops){.context = d, .alloc = alloc_device, .free = abvk_free};
	d->ops[ABVK_COHERENT] = (ab_ops){.context = d, .alloc = alloc_coherent, .free = abvk_free};
	d->ops[ABVK_EXPORTABLE] = (ab_ops){.context = d, .alloc = alloc_exportable, .free = abvk_free};
	d->ops[ABVK_IMPORTED] = (ab_ops){.context = d, .alloc = alloc_imported, .free = free_imported, .pin = pin, .unpin = abvk_free};
	abvk_add_staging(&d->ops[ABVK_DEVICE]);
	abvk_add_staging(&d->ops[ABVK_EXPORTABLE]);
	abvk_add_handles(&d->ops[ABVK_EXPORTABLE]);
}
