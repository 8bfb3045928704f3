// What the C files of this package share. All but replay.c run inside the user's program, under the rules of package preload.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "../../../../backends/opencl/api.h"
#include "files.h"

#ifndef __clang__
// To store two addresses at once, gcc would keep them as data.
#pragma GCC optimize("no-tree-vectorize")
#endif
#pragma GCC visibility push(hidden)

#define AB_ENUMERATOR(name, value) name = value,
enum { AB_CL_CONSTANTS(AB_ENUMERATOR) AB_CL_ERRORS(AB_ENUMERATOR) };

#define AB_TYPE(result, name, parameters, ...) typedef result(*name##_type) parameters;
AB_CL_SETUP(AB_TYPE)
AB_CL_SPIRV(AB_TYPE)
AB_CL_BUFFER(AB_TYPE)
AB_CL_SVM(AB_TYPE)
AB_CL_RECORDING(AB_TYPE)

// CL names a function of the loader, or of whatever lies between the program and that.
extern void *ab_intercept_next[AB_CALLS];
#define CL(name) ((name##_type)ab_intercept_next[AB_##name])
void ab_intercept_resolve(void *library);

// OpenCL's arguments and results are all integers or pointers, which amd64 and arm64 pass alike. So one type of function fits every call.
typedef uintptr_t word;
word ab_intercept_forward(int call, const word *a);

extern ab_tally *ab_intercept_tally;
#define ADD(counter, amount) __atomic_fetch_add(&(counter), amount, __ATOMIC_RELAXED)
#define LOAD(counter) __atomic_load_n(&(counter), __ATOMIC_RELAXED)

static inline uint64_t now(void) {
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec * 1000000000ull + t.tv_nsec;
}

// store.c keeps files in one folder, within the room that the tally gives.
extern char ab_store_folder[PATH_MAX];
uint64_t ab_store_digest(const void *data, size_t size, uint64_t seed);
int ab_store_write(const char *prefix, uint64_t number, const void *data, size_t size);
ab_blob ab_store_keep(const void *data, size_t size);
ab_blob ab_store_keep_text(const char *text);
void *ab_store_map(const char *path, size_t size);

// objects.c follows the program's programs, kernels and memory.
typedef struct {
	// An object is a memory object or a sampler if its handle is known as one when the argument is set.
	enum { SET_NEVER, SET_BYTES, SET_LOCAL, SET_MEMORY, SET_SAMPLER, SET_SVM } how;
	size_t size;
	word pointer;
	void *bytes;
} ab_set_argument;

typedef struct {
	ab_entry *entry;
	ab_blob name;
	ab_program program;
	uint32_t argument_count;
	int is_indirect;
	ab_set_argument arguments[];
} ab_kernel;

typedef struct {
	word start, size, flags;
} ab_allocation;

void ab_objects_before(int call, const word *a);
void ab_objects_after(int call, const word *a, word result, uint64_t ns);
ab_kernel *ab_objects_kernel(word handle);
// The size is 0 if no SVM allocation holds the address.
ab_allocation ab_objects_allocation(word address);
int ab_objects_have_open_user_event(void);

// A program's launch, from either of the two calls that make one.
typedef struct {
	int call;
	word *a;
	ab_kernel *kernel;
	// place counts the launches before this, and repeat those of the same entry.
	uint64_t place, repeat;
	uint32_t rank, waits;
	const size_t *origin, *all, *group;
	const ab_cl_event *wait_for;
	// event is the argument through which the program asks for the launch's event.
	word *event;
} ab_enqueue;

word ab_record_launch(ab_enqueue *e, int is_nested);
word ab_timing_launch(ab_enqueue *e);
word ab_timing_create_queue(int call, word *a);
void ab_timing_collect(void);

#pragma GCC visibility pop
