// A preloaded library that makes every posix_memalign take 100 µs longer.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>
#include <time.h>

static long long now(void) {
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec * 1000000000LL + t.tv_nsec;
}

int posix_memalign(void **pointer, size_t alignment, size_t size) {
	static int (*next)(void **, size_t, size_t);
	if (!next) next = dlsym(RTLD_NEXT, "posix_memalign");
	for (long long end = now() + 100000; now() < end;) {}
	return next(pointer, alignment, size);
}
