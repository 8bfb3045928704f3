// A preload library that makes aligned allocation slower by real work: for
// EXTRA_ALLOCS calls in every 1,000 it first allocates and frees one more such
// block. The slowdown is therefore in proportion, whatever the size.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>

// The variable of this name overrides it.
#ifndef EXTRA_ALLOCS
#define EXTRA_ALLOCS 0
#endif

static unsigned extra_allocs;

static int (*next_posix_memalign)(void **, size_t, size_t);
static void *(*next_aligned_alloc)(size_t, size_t);
static _Thread_local unsigned owed __attribute__((tls_model("initial-exec")));

__attribute__((constructor)) static void start(void) {
	next_posix_memalign = dlsym(RTLD_NEXT, "posix_memalign");
	next_aligned_alloc = dlsym(RTLD_NEXT, "aligned_alloc");
	const char *setting = getenv("EXTRA_ALLOCS");
	extra_allocs = setting ? atoi(setting) : EXTRA_ALLOCS;
}

int posix_memalign(void **out, size_t align, size_t size) {
	if (!next_posix_memalign)
		start(); // another library's constructor ran first
	for (owed += extra_allocs; owed >= 1000; owed -= 1000) {
		void *extra;
		if (next_posix_memalign(&extra, align, size) == 0)
			free(extra);
	}
	return next_posix_memalign(out, align, size);
}

void *aligned_alloc(size_t align, size_t size) {
	if (!next_aligned_alloc)
		start();
	for (owed += extra_allocs; owed >= 1000; owed -= 1000)
		free(next_aligned_alloc(align, size));
	return next_aligned_alloc(align, size);
}
