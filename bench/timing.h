// The timed region. This is the only C file that reads the clock, so it alone decides how a
// benchmark is timed. Work that is timed from Go goes through TimeCall in timing.go.
#ifndef AB_TIMING_H
#define AB_TIMING_H

#include <stdint.h>
#include <time.h>

#include "ops.h"

// Returns the monotonic clock in nanoseconds. Cases call it for deadlines only.
static inline int64_t ab_now(void) {
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return (int64_t)t.tv_sec * 1000000000 + t.tv_nsec;
}

// Package trace sets this on a thread whose timed regions it follows.
__attribute__((weak)) __thread void (*ab_marker)(int entering);

// Marks an edge of a timed region. It stands outside the clock reads, and so adds nothing to a time.
static inline void ab_mark(int entering) {
	if (__builtin_expect(ab_marker != 0, 0)) ab_marker(entering);
}

// What a timed loop returns.
typedef struct ab_timed {
	int64_t ns;
	uint64_t observed; // a summary of the operations' results, for the case to check
	ab_status status;
	const char *failed; // the operation that gave a non-zero status
} ab_timed;

// Times the statements that follow the first argument, and gives an ab_timed.
// The first argument becomes its observed field, and is evaluated after the clock has stopped.
#define AB_TIME(observation, ...) \
	({ \
		ab_mark(1); \
		int64_t ab_start = ab_now(); \
		__VA_ARGS__; \
		int64_t ab_elapsed = ab_now() - ab_start; \
		ab_mark(0); \
		(ab_timed){.ns = ab_elapsed, .observed = (observation)}; \
	})

// Leaves some statements out of the AB_TIME that encloses them.
#define AB_UNTIMED(...) \
	do { \
		int64_t ab_paused = ab_now(); \
		ab_mark(0); \
		__VA_ARGS__; \
		ab_mark(1); \
		ab_start += ab_now() - ab_paused; \
	} while (0)

// Returns the nanoseconds since *previous, which it sets to now. It serves a loop that times each operation.
static inline int64_t ab_lap(int64_t *previous) {
	int64_t before = *previous;
	return (*previous = ab_now()) - before;
}

// Returns from the function, and so abandons its timed region, when a call through the table fails.
#define AB_TRY(operation, call) \
	do { \
		ab_status ab_tried = (call); \
		if (__builtin_expect(ab_tried != 0, 0)) \
			return (ab_timed){.status = ab_tried, .failed = operation}; \
	} while (0)

// Hides a value's origin and keeps it alive, so that the compiler can neither fold nor drop the work.
#define AB_OPAQUE(value) __asm__ volatile("" : "+r"(value))

// Declares a function with a timed loop. Its alignment changes its speed, and so must not depend on what else is linked in.
#define AB_LOOP static __attribute__((noinline, aligned(64)))

#endif
