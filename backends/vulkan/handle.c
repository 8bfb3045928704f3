//go:build linux && cgo

// An IPC handle is an opaque file descriptor. Its number says nothing about the buffer, so
// the handle's bytes record which file it is, and they still do once it is closed.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <linux/kcmp.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "state.h"

typedef struct {
	uint64_t inode, file_system;
	// Vulkan allows an import only where both are the importer's own.
	uint8_t device[VK_UUID_SIZE], driver[VK_UUID_SIZE];
	// A device node, or a dma-buf before Linux 5.3, has one inode for all buffers. Only
	// then are these set, and they name the export.
	uint64_t exporter, serial;
} identity;

_Static_assert(sizeof(identity) == AB_HANDLE_BYTES, "an identity fills a handle");

static identity identity_of(const ab_handle *handle) {
	identity id;
	memcpy(&id, handle->bytes, sizeof id);
	return id;
}

static ab_status export_handle(void *context, ab_buffer *buffer, size_t offset, ab_handle *out) {
	static uint64_t exports;
	abvk_device *d = context;
	*out = (ab_handle){.size = buffer->size, .fd = -1};
	if (offset != 0)
		return ABVK_INTERIOR_EXPORT;
	VkMemoryGetFdInfoKHR info = {
	    .sType = VK_STRUCTURE_TYPE_MEMORY_GET_FD_INFO_KHR,
	    .memory = buffer->own[ABVK_OWN_MEMORY],
	    .handleType = VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT,
	};
	int fd;
	TRY(d->vkGetMemoryFdKHR(d->handle, &info, &fd));
	struct stat file;
	if (fstat(fd, &file) != 0) {
		ab_status status = ABVK_ERRNO + errno;
		close(fd);
		return status;
	}
	identity id = {.inode = file.st_ino, .file_system = file.st_dev};
	memcpy(id.device, d->adapter.id.deviceUUID, VK_UUID_SIZE);
	memcpy(id.driver, d->adapter.id.driverUUID, VK_UUID_SIZE);
	// An inode that is the buffer's own has the buffer's size.
	if ((uint64_t)file.st_size < buffer->size) {
		id.exporter = getpid();
		id.serial = ++exports;
	}
	memcpy(out->bytes, &id, sizeof id);
	out->fd = fd;
	return 0;
}

static ab_status release_handle(void *context, ab_handle *handle) {
	int fd = handle->fd;
	handle->fd = -1;
	return fd < 0 || close(fd) == 0 ? 0 : ABVK_ERRNO + errno;
}

static ab_status open_handle(void *context, const ab_handle *handle, ab_buffer *out) {
	abvk_device *d = context;
	identity id = identity_of(handle);
	if (memcmp(id.device, d->adapter.id.deviceUUID, VK_UUID_SIZE) || memcmp(id.driver, d->adapter.id.driverUUID, VK_UUID_SIZE))
		return ABVK_FOREIGN_HANDLE;
	// An import that succeeds takes the descriptor, and one that fails does not.
	int fd = fcntl(handle->fd, F_DUPFD_CLOEXEC, 0);
	if (fd < 0)
		return ABVK_ERRNO + errno;
	ab_status status = abvk_allocate(d, ABVK_EXPORTABLE, handle->size, (abvk_source){.fd = &fd}, out);
	if (fd >= 0)
		close(fd);
	return status;
}

// One number in two exports means that the first was closed. A kernel or a sandbox
// may refuse kcmp; "different" then costs a cache a reopening, and no stale mapping.
static bool same_open_file(int a, int b) {
	pid_t self = getpid();
	return a != b && syscall(SYS_kcmp, self, self, KCMP_FILE, a, b) == 0;
}

static int compare(const ab_handle *a, const ab_handle *b) {
	int order = memcmp(a->bytes, b->bytes, AB_HANDLE_BYTES);
	if (order == 0 || memcmp(a->bytes, b->bytes, offsetof(identity, exporter)) != 0)
		return order;
	return same_open_file(a->fd, b->fd) ? 0 : order;
}

void abvk_add_handles(ab_ops *ops) {
	ops->export_handle = export_handle;
	ops->release_handle = release_handle;
	ops->open_handle = open_handle;
	ops->close_handle = abvk_free;
	ops->compare = compare;
}
