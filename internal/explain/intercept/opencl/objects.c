//go:build linux && cgo

// What is known of a handle lasts until the driver gives that handle to another object, so releases need no following.
#include "shared.h"

typedef enum { PROGRAM, KERNEL, MEMORY, SAMPLER, ALLOCATION } kind;

typedef struct object {
	struct object *next;
	word handle;
	kind kind;
	void *data;
} object;

enum { BUCKET_BITS = 14 };
static object *buckets[1 << BUCKET_BITS];
// The lock is never held across a call to the driver. Only programs and kernels are followed while launches are timed.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int open_user_events;

static object **place_of(word handle) {
	object **place = &buckets[handle * 0x9e3779b97f4a7c15 >> (64 - BUCKET_BITS)];
	while (*place && (*place)->handle != handle)
		place = &(*place)->next;
	return place;
}

static void *find(word handle, kind kind) {
	pthread_mutex_lock(&lock);
	object *o = *place_of(handle);
	void *data = o && o->kind == kind ? o->data : NULL;
	pthread_mutex_unlock(&lock);
	return data;
}

// The object takes over the data. Without data, the handle is forgotten.
static void remember(word handle, kind kind, void *data) {
	object *made = data && handle ? malloc(sizeof *made) : NULL;
	pthread_mutex_lock(&lock);
	object **place = place_of(handle), *old = *place;
	if (old)
		*place = old->next;
	if (made)
		*made = (object){*place, handle, kind, data}, *place = made;
	pthread_mutex_unlock(&lock);
	if (!made)
		free(data);
	if (!old)
		return;
	ab_kernel *k = old->data;
	for (uint32_t i = 0; old->kind == KERNEL && i < k->argument_count; i++)
		free(k->arguments[i].bytes);
	free(old->data);
	free(old);
}

static void *copy_of(const void *data, size_t size) {
	void *copy = data ? malloc(size + 1) : NULL;
	return copy ? memcpy(copy, data, size) : NULL;
}

static void mark(word handle, kind kind) { remember(handle, kind, malloc(1)); }

ab_kernel *ab_objects_kernel(word handle) { return find(handle, KERNEL); }
int ab_objects_have_open_user_event(void) { return LOAD(open_user_events) > 0; }

ab_allocation ab_objects_allocation(word address) {
	ab_allocation found = {0};
	pthread_mutex_lock(&lock);
	for (size_t i = 0; i < 1 << BUCKET_BITS; i++)
		for (object *o = buckets[i]; o; o = o->next)
			if (o->kind == ALLOCATION && address - o->handle < ((ab_allocation *)o->data)->size)
				found = *(ab_allocation *)o->data;
	pthread_mutex_unlock(&lock);
	return found;
}

