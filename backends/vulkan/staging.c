//go:build linux && cgo

// Device memory is never mapped, even where it could be, so that software drivers run the code that GPUs do.
#include <string.h>

#include "state.h"

// Each direction has a half of the staging buffer, so that a download that never ran cannot return what was last uploaded.
enum { STAGING_BYTES = 1 << 20 };

static ab_status run(abvk_device *d, const ab_buffer *buffer) {
	TRY(abvk_submit(d, &d->transfer, buffer));
	return abvk_wait(d, &d->transfer);
}

// Copies into the buffer when from is set, and otherwise out of it.
static ab_status copy(abvk_device *d, ab_buffer *buffer, size_t offset, const char *from, char *to, size_t size) {
	if (!d->staging.host)
		TRY(abvk_allocate(d, ABVK_COHERENT, 2 * STAGING_BYTES, (abvk_source){0}, &d->staging));
	VkBuffer staging = d->staging.own[ABVK_OWN_BUFFER], target = buffer->own[ABVK_OWN_BUFFER];
	for (size_t done = 0; done < size; done += STAGING_BYTES) {
		size_t part = size - done < STAGING_BYTES ? size - done : STAGING_BYTES;
		TRY(abvk_begin(d, &d->transfer, buffer));
		if (from) {
			memcpy(d->staging.host, from + done, part);
			abvk.vkCmdCopyBuffer(d->transfer.commands, staging, target, 1, &(VkBufferCopy){.dstOffset = offset + done, .size = part});
		} else {
			abvk.vkCmdCopyBuffer(d->transfer.commands, target, staging, 1, &(VkBufferCopy){.srcOffset = offset + done, .dstOffset = STAGING_BYTES, .size = part});
		}
		TRY(run(d, buffer));
		if (to)
			memcpy(to + done, (char *)d->staging.host + STAGING_BYTES, part);
	}
	return 0;
}

static ab_status write_staged(void *context, ab_buffer *buffer, size_t offset, const void *from, size_t size) {
	return copy(context, buffer, offset, from, NULL, size);
}

static ab_status read_staged(void *context, ab_buffer *buffer, size_t offset, void *to, size_t size) {
	return copy(context, buffer, offset, NULL, to, size);
}

static ab_status touch(void *context, ab_buffer *buffer) {
	abvk_device *d = context;
	// A fill covers whole words only.
	uint64_t words = buffer->size / sizeof(uint32_t) * sizeof(uint32_t);
	if (words > 0) {
		TRY(abvk_begin(d, &d->transfer, buffer));
		abvk.vkCmdFillBuffer(d->transfer.commands, buffer->own[ABVK_OWN_BUFFER], 0, words, 0);
		TRY(run(d, buffer));
	}
	return words == buffer->size ? 0 : write_staged(d, buffer, words, &(uint32_t){0}, buffer->size - words);
}

void abvk_add_staging(ab_ops *ops) {
	ops->touch = touch;
	ops->write = write_staged;
	ops->read = read_staged;
}
