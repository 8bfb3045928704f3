// An allocator that accelbench has never heard of.
#include <errno.h>
#include <malloc.h>

int posix_memalign(void **out, size_t align, size_t size) { return (*out = memalign(align, size)) ? 0 : ENOMEM; }
