//go:build linux && cgo

// Shared memory. A buffer is a memfd, which has no name to leave behind, and another
// process of the same user opens it through the exporter's /proc/PID/fd.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "memory.h"

// Identity, offset and pid lie where ROCm has them, so that both comparison rules apply.
typedef struct {
	uint32_t magic;
	int32_t fd;
	uint64_t serial; // counts allocations, since descriptors and addresses come back
	uint64_t device, inode;
	uint64_t size, offset;
	int32_t pid;
	unsigned char reserved[12];
} shared_handle;

_Static_assert(sizeof(shared_handle) == AB_HANDLE_BYTES, "a handle has 64 bytes");
_Static_assert(offsetof(shared_handle, offset) == AB_ROCM_OFFSET_AT, "offset");
_Static_assert(offsetof(shared_handle, pid) == AB_ROCM_PID_AT, "pid");

enum { MAGIC = 0x68736261 };

typedef struct {
	uint64_t start, end, serial;
	int fd;
} allocation;

// A search tree of the live allocations, which answers pointer queries.
static void *allocations;
static uint64_t allocated;

static int by_range(const void *left, const void *right) {
	const allocation *a = left, *b = right;
	return (a->start >= b->end) - (a->end <= b->start);
}

static allocation *allocation_of(const ab_buffer *buffer) { return (allocation *)(uintptr_t)buffer->own[0]; }

static ab_status remember(int fd, ab_buffer *buffer) {
	allocation *a = malloc(sizeof *a);
	if (a)
		*a = (allocation){buffer->address, buffer->address + buffer->size, ++allocated, fd};
	if (!a || !tsearch(a, &allocations, by_range)) {
		free(a);
		munmap(buffer->host, buffer->size);
		return ENOMEM;
	}
	buffer->own[0] = (uintptr_t)a;
	return 0;
}

static ab_status alloc_shared(void *context, size_t size, size_t align, ab_buffer *out) {
	int fd = memfd_create("accelbench", MFD_CLOEXEC);
	if (fd < 0)
		return errno;
	ab_status status = ftruncate(fd, size) ? errno : ab_host_map(fd, size, align, out);
	if (status == 0)
		status = remember(fd, out);
	if (status != 0)
		close(fd);
	return status;
}

static ab_status free_shared(void *context, ab_buffer *buffer) {
	allocation *a = allocation_of(buffer);
	tdelete(a, &allocations, by_range);
	close(a->fd);
	free(a);
	return munmap(buffer->host, buffer->size) ? errno : 0;
}

static ab_status query(void *context, uint64_t address, int *known) {
	allocation byte = {.start = address, .end = address + 1};
	*known = tfind(&byte, &allocations, by_range) != NULL;
	return 0;
}

static ab_status export_handle(void *context, ab_buffer *buffer, size_t offset, ab_handle *out) {
	const allocation *a = allocation_of(buffer);
	struct stat file;
	if (offset >= buffer->size)
		return EINVAL;
	if (fstat(a->fd, &file) != 0)
		return errno;
	shared_handle h = {MAGIC, a->fd, a->serial, file.st_dev, file.st_ino, buffer->size, offset, getpid(), {0}};
	*out = (ab_handle){.size = buffer->size, .offset = offset, .fd = -1};
	memcpy(out->bytes, &h, sizeof h);
	return 0;
}

static ab_status map_exported(int fd, const shared_handle *h, ab_buffer *out) {
	struct stat file;
	if (fstat(fd, &file) != 0)
		return errno;
	if (file.st_dev != h->device || file.st_ino != h->inode || (uint64_t)file.st_size != h->size)
		return AB_HOST_STALE_HANDLE;
	ab_status status = ab_host_map(fd, h->size, 0, out);
	if (status == 0) {
		char *host = (char *)out->host + h->offset;
		*out = (ab_buffer){host, (uintptr_t)host, h->size - h->offset, {h->offset}};
	}
	return status;
}

static ab_status open_handle(void *context, const ab_handle *handle, ab_buffer *out) {
	shared_handle h;
	memcpy(&h, handle->bytes, sizeof h);
	if (h.magic != MAGIC || h.offset >= h.size)
		return AB_HOST_FOREIGN_HANDLE;
	char path[48];
	snprintf(path, sizeof path, "/proc/%d/fd/%d", h.pid, h.fd);
	// After a free the descriptor may be anything, such as a pipe or a socket.
	int fd = open(path, O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
	if (fd < 0)
		return errno == ENOENT || errno == ENXIO || errno == EISDIR ? AB_HOST_STALE_HANDLE : errno;
	ab_status status = map_exported(fd, &h, out);
	close(fd);
	return status;
}

static ab_status close_handle(void *context, ab_buffer *opened) {
	uint64_t offset = opened->own[0];
	return munmap((char *)opened->host - offset, opened->size + offset) ? errno : 0;
}

ab_ops ab_host_shm = {
	.alloc = alloc_shared,
	.free = free_shared,
	.export_handle = export_handle,
	.open_handle = open_handle,
	.close_handle = close_handle,
	.compare = ab_compare_whole,
	.query = query,
};
