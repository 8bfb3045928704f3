#include "../driver/ops.h"

// A status is an errno value, or one of these.
enum { AB_HOST_PIN_LIMIT = -1, AB_HOST_STALE_HANDLE = -2, AB_HOST_FOREIGN_HANDLE = -3 };

extern ab_ops ab_host_posix_memalign, ab_host_aligned_alloc, ab_host_mmap, ab_host_thp, ab_host_shm;
extern size_t ab_host_huge_page;

// Maps size bytes of fd, or of anonymous memory if fd is -1, at a multiple of align.
ab_status ab_host_map(int fd, size_t size, size_t align, ab_buffer *out);
