// A preloaded library that adds known work to every posix_memalign.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

static char page[4096] __attribute__((aligned(4096)));
static int calls, sleeps = -1;

// This runs 1,000 instructions, and the few that enter and leave a function.
static __attribute__((noinline)) void thousand_steps(void) { __asm__ volatile(".rept 1000\nnop\n.endr"); }

int posix_memalign(void **memory, size_t alignment, size_t size) {
	struct timespec now;
	thousand_steps();
	clock_gettime(CLOCK_MONOTONIC, &now);
	madvise(page, sizeof page, MADV_DONTNEED);
	*(volatile char *)page = 1;
	// EXTRA_SLEEP_ONCE names a file, and only the process that makes it sleeps.
	if (sleeps < 0 && getenv("EXTRA_SLEEP_ONCE")) sleeps = open(getenv("EXTRA_SLEEP_ONCE"), O_CREAT | O_EXCL, 0600) >= 0;
	if (sleeps < 0) sleeps = 0;
	if (getenv("EXTRA_SLEEP") || sleeps) usleep(1000);
	if (getenv("EXTRA_CRASH") && ++calls == 500) raise(SIGSEGV);
	return (*memory = memalign(alignment, size)) ? 0 : ENOMEM;
}
