//go:build linux && cgo

// The host's tables with one fault each. A worker uses one kind of memory, so one table will do.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "ops.h"

static ab_ops real, planted;

static ab_status misaligned_alloc(void *context, size_t size, size_t align, ab_buffer *out) {
	ab_status status = real.alloc(context, size, align, out);
	if (align >= 4096)
		out->address += 128;
	return status;
}

static ab_status unruly_alloc(void *context, size_t size, size_t align, ab_buffer *out) {
	if (size == 64 && align == 64) {
		fputs("the driver's last words\n", stderr);
		raise(SIGSEGV);
	}
	while (size == 64 << 10)
		pause();
	if (size == 64 << 20)
		_exit(7);
	return misaligned_alloc(context, size, align, out);
}

// As AddressSanitizer's aligned_alloc does.
static ab_status strict_alloc(void *context, size_t size, size_t align, ab_buffer *out) {
	if (align != 0 && size % align != 0)
		abort();
	return real.alloc(context, size, align, out);
}

static int always_equal(const ab_handle *a, const ab_handle *b) { return 0; }
static int always_above(const ab_handle *a, const ab_handle *b) { return ab_compare_whole(a, b) != 0; }

static ab_status unstable_export(void *context, ab_buffer *buffer, size_t offset, ab_handle *out) {
	static unsigned char exports;
	ab_status status = real.export_handle(context, buffer, offset, out);
	out->bytes[AB_HANDLE_BYTES - 1] = ++exports;
	return status;
}

static ab_status leaky_close(void *context, ab_buffer *opened) { return 0; }

static ab_status open_other_memory(void *context, const ab_handle *handle, ab_buffer *out) {
	void *fresh = mmap(NULL, handle->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	*out = (ab_buffer){.host = fresh, .address = (uintptr_t)fresh, .size = handle->size};
	return 0;
}

// Every handle opens as the first that the process saw.
static ab_status sticky_open(void *context, const ab_handle *handle, ab_buffer *out) {
	static ab_buffer first;
	ab_status status = first.size ? 0 : real.open_handle(context, handle, &first);
	return *out = first, status;
}

static ab_status crashing_open(void *context, const ab_handle *handle, ab_buffer *out) { return raise(SIGSEGV); }

static ab_status know_everything(void *context, uint64_t address, int *known) { return *known = 1, 0; }

static ab_status short_write(void *context, ab_buffer *buffer, size_t offset, const void *from, size_t size) {
	memcpy((char *)buffer->host + offset, from, size - 1);
	return 0;
}

static ab_status short_pin(void *context, void *host, size_t size, ab_buffer *out) {
	return real.pin(context, host, size / 2, out);
}

// Returns NULL for a name that is no fault.
ab_ops *ab_plant(const ab_ops *table, const char *fault) {
	planted = real = *table;
#define PLANT(name, entry, function) \
	if (strcmp(fault, name) == 0) \
		return planted.entry = function, &planted;
	PLANT("misaligned", alloc, misaligned_alloc)
	PLANT("strict", alloc, strict_alloc)
	PLANT("unruly", alloc, unruly_alloc)
	PLANT("always-equal", compare, always_equal)
	PLANT("lopsided", compare, always_above)
	PLANT("unstable", export_handle, unstable_export)
	PLANT("leak", close_handle, leaky_close)
	PLANT("other-memory", open_handle, open_other_memory)
	if (strcmp(fault, "sticky") == 0)
		planted.close_handle = leaky_close;
	PLANT("sticky", open_handle, sticky_open)
	PLANT("crashing-open", open_handle, crashing_open)
	PLANT("knows-everything", query, know_everything)
	PLANT("short-write", write, short_write)
	PLANT("short-pin", pin, short_pin)
	return NULL;
}
