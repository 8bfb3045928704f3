// What the cases' timed loops share.
#ifndef AB_TIMING_H
#define AB_TIMING_H

#include <stdint.h>
#include <time.h>

#include "ops.h"

static inline int64_t ab_now(void) {
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return (int64_t)t.tv_sec * 1000000000 + t.tv_nsec;
}

// Hides a value's origin and keeps it alive, so that the compiler can neither fold nor drop the work.
#define AB_OPAQUE(value) __asm__ volatile("" : "+r"(value))

// A loop's alignment changes its speed, and must not depend on what else is linked in.
#define AB_LOOP static __attribute__((noinline, aligned(64)))

// What a timed loop returns.
typedef struct ab_timed {
	int64_t ns;
	uint64_t witness; // what the loop saw, for the case to check
	ab_status status;
	const char *failed; // the operation that gave a non-zero status
} ab_timed;

// Leaves a timed loop when a table entry fails.
#define AB_TRY(operation, call) \
	do { \
		ab_status ab_tried = (call); \
		if (__builtin_expect(ab_tried != 0, 0)) \
			return (ab_timed){.status = ab_tried, .failed = operation}; \
	} while (0)

#endif
