//go:build linux && cgo

// A kernel's time is the device's own, from the events of its launches.
#include "shared.h"

// Reading an event costs a noticeable part of a short launch. So once a kernel has shown itself to be short, one launch in SPARSE stands for that many.
enum { ALWAYS_TIMED = 64, SHORT_NS = 100000, SPARSE = 32, PENDING = 4096 };

typedef struct {
	ab_cl_event event;
	ab_entry *entry;
	uint64_t weight;
} timed;

// These launches have not been seen to end. They form a ring, with the oldest at first.
static timed pending[PENDING];
static uint64_t first, count;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

word ab_timing_create_queue(int call, word *a) {
	enum { ROOM = 64 };
	uint64_t properties[ROOM + 3] = {0}, *given = (uint64_t *)a[2], at = 0, has_flags = 0;
	if (call == AB_clCreateCommandQueue) {
		a[2] |= CL_QUEUE_PROFILING_ENABLE;
		return ab_intercept_forward(call, a);
	}
	for (; given && given[at] && at < ROOM; at += 2) {
		properties[at] = given[at], properties[at + 1] = given[at + 1];
		if (given[at] == CL_QUEUE_PROPERTIES)
			properties[at + 1] |= CL_QUEUE_PROFILING_ENABLE, has_flags = 1;
	}
	if (!has_flags)
		properties[at] = CL_QUEUE_PROPERTIES, properties[at + 1] = CL_QUEUE_PROFILING_ENABLE;
	if (at < ROOM)
		a[2] = (word)properties;
	return ab_intercept_forward(call, a);
}

static int take(timed *t) {
	pthread_mutex_lock(&lock);
	int any = count > 0;
	if (any)
		*t = pending[first], first = (first + 1) % PENDING, count--;
	pthread_mutex_unlock(&lock);
	return any;
}

static void put(timed t, int as_oldest) {
	pthread_mutex_lock(&lock);
	int fits = count < PENDING;
	if (fits && as_oldest)
		pending[first = (first + PENDING - 1) % PENDING] = t, count++;
	else if (fits)
		pending[(first + count++) % PENDING] = t;
	pthread_mutex_unlock(&lock);
	if (!fits)
		CL(clReleaseEvent)(t.event);
}

// Adds up the launches that have ended, up to the first that has not.
void ab_timing_collect(void) {
	for (timed t; LOAD(count) > 0 && take(&t);) {
		int32_t status = -1;
		uint64_t start, end;
		CL(clGetEventInfo)(t.event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
		if (status > CL_COMPLETE)
			return put(t, 1);
		if (CL(clGetEventProfilingInfo)(t.event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL) == 0 &&
		    CL(clGetEventProfilingInfo)(t.event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL) == 0 && end >= start)
			ADD(t.entry->ns, (end - start) * t.weight), ADD(t.entry->weight, t.weight);
		CL(clReleaseEvent)(t.event);
	}
}

word ab_timing_launch(ab_enqueue *e) {
	timed t = {.entry = e->kernel->entry, .weight = 1};
	if (e->repeat >= ALWAYS_TIMED && !LOAD(t.entry->weight))
		ab_timing_collect();
	uint64_t seen = LOAD(t.entry->weight);
	// The draw depends on the launch's number alone, so that both drivers have the same launches timed.
	if (e->repeat >= ALWAYS_TIMED && seen && LOAD(t.entry->ns) <= SHORT_NS * seen)
		t.weight = ab_store_digest(&e->repeat, sizeof e->repeat, 0) / 2 % SPARSE == 0 ? SPARSE : 0;
	if (t.weight == 0)
		return ab_intercept_forward(e->call, e->a);
	ab_cl_event *wanted = (ab_cl_event *)*e->event;
	if (!wanted)
		*e->event = (word)&t.event;
	word result = ab_intercept_forward(e->call, e->a);
	if ((int32_t)result != 0)
		return result;
	if (wanted)
		CL(clRetainEvent)(t.event = *wanted);
	if (LOAD(count) > PENDING / 2)
		ab_timing_collect();
	put(t, 0);
	return result;
}
