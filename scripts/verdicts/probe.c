// Measures the true slowdown that slowalloc.c causes, with none of accelbench's code.
// Usage, with that library preloaded: probe FUNCTION ALIGNMENT SIZE LIVE_BLOCKS
// It prints the median ratio of batches with the extra work to batches without.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { PAIRS = 101 };

static size_t align, size;
static int use_posix;
static long live;
static unsigned *extra_allocs;
static void *volatile block; // keeps the compiler from dropping the calls

// The thread's own time leaves out any wait for a core.
static double now(void) {
	struct timespec t;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t);
	return t.tv_sec + 1e-9 * t.tv_nsec;
}

static void allocate(void) {
	void *p = NULL;
	if (use_posix ? posix_memalign(&p, align, size) != 0 : !(p = aligned_alloc(align, size))) {
		fputs("probe: cannot allocate\n", stderr);
		exit(1);
	}
	block = p;
}

static double batch(long calls, unsigned extra) {
	*extra_allocs = extra;
	double began = now();
	for (long i = 0; i < calls; i++) {
		allocate();
		free(block);
	}
	return now() - began;
}

static int ascending(const void *a, const void *b) {
	double x = *(const double *)a, y = *(const double *)b;
	return (x > y) - (x < y);
}

static void *measure(void *unused) {
	unsigned extra = *extra_allocs;
	for (long i = 0; i < live; i++)
		allocate();
	long calls = 100;
	while (batch(calls, 0) < 5e-4 || batch(calls, 0) < 5e-4)
		calls *= 2;
	double ratios[PAIRS];
	for (int i = 0; i < PAIRS; i++) {
		double first = batch(calls, i % 2 ? extra : 0), second = batch(calls, i % 2 ? 0 : extra);
		ratios[i] = i % 2 ? first / second : second / first;
	}
	qsort(ratios, PAIRS, sizeof *ratios, ascending);
	printf("%.3f\n", ratios[PAIRS / 2]);
	return unused;
}

int main(int argc, char **argv) {
	extra_allocs = dlsym(RTLD_DEFAULT, "extra_allocs");
	if (argc != 5 || !extra_allocs) {
		fputs("usage: LD_PRELOAD=slowalloc.so probe FUNCTION ALIGNMENT SIZE LIVE_BLOCKS\n", stderr);
		return 2;
	}
	use_posix = strcmp(argv[1], "posix_memalign") == 0;
	align = atol(argv[2]), size = atol(argv[3]), live = atol(argv[4]);
	// A process with a second thread takes the allocator's locks, as a real one does.
	pthread_t thread;
	return pthread_create(&thread, NULL, measure, NULL) || pthread_join(thread, NULL);
}
