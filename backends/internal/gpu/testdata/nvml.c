// A test double of NVML, for the boards of cuda.c. It has only the older name of the throttle call.
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

enum { OK, UNINITIALIZED, INVALID_ARGUMENT, NOT_SUPPORTED, NOT_FOUND = 6, TIMEOUT = 10 };

typedef struct {
	char bus[16];
	unsigned model, generation, core_clock;
	unsigned long long reasons, free;
} board;

// They are in another order than CUDA's, and the first reports no link, as on a superchip.
static board boards[DEVICES] = {{"fffe:a1:00.0", 0xd0b1, 0, 1005, 0x1044, 12ull << 30}, {"fffe:a0:00.0", 0xd0b0, 1, 1410, 0x1, 48 << 20}};
static int initialized;

// More than two boards are all alike, and a switch joins them.
unsigned nvmlInitWithFlags(unsigned flags) {
	for (int i = 0; DEVICES > 2 && i < DEVICES; i++) {
		boards[i] = (board){"", 0xd0b0, 4, 1410, 0, 12ull << 30};
		snprintf(boards[i].bus, sizeof boards[i].bus, "fffe:a%d:00.0", i);
	}
	return initialized = 1, OK;
}

unsigned nvmlSystemGetDriverVersion(char *out, unsigned n) {
	if (!initialized)
		return UNINITIALIZED;
	return n < 80 ? INVALID_ARGUMENT : (snprintf(out, n, "0.1.2"), OK);
}

unsigned nvmlDeviceGetHandleByPciBusId_v2(const char *bus, const board **out) {
	for (*out = boards; initialized && *out < boards + DEVICES; ++*out)
		if (strcasecmp((*out)->bus, bus) == 0)
			return OK;
	return initialized ? NOT_FOUND : UNINITIALIZED;
}

unsigned nvmlDeviceGetPciInfo_v3(const board *b, unsigned words[17]) { return words[7] = b->model << 16 | 0x10de, OK; }
unsigned nvmlDeviceGetMemoryInfo(const board *b, unsigned long long bytes[3]) {
	return bytes[0] = 16ull << 30, bytes[1] = b->free, bytes[2] = bytes[0] - b->free, OK;
}

static unsigned of_link(const board *b, unsigned *out, unsigned value) { return b->generation ? (*out = value, OK) : NOT_SUPPORTED; }
unsigned nvmlDeviceGetCurrPcieLinkGeneration(const board *b, unsigned *out) { return of_link(b, out, b->generation); }
unsigned nvmlDeviceGetCurrPcieLinkWidth(const board *b, unsigned *out) { return of_link(b, out, 8); }
unsigned nvmlDeviceGetMaxPcieLinkGeneration(const board *b, unsigned *out) { return of_link(b, out, 4); }
unsigned nvmlDeviceGetMaxPcieLinkWidth(const board *b, unsigned *out) { return of_link(b, out, 16); }

unsigned nvmlDeviceGetClockInfo(const board *b, unsigned which, unsigned *out) {
	enum { SM = 1, MEMORY = 2 };
	return which == SM ? (*out = b->core_clock, OK) : which == MEMORY ? (*out = 1215, OK) : INVALID_ARGUMENT;
}

unsigned nvmlDeviceGetNumGpuCores(const board *b, unsigned *out) { return b->generation ? (*out = 8, OK) : NOT_SUPPORTED; }

unsigned nvmlDeviceGetCurrentClocksThrottleReasons(const board *b, unsigned long long *out) { return *out = b->reasons, OK; }

unsigned nvmlDeviceGetP2PStatus(const board *a, const board *b, unsigned which, unsigned *out) { return *out = which == 2 && DEVICES > 2 ? 0 : 5, OK; }
unsigned nvmlDeviceGetNvLinkRemotePciInfo_v2(const board *b, unsigned link, void *out) { return NOT_SUPPORTED; }
unsigned nvmlDeviceGetNvLinkErrorCounter(const board *b, unsigned link, unsigned which, unsigned long long *out) { return link < 4 ? (*out = 7, OK) : INVALID_ARGUMENT; }

static int is_named(const char *variable, const board *b) { return getenv(variable) && atoi(getenv(variable)) == b - boards; }

// A count that rises does so each time that it is read.
unsigned nvmlDeviceGetTotalEccErrors(const board *b, unsigned uncorrected, unsigned period, unsigned long long *out) {
	static unsigned reads;
	return *out = uncorrected && is_named("DOUBLE_FAILING", b) ? ++reads : 1, OK;
}
unsigned nvmlDeviceGetPcieReplayCounter(const board *b, unsigned *out) {
	static unsigned reads;
	return *out = is_named("DOUBLE_REPLAYING", b) ? ++reads : 0, OK;
}

typedef struct { const board *board; int waits; } event_set;
unsigned nvmlEventSetCreate(event_set **out) { return *out = calloc(1, sizeof **out), OK; }
unsigned nvmlDeviceRegisterEvents(const board *b, unsigned long long types, event_set *set) { return set->board = b, types == 8 ? OK : NOT_SUPPORTED; }
unsigned nvmlEventSetWait_v2(event_set *set, unsigned long long event[4], unsigned wait) {
	return is_named("DOUBLE_FAILING", set->board) && ++set->waits == 2 ? (event[2] = 48, OK) : TIMEOUT;
}
