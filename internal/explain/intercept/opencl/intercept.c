//go:build linux && cgo

// Every OpenCL call of the user's program comes here: by LD_PRELOAD, or as a layer of the ICD loader.
#include "shared.h"

void *ab_intercept_next[AB_CALLS];
ab_tally *ab_intercept_tally;

// The key has a value on a thread that is inside a call or a callback.
static pthread_key_t nested;
static pthread_once_t started = PTHREAD_ONCE_INIT;
static void *first_caller;
static int is_layer;

#define AB_NAME(name) #name " "
const char *ab_intercept_names(void) { return AB_CL_CALLS(AB_NAME); }

void ab_intercept_resolve(void *library) {
#define AB_RESOLVE(name) \
	if (!ab_intercept_next[AB_##name]) \
		ab_intercept_next[AB_##name] = dlsym(library, #name);
	AB_CL_CALLS(AB_RESOLVE)
}

static void start(void) {
	if (!is_layer)
		ab_intercept_resolve(RTLD_NEXT);
	// A plug-in, such as a module of Python, has its loader to itself.
	Dl_info caller;
	void *library;
	if (!CL(clGetPlatformIDs) && dladdr(first_caller, &caller) && (library = dlopen(caller.dli_fname, RTLD_LAZY | RTLD_NOLOAD)))
		ab_intercept_resolve(library);
	if (!CL(clGetPlatformIDs) && (library = dlopen("libOpenCL.so.1", RTLD_LAZY)))
		ab_intercept_resolve(library);
	dlerror();

	char path[PATH_MAX + 8];
	const char *folder = getenv(AB_FOLDER_VARIABLE);
	if (folder && pthread_key_create(&nested, NULL) == 0) {
		snprintf(ab_store_folder, sizeof ab_store_folder, "%s", folder);
		snprintf(path, sizeof path, "%s/tally", ab_store_folder);
		ab_intercept_tally = ab_store_map(path, sizeof(ab_tally));
	}
}

// No call has more arguments.
#define PARAMETERS word a0, word a1, word a2, word a3, word a4, word a5, word a6, word a7, word a8, word a9, word a10, word a11, word a12, word a13

word ab_intercept_forward(int call, const word *a) {
	word (*next)(PARAMETERS) = (word(*)(PARAMETERS))ab_intercept_next[call];
	return next ? next(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11], a[12], a[13]) : (word)CL_INVALID_OPERATION;
}

static word launch(int call, word *a, int is_nested) {
	static const size_t one = 1;
	ab_enqueue e = {.call = call, .a = a, .kernel = ab_objects_kernel(a[1])};
	if (!e.kernel)
		return ab_intercept_forward(call, a);
	word *events = call == AB_clEnqueueTask ? a + 2 : a + 6;
	e.waits = events[0], e.wait_for = (const ab_cl_event *)events[1], e.event = events + 2;
	if (call == AB_clEnqueueTask)
		e.rank = 1, e.all = e.group = &one;
	else
		e.rank = a[2], e.origin = (const size_t *)a[3], e.all = (const size_t *)a[4], e.group = (const size_t *)a[5];
	e.repeat = ADD(e.kernel->entry->count, 1);
	if (!ab_intercept_tally->room)
		return ab_timing_launch(&e);
	e.place = ADD(ab_intercept_tally->launches, 1);
	if (e.repeat == 0)
		e.kernel->entry->first = e.place;
	return ab_record_launch(&e, is_nested);
}

typedef struct {
	void (*notify)(ab_cl_event, int32_t, void *);
	void *data;
} callback;

// A driver's thread must not wait for a launch that it is asked to make in a callback.
static void notify_nested(ab_cl_event event, int32_t status, void *data) {
	callback c = *(callback *)data;
	free(data);
	void *before = pthread_getspecific(nested);
	pthread_setspecific(nested, &c);
	c.notify(event, status, c.data);
	pthread_setspecific(nested, before);
}

static word perform(int call, word *a, int is_nested) {
	callback *c;
	switch (call) {
	case AB_clEnqueueNDRangeKernel:
	case AB_clEnqueueTask:
		return launch(call, a, is_nested);
	case AB_clCreateCommandQueue:
	case AB_clCreateCommandQueueWithProperties:
		if (!ab_intercept_tally->room)
			return ab_timing_create_queue(call, a);
		break;
	case AB_clSetEventCallback:
		if (ab_intercept_tally->room && a[2] && (c = malloc(sizeof *c)))
			*c = (callback){(void (*)(ab_cl_event, int32_t, void *))a[2], (void *)a[3]}, a[2] = (word)notify_nested, a[3] = (word)c;
	}
	return ab_intercept_forward(call, a);
}

// Returns whether a call is one by which a program learns that launches have ended.
static int waits(int call) {
	switch (call) {
	case AB_clFinish:
	case AB_clWaitForEvents:
	case AB_clGetEventInfo:
	case AB_clEnqueueReadBuffer:
	case AB_clEnqueueReadBufferRect:
	case AB_clEnqueueReadImage:
	case AB_clEnqueueMapBuffer:
	case AB_clEnqueueMapImage:
	case AB_clEnqueueSVMMap:
	case AB_clEnqueueSVMMemcpy:
	case AB_clReleaseCommandQueue:
		return 1;
	}
	return 0;
}

// Setting an argument takes less than reading the clock. So after the first, one such call in SPARSE stands for that many.
static word time_argument(int call, const word *a) {
	enum { ALWAYS_TIMED = 1024, SPARSE = 31 }; // A prime does not keep step with a program's arguments.
	uint64_t before = ADD(ab_intercept_tally->calls[call].count, 1), weight = before < ALWAYS_TIMED ? 1 : SPARSE;
	if (before % weight != 0)
		return ab_intercept_forward(call, a);
	uint64_t began = now();
	word result = ab_intercept_forward(call, a);
	ADD(ab_intercept_tally->calls[call].ns, (now() - began) * weight);
	return result;
}

static __attribute__((noinline)) word intercept(int call, word *a, void *caller) {
	if (!LOAD(first_caller))
		__atomic_store_n(&first_caller, caller, __ATOMIC_RELAXED);
	pthread_once(&started, start);
	ab_tally *tally = ab_intercept_tally;
	if (!tally)
		return ab_intercept_forward(call, a);
	if (!tally->room && (call == AB_clSetKernelArg || call == AB_clSetKernelArgSVMPointer))
		return time_argument(call, a);
	void *outer = pthread_getspecific(nested);
	pthread_setspecific(nested, a);
	ab_objects_before(call, a);
	uint64_t began = now();
	word result = perform(call, a, outer != NULL);
	uint64_t ns = now() - began;
	ab_objects_after(call, a, result, ns);
	if (!outer) {
		ADD(tally->calls[call].count, 1);
		ADD(tally->calls[call].ns, ns);
		if (waits(call))
			ab_timing_collect();
	}
	pthread_setspecific(nested, outer);
	return result;
}

#define AB_WRAPPER(name) \
	static word wrap_##name(PARAMETERS) { \
		return intercept(AB_##name, (word[]){a0, a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13}, __builtin_return_address(0)); \
	}
AB_CL_CALLS(AB_WRAPPER)

static __attribute__((noinline)) void list_wrappers(volatile word *table) {
#define AB_LIST(name) table[AB_##name] = (word)wrap_##name;
	AB_CL_CALLS(AB_LIST)
}

static int32_t layer_info(uint32_t what, size_t room, void *value, size_t *size) {
	const uint32_t asks_for_version = 0x4240, version = 100;
	if (what != asks_for_version || (value && room < sizeof version))
		return CL_INVALID_VALUE;
	if (value)
		memcpy(value, &version, sizeof version);
	if (size)
		*size = sizeof version;
	return 0;
}

static int32_t layer_init(uint32_t count, void *const *next, uint32_t *our_count, const word **ours) {
	static word table[AB_CALLS];
	*our_count = count < AB_CALLS ? count : AB_CALLS;
	memcpy(ab_intercept_next, next, *our_count * sizeof *next);
	list_wrappers(table);
	*ours = table, is_layer = 1;
	return 0;
}

uintptr_t ab_intercept_wrapper(int call) {
	word table[AB_CALLS];
	list_wrappers(table);
	return table[call];
}

uintptr_t ab_intercept_layer_info(void) { return (word)layer_info; }
uintptr_t ab_intercept_layer_init(void) { return (word)layer_init; }
