#include <stdint.h>

// These tell a marker's trap from any other.
#define AB_TRACE_ENTER 0x61627401
#define AB_TRACE_LEAVE 0x61627400

// See Usage in mark.go. Times are in nanoseconds.
typedef struct ab_trace_usage {
	int64_t regions, faults, sleeps, working, waiting, others, instructions;
} ab_trace_usage;

void ab_trace_trap(uint64_t mark);
// counter is the descriptor of a counter of instructions, or -1.
void ab_trace_arm(int trapping, int counter);
ab_trace_usage ab_trace_disarm(void);
