// Each exported function plants one fault in a copy of a sound table.
#include <string.h>
#include <sys/mman.h>

#include "device_ops.h"

static ab_ops sound, faulty;

#define FAULT(name, change) \
	ab_ops *name(ab_ops *ops) { \
		faulty = sound = *ops; \
		change; \
		return &faulty; \
	}

static ab_status alloc_ignoring(void *c, size_t size, size_t align, ab_buffer *out) {
	ab_status status = sound.alloc(c, size, align, out);
	out->address += align > 4096 ? 4096 : 0;
	return status;
}
FAULT(ignores_alignment, faulty.alloc = alloc_ignoring)

static ab_status write_at_start(void *c, ab_buffer *b, size_t offset, const void *from, size_t size) {
	memcpy(b->host, from, size);
	return 0;
}
FAULT(ignores_offset, faulty.write = write_at_start)

static int always_equal(const ab_handle *a, const ab_handle *b) { return 0; }
FAULT(equates_handles, faulty.compare = always_equal)

static int differs(const ab_handle *a, const ab_handle *b) { return sound.compare(a, b) != 0; }
FAULT(orders_one_way, faulty.compare = differs)

static ab_status export_base(void *c, ab_buffer *b, size_t offset, ab_handle *out) {
	ab_status status = sound.export_handle(c, b, 0, out);
	out->offset = offset;
	return status;
}
FAULT(exports_base, faulty.export_handle = export_base)

static ab_status open_copy(void *c, const ab_handle *h, ab_buffer *out) {
	static char copy[1 << 16];
	ab_status status = sound.open_handle(c, h, out);
	if (status == 0 && h->offset == 0) {
		memcpy(copy, out->host, out->size);
		mmap(out->host, out->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
		memcpy(out->host, copy, out->size);
	}
	return status;
}
FAULT(opens_copy, faulty.open_handle = open_copy)

static ab_status knows_all(void *c, uint64_t address, int *known) {
	*known = 1;
	return 0;
}
FAULT(claims_every_pointer, faulty.query = knows_all)

FAULT(lacks_close, faulty.close_handle = NULL)

// Each of these returns a device table in place of the one that it is given.
static ab_status returns_at_once(void *c) { return 0; }
static ab_status fails(void *c) { return *(ab_status *)c; }
static ab_status seven = 7;

#define DEVICE_TABLE(name, wait) \
	void *name(void *unused) { \
		static ab_device_ops table = {.context = &seven, .wait_idle = wait}; \
		return &table; \
	}
DEVICE_TABLE(does_not_wait, returns_at_once)
DEVICE_TABLE(without_entry, NULL)
DEVICE_TABLE(failing, fails)

// A table with streams that do their work at once, and one fault in each other group.
static ab_status make(void *c, void **out) { return *out = c, 0; }
static ab_status nothing(void *c, void *stream) { return 0; }
static ab_status copy_to_start(void *c, void *stream, const ab_place *to, const ab_place *from, size_t size) {
	return memcpy(to->buffer.host, (char *)from->buffer.host + from->offset, size), 0;
}
static ab_status one_id(void *c, uint64_t address, uint64_t *id) { return *id = 1, 0; }

void *faulty_groups(void *unused) {
	static ab_device_ops table = {.context = &seven, .stream_create = make, .stream_destroy = nothing, .stream_flush = nothing,
	                              .stream_wait = nothing, .copy = copy_to_start, .buffer_id = one_id};
	return &table;
}