// Processes share the entries, and so claim one without a lock.
static ab_entry *entry_of(const char *name, uint64_t variant, int is_build) {
	uint64_t key = ab_store_digest(name, strlen(name), variant + is_build);
	for (uint64_t i = 0; i < AB_ENTRIES; i++) {
		ab_entry *e = &ab_intercept_tally->entries[(key / 2 + i) % AB_ENTRIES];
		uint64_t found = 0;
		if (__atomic_compare_exchange_n(&e->key, &found, key, 0, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
			e->is_build = is_build, snprintf(e->name, sizeof e->name, "%s", name);
		if (found == 0 || found == key)
			return e;
	}
	ab_intercept_tally->overflowed = 1;
	return NULL;
}

static void add_build(word program, uint64_t ns) {
	size_t size = 0;
	CL(clGetProgramInfo)((ab_cl_program)program, CL_PROGRAM_KERNEL_NAMES, 0, NULL, &size);
	char *names = calloc(size + 1, 1);
	if (names && size > 0)
		CL(clGetProgramInfo)((ab_cl_program)program, CL_PROGRAM_KERNEL_NAMES, size, names, NULL);
	ab_entry *e = names ? entry_of(names, 0, 1) : NULL;
	if (e)
		ADD(e->count, 1), ADD(e->ns, ns);
	free(names);
}

static void add_kernel(word handle, const ab_program *program) {
	size_t size = 0;
	uint32_t count = 0;
	CL(clGetKernelInfo)((ab_cl_kernel)handle, CL_KERNEL_FUNCTION_NAME, 0, NULL, &size);
	if (ab_intercept_tally->room)
		CL(clGetKernelInfo)((ab_cl_kernel)handle, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
	char *name = calloc(size + 1, 1);
	ab_kernel *k = calloc(1, sizeof *k + count * sizeof *k->arguments);
	if (name && k) {
		CL(clGetKernelInfo)((ab_cl_kernel)handle, CL_KERNEL_FUNCTION_NAME, size, name, NULL);
		if (program)
			k->program = *program;
		k->argument_count = count, k->name = ab_store_keep_text(name);
		k->entry = entry_of(name, program ? ab_store_digest(program, sizeof *program, 0) : 0, 0);
	}
	if (k && !k->entry)
		free(k), k = NULL;
	remember(handle, KERNEL, k);
	free(name);
}

static void add_clone(word handle, const ab_kernel *original) {
	ab_kernel *k = original ? copy_of(original, sizeof *k + original->argument_count * sizeof *k->arguments) : NULL;
	for (uint32_t i = 0; k && i < k->argument_count; i++)
		k->arguments[i].bytes = copy_of(k->arguments[i].bytes, k->arguments[i].size);
	remember(handle, KERNEL, k);
}

static void add_program(word handle, const void *code, size_t size, int is_il) {
	ab_program *p = calloc(1, sizeof *p);
	if (p)
		p->code = ab_store_keep(code, size), p->is_il = is_il;
	remember(handle, PROGRAM, p);
}

static void add_source(word handle, uint32_t count, const char **texts, const size_t *sizes) {
	char *source = NULL;
	size_t size = 0;
	FILE *joined = open_memstream(&source, &size);
	for (uint32_t i = 0; joined && i < count; i++)
		fwrite(texts[i], 1, sizes && sizes[i] ? strnlen(texts[i], sizes[i]) : strlen(texts[i]), joined);
	if (joined && fclose(joined) == 0)
		add_program(handle, source, size, 0);
	else
		remember(handle, PROGRAM, NULL);
	free(source);
}

static void set_constant(word handle, uint32_t id, size_t size, const void *value) {
	ab_program *p = find(handle, PROGRAM);
	uint64_t at = 0;
	while (p && at < p->constant_count && p->constants[at].id != id)
		at++;
	if (!p || at == AB_CONSTANTS || size > sizeof(uint64_t)) {
		remember(handle, PROGRAM, NULL);
		return;
	}
	p->constant_count += at == p->constant_count;
	p->constants[at].id = id, p->constants[at].size = size;
	memcpy(&p->constants[at].bits, value, size);
}

static void set_argument(word handle, uint32_t index, ab_set_argument set) {
	ab_kernel *k = ab_objects_kernel(handle);
	if (!k || index >= k->argument_count)
		return;
	if (set.how == SET_BYTES && set.size == sizeof(word)) {
		memcpy(&set.pointer, set.bytes, sizeof(word));
		set.how = find(set.pointer, MEMORY) ? SET_MEMORY : find(set.pointer, SAMPLER) ? SET_SAMPLER : SET_BYTES;
	}
	set.bytes = copy_of(set.bytes, set.size);
	free(k->arguments[index].bytes);
	k->arguments[index] = set;
}

// A build's callback may already make kernels, and another thread may at once be given a freed address.
void ab_objects_before(int call, const word *a) {
	ab_program *p;
	if (call == AB_clCompileProgram && (uint32_t)a[4] > 0)
		remember(a[0], PROGRAM, NULL); // Its headers are other programs.
	else if ((call == AB_clBuildProgram || call == AB_clCompileProgram) && (p = find(a[0], PROGRAM)))
		p->options = ab_store_keep_text((const char *)a[3]);
	else if (call == AB_clSVMFree)
		remember(a[1], ALLOCATION, NULL);
	else if (call == AB_clEnqueueSVMFree)
		for (uint32_t i = 0; a[2] && i < (uint32_t)a[1]; i++)
			remember(((word *)a[2])[i], ALLOCATION, NULL);
}

static void follow_program(int call, const word *a, word made) {
	switch (call) {
	case AB_clCreateProgramWithSource:
		return add_source(made, a[1], (const char **)a[2], (const size_t *)a[3]);
	case AB_clCreateProgramWithIL:
		return add_program(made, (const void *)a[1], a[2], 1);
	case AB_clCreateProgramWithBinary:
	case AB_clCreateProgramWithBuiltInKernels:
		return remember(made, PROGRAM, NULL);
	case AB_clLinkProgram: // One program that is compiled and then linked is as good as built.
		return remember(made, PROGRAM, (uint32_t)a[4] == 1 ? copy_of(find(*(word *)a[5], PROGRAM), sizeof(ab_program)) : NULL);
	}
}

static void follow_creation(int call, const word *a, word made) {
	switch (call) {
	case AB_clCreateBuffer:
	case AB_clCreateBufferWithProperties:
	case AB_clCreateSubBuffer:
	case AB_clCreateFromGLBuffer:
	case AB_clCreateFromGLTexture:
	case AB_clCreateImage:
	case AB_clCreateImage2D:
	case AB_clCreateImage3D:
	case AB_clCreateImageWithProperties:
	case AB_clCreatePipe:
		return mark(made, MEMORY);
	case AB_clCreateSampler:
	case AB_clCreateSamplerWithProperties:
		return mark(made, SAMPLER);
	case AB_clCreateUserEvent:
		ADD(open_user_events, 1);
		return;
	case AB_clSVMAlloc:
		return remember(made, ALLOCATION, copy_of(&(ab_allocation){made, a[2], a[1]}, sizeof(ab_allocation)));
	}
}

static void follow_change(int call, const word *a) {
	ab_kernel *k;
	switch (call) {
	case AB_clSetKernelArg:
		return set_argument(a[0], a[1], (ab_set_argument){.how = a[3] ? SET_BYTES : SET_LOCAL, .size = a[2], .bytes = (void *)a[3]});
	case AB_clSetKernelArgSVMPointer:
		return set_argument(a[0], a[1], (ab_set_argument){.how = SET_SVM, .pointer = a[2]});
	case AB_clSetKernelExecInfo:
		if ((uint32_t)a[1] == CL_KERNEL_EXEC_INFO_SVM_PTRS && (k = ab_objects_kernel(a[0])))
			k->is_indirect = 1;
		return;
	case AB_clSetUserEventStatus:
		ADD(open_user_events, -1);
	}
}

void ab_objects_after(int call, const word *a, word result, uint64_t ns) {
	int succeeded = (int32_t)result == 0;
	size_t count = 0;
	if (call == AB_clCreateKernel && result) {
		add_kernel(result, find(a[0], PROGRAM));
	} else if (call == AB_clCloneKernel && result) {
		add_clone(result, ab_objects_kernel(a[0]));
	} else if (call == AB_clCreateKernelsInProgram && succeeded && a[2]) {
		CL(clGetProgramInfo)((ab_cl_program)a[0], CL_PROGRAM_NUM_KERNELS, sizeof count, &count, NULL);
		for (size_t i = 0; i < count && i < (uint32_t)a[1]; i++)
			add_kernel(((word *)a[2])[i], find(a[0], PROGRAM));
	} else if (call == AB_clBuildProgram || (call == AB_clLinkProgram && result)) {
		add_build(call == AB_clLinkProgram ? result : a[0], ns);
	} else if (call == AB_clSetProgramSpecializationConstant && succeeded) {
		set_constant(a[0], a[1], a[2], (const void *)a[3]);
	}
	if (result)
		follow_program(call, a, result);
	if (ab_intercept_tally->room && result)
		follow_creation(call, a, result);
	if (ab_intercept_tally->room && succeeded)
		follow_change(call, a);
}
