//go:build linux && cgo

#define _GNU_SOURCE
#include "mark.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

// The timed region in bench/timing.h calls this. It is weak there too, so that neither package needs the other.
__attribute__((weak)) __thread void (*ab_marker)(int entering);

// This is written in assembly so that the trap is its first instruction, with the argument still in its register.
__asm__(".pushsection .text\n"
	".globl ab_trace_trap\n"
	".hidden ab_trace_trap\n"
	".balign 16\n"
	"ab_trace_trap:\n"
#if defined(__x86_64__)
	"int3\nret\n"
#elif defined(__aarch64__)
	"brk #0\nret\n"
#endif
	".popsection\n");

static void trap(int entering) { ab_trace_trap(entering ? AB_TRACE_ENTER : AB_TRACE_LEAVE); }

static ab_trace_usage total, entered;
static int inside, scheduler_stats = -1, instruction_counter = -1;

static int64_t read_clock(clockid_t clock) {
	struct timespec t;
	clock_gettime(clock, &t);
	return (int64_t)t.tv_sec * 1000000000 + t.tv_nsec;
}

static ab_trace_usage read_usage(void) {
	struct rusage r;
	char text[80] = {0};
	long long queued = 0;
	getrusage(RUSAGE_THREAD, &r);
	int64_t process = read_clock(CLOCK_PROCESS_CPUTIME_ID), working = read_clock(CLOCK_THREAD_CPUTIME_ID);
	if (pread(scheduler_stats, text, sizeof text - 1, 0) > 0) sscanf(text, "%*d %lld", &queued);
	return (ab_trace_usage){
		.faults = r.ru_minflt + r.ru_majflt,
		.sleeps = r.ru_nvcsw,
		.working = working,
		.others = process - working,
		.waiting = read_clock(CLOCK_MONOTONIC) - working - queued,
	};
}

// The counter rests while the thread is on a core that lacks the event, as Intel's efficiency cores do.
typedef struct { int64_t count, enabled, running; } reading;
static reading at_entry;
static int missed;

static reading read_counter(void) {
	reading r = {0};
	missed |= instruction_counter < 0 || read(instruction_counter, &r, sizeof r) != sizeof r;
	return r;
}

// The counter is read nearest to the region, since reading the rest takes a varying number of instructions.
static void account(int entering) {
	if (entering == inside) return;
	if ((inside = entering)) {
		entered = read_usage();
		at_entry = read_counter();
		return;
	}
	reading counted = read_counter();
	total.instructions += counted.count - at_entry.count;
	missed |= counted.running - at_entry.running < counted.enabled - at_entry.enabled;
	ab_trace_usage now = read_usage();
	total.regions++;
	total.faults += now.faults - entered.faults;
	total.sleeps += now.sleeps - entered.sleeps;
	total.working += now.working - entered.working;
	total.others += now.others - entered.others;
	// A thread that never slept lost the rest of its time to a hypervisor.
	if (now.sleeps > entered.sleeps) total.waiting += now.waiting - entered.waiting;
}

void ab_trace_arm(int trapping, int counter) {
	instruction_counter = counter, missed = 0;
	if (scheduler_stats < 0) scheduler_stats = open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC);
	if (!trapping) read_usage(); // Its own first page faults must not count.
	total = entered = (ab_trace_usage){0};
	ab_marker = trapping ? trap : account;
}

ab_trace_usage ab_trace_disarm(void) {
	ab_marker(0); // A loop that fails returns from inside its timed region.
	ab_marker = 0;
	if (missed) total.instructions = 0;
	return total;
}
