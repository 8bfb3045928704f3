// A posix_memalign to preload, whose fast path is sound. The variable FAULT names what goes wrong elsewhere.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PERIOD = 16384 };

static int (*real)(void **, size_t, size_t);
static const char *fault = "";
static unsigned long calls, wasted;
void *volatile padding;

static int has(const char *name) { return strcmp(fault, name) == 0; }

static void *busy(void *unused) {
	for (;;)
		__asm__ volatile("");
	return NULL;
}

__attribute__((constructor)) static void load(void) {
	pthread_t thread;
	if (getenv("FAULT"))
		fault = getenv("FAULT");
	if (getenv("PADDING"))
		padding = malloc(atoi(getenv("PADDING")));
	if (has("spins"))
		pthread_create(&thread, NULL, busy, NULL);
	if (has("talks"))
		fputs("debug: allocator ready\n", stderr);
}

__attribute__((destructor)) static void unload(void) {
	if (has("crashes at exit"))
		abort();
	while (has("hangs at exit"))
		pause();
}

static void take_pages(void) {
	mmap(NULL, PERIOD * 32, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
}

static void once_a_period(unsigned long period) {
	if (has("stalls"))
		usleep(10000);
	if (has("ages") && period > 2)
		wasted = 1000;
	if (has("leaks memory") || (has("fills a pool") && period < 12))
		take_pages();
	if (has("leaks descriptors"))
		open("/dev/null", O_RDONLY);
	if (has("crashes late") && period == 3)
		abort();
}

int posix_memalign(void **out, size_t align, size_t size) {
	if (!real)
		real = dlsym(RTLD_NEXT, "posix_memalign");
	if (++calls % PERIOD == 0)
		once_a_period(calls / PERIOD);
	for (unsigned long i = 0; i < wasted; i++)
		__asm__ volatile("");
	return real(out, align, size);
}
