// Runs a program compiled as C on threads that live for one launch, so none spins while idle.
#ifndef AB_RUN_C_H
#define AB_RUN_C_H

#include <pthread.h>
#include <unistd.h>

#include "launch_c.h"

enum { AB_RUN_MIN_THREADS = 2, AB_RUN_MAX_THREADS = 16 };

// A zeroed ab_run is idle. It must not move between ab_run_start and ab_run_wait.
typedef struct ab_run {
	ab_entry entry;
	ab_launch launch;
	uint64_t next_group;
	uint32_t thread_count;
	pthread_t threads[AB_RUN_MAX_THREADS];
} ab_run;

static inline void *ab_run_groups(void *argument) {
	ab_run *run = argument;
	uint64_t group;
	while ((group = __atomic_fetch_add(&run->next_group, 1, __ATOMIC_RELAXED)) < run->launch.groups)
		run->entry(&run->launch, (uint32_t)group);
	return NULL;
}

// Returns when the launch has ended, and at once if there is none.
static inline void ab_run_wait(ab_run *run) {
	while (run->thread_count > 0)
		pthread_join(run->threads[--run->thread_count], NULL);
}

// Starts a launch, after waiting for the one before as an in-order queue would.
// Returns 0, or an errno value if no thread could start.
static inline int ab_run_start(ab_run *run, ab_entry entry, ab_launch launch) {
	ab_run_wait(run);
	run->entry = entry;
	run->launch = launch;
	run->next_group = 0;
	long wanted = launch.groups > 1 ? sysconf(_SC_NPROCESSORS_ONLN) : 1;
	wanted = wanted < AB_RUN_MIN_THREADS ? AB_RUN_MIN_THREADS : wanted;
	wanted = wanted > AB_RUN_MAX_THREADS ? AB_RUN_MAX_THREADS : wanted;
	while (run->thread_count < wanted && run->thread_count < launch.groups) {
		int error = pthread_create(&run->threads[run->thread_count], NULL, ab_run_groups, run);
		if (error != 0)
			return run->thread_count > 0 ? 0 : error;
		run->thread_count++;
	}
	return 0;
}

#endif
