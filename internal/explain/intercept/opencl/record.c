//go:build linux && cgo

// To record a launch is to wait until it could start, read its memory, launch it as the program asked, wait, and read again.
#include "shared.h"

// A kernel's first launches are recorded, and then every one whose number is a power of two, and the first of each range.
enum { ALWAYS_RECORDED = 16 };

// A source says where the bytes of a region are read from: at an offset in a buffer, or at an address.
typedef struct {
	word allocation;
	ab_cl_mem buffer;
	size_t offset;
} source;

typedef struct {
	ab_launch launch;
	source sources[AB_ARGUMENTS];
	ab_cl_queue queue;
} recording;

// Once a kernel shares atomics with the host, it may be waiting for the very thread that would wait for it.
static int shares_atomics;

static int is_due(const ab_enqueue *e) {
	uint64_t shape = ab_store_digest(e->all, e->rank * sizeof *e->all, 0), number = e->repeat + 1;
	if (e->group)
		shape = ab_store_digest(e->group, e->rank * sizeof *e->group, shape);
	shape = 1ull << (shape >> 58);
	int is_new = !(__atomic_fetch_or(&e->kernel->entry->shapes, shape, __ATOMIC_RELAXED) & shape);
	return is_new || number <= ALWAYS_RECORDED || (number & (number - 1)) == 0;
}

static word memory_info(ab_cl_mem memory, uint32_t what) {
	word answer = 0;
	CL(clGetMemObjectInfo)(memory, what, sizeof answer, &answer, NULL);
	return answer;
}

// Gives an argument its region. Arguments that overlap share one, so that they overlap in a replay too.
static void add_region(recording *r, uint64_t index, ab_region region, source from) {
	ab_launch *l = &r->launch;
	for (uint64_t i = 0; i < l->region_count;) {
		ab_region other = l->regions[i];
		uint64_t end = region.start + region.size, other_end = other.start + other.size;
		if (r->sources[i].allocation != from.allocation || other.start >= end || region.start >= other_end) {
			i++;
			continue;
		}
		if (r->sources[i].buffer != from.buffer || from.buffer == (ab_cl_mem)from.allocation) {
			region.start = other.start < region.start ? other.start : region.start;
			region.size = (other_end > end ? other_end : end) - region.start;
			region.flags = CL_MEM_READ_WRITE, from.buffer = (ab_cl_mem)from.allocation, from.offset = region.start;
		}
		uint64_t last = --l->region_count;
		l->regions[i] = l->regions[last], r->sources[i] = r->sources[last];
		for (ab_argument *a = l->arguments; a < l->arguments + index; a++)
			a->region = a->region == i ? AB_ARGUMENTS : a->region == last ? i : a->region;
		i = 0;
	}
	l->arguments[index].region = AB_ARGUMENTS;
	for (ab_argument *a = l->arguments; a <= l->arguments + index; a++)
		a->region = a->region == AB_ARGUMENTS ? l->region_count : a->region;
	l->regions[l->region_count] = region, r->sources[l->region_count++] = from;
}

static int describe_argument(recording *r, uint64_t index, const ab_set_argument *set) {
	ab_argument *a = &r->launch.arguments[index];
	ab_cl_mem memory = (ab_cl_mem)set->pointer;
	switch (set->how) {
	case SET_NEVER:
		return AB_UNSEEN_ARGUMENT;
	case SET_SAMPLER:
		return AB_OPAQUE_ARGUMENT;
	case SET_LOCAL:
		*a = (ab_argument){.kind = AB_LOCAL, .size = set->size};
		return AB_RECORDABLE;
	case SET_BYTES:
		*a = (ab_argument){.kind = AB_VALUE, .size = set->size};
		return set->bytes ? AB_RECORDABLE : AB_NO_ROOM;
	case SET_MEMORY: {
		if (memory_info(memory, CL_MEM_TYPE) != CL_MEM_OBJECT_BUFFER)
			return AB_OPAQUE_ARGUMENT;
		word parent = memory_info(memory, CL_MEM_ASSOCIATED_MEMOBJECT), access = memory_info(memory, CL_MEM_FLAGS) & (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY);
		*a = (ab_argument){.kind = parent ? AB_SUB_BUFFER : AB_BUFFER, .size = memory_info(memory, CL_MEM_SIZE), .offset = memory_info(memory, CL_MEM_OFFSET)};
		add_region(r, index, (ab_region){.flags = access ? access : CL_MEM_READ_WRITE, .start = a->offset, .size = a->size}, (source){parent ? parent : set->pointer, memory, 0});
		return AB_RECORDABLE;
	}
	case SET_SVM:
		break;
	}
	if (!set->pointer) {
		*a = (ab_argument){.kind = AB_NULL};
		return AB_RECORDABLE;
	}
	ab_allocation svm = ab_objects_allocation(set->pointer);
	if (svm.size == 0)
		return AB_INDIRECT;
	if (svm.flags & CL_MEM_SVM_ATOMICS)
		__atomic_store_n(&shares_atomics, 1, __ATOMIC_RELAXED);
	*a = (ab_argument){.kind = AB_SVM, .offset = set->pointer - svm.start};
	add_region(r, index, (ab_region){.is_svm = 1, .flags = svm.flags, .size = svm.size}, (source){svm.start, NULL, 0});
	return AB_RECORDABLE;
}

static void describe_device(recording *r) {
	enum { ROOM = 256 };
	ab_cl_device device = NULL, devices[ROOM];
	ab_cl_platform platform = NULL;
	char name[ROOM + 1] = "";
	uint32_t count = 0;
	CL(clGetCommandQueueInfo)(r->queue, CL_QUEUE_DEVICE, sizeof device, &device, NULL);
	CL(clGetDeviceInfo)(device, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL);
	CL(clGetDeviceInfo)(device, CL_DEVICE_TYPE, sizeof(uint64_t), &r->launch.device_type, NULL);
	CL(clGetPlatformInfo)(platform, CL_PLATFORM_NAME, ROOM, name, NULL);
	r->launch.device_type &= ~(uint64_t)CL_DEVICE_TYPE_DEFAULT;
	CL(clGetDeviceIDs)(platform, r->launch.device_type, ROOM, devices, &count);
	for (uint32_t i = 0; i < count && i < ROOM; i++)
		if (devices[i] == device)
			r->launch.device_index = i;
	r->launch.platform = ab_store_keep_text(name);
}

static int describe(recording *r, const ab_enqueue *e) {
	const ab_kernel *k = e->kernel;
	ab_launch *l = &r->launch;
	if (k->argument_count > AB_ARGUMENTS)
		return AB_TOO_MANY;
	int reason = k->is_indirect ? AB_INDIRECT : k->program.code ? AB_RECORDABLE : AB_NO_SOURCE;
	// All are looked at, since any may share atomics.
	for (uint32_t i = 0; i < k->argument_count; i++) {
		int own = describe_argument(r, i, &k->arguments[i]);
		reason = reason ? reason : own;
	}
	char *folder = getcwd(NULL, 0);
	l->place = e->place, l->repeat = e->repeat, l->entry_key = k->entry->key;
	l->name = k->name, l->folder = ab_store_keep_text(folder), l->program = k->program;
	free(folder);
	l->rank = e->rank, l->argument_count = k->argument_count;
	for (uint32_t i = 0; i < e->rank; i++)
		l->origin[i] = e->origin ? e->origin[i] : 0, l->all[i] = e->all[i], l->group[i] = e->group ? e->group[i] : 0;
	describe_device(r);

	// Repeats leave half of the room to the kernels that are still to come.
	uint64_t needed = sizeof *l, room = ab_intercept_tally->room / (e->repeat > 0 ? 2 : 1);
	for (uint64_t i = 0; i < l->region_count; i++)
		needed += l->regions[i].size * (l->regions[i].flags & CL_MEM_READ_ONLY ? 1 : 2);
	int fits = LOAD(ab_intercept_tally->used) + needed <= room && l->name && l->folder && l->platform && l->program.options;
	for (uint32_t i = 0; i < k->argument_count && fits && !reason; i++)
		if (l->arguments[i].kind == AB_VALUE)
			fits = (l->arguments[i].value = ab_store_keep(k->arguments[i].bytes, k->arguments[i].size)) != 0;
	return reason ? reason : fits ? AB_RECORDABLE : AB_NO_ROOM;
}

static int32_t read_buffer(ab_cl_queue queue, source from, size_t size, void *to) {
	if (CL(clEnqueueReadBuffer)(queue, from.buffer, CL_TRUE, from.offset, size, to, 0, NULL, NULL) == 0)
		return 0;
	// The host may have no access to the buffer itself.
	ab_cl_context context = NULL;
	ab_cl_event copied;
	int32_t status;
	CL(clGetCommandQueueInfo)(queue, CL_QUEUE_CONTEXT, sizeof context, &context, NULL);
	ab_cl_mem copy = CL(clCreateBuffer)(context, CL_MEM_READ_WRITE, size, NULL, &status);
	if (status == 0 && (status = CL(clEnqueueCopyBuffer)(queue, from.buffer, copy, from.offset, 0, size, 0, NULL, &copied)) == 0) {
		status = CL(clEnqueueReadBuffer)(queue, copy, CL_TRUE, 0, size, to, 1, &copied, NULL);
		CL(clReleaseEvent)(copied);
	}
	if (copy)
		CL(clReleaseMemObject)(copy);
	return status;
}

static int keep_regions(recording *r, int is_after) {
	if (CL(clFinish)(r->queue) != 0)
		return AB_UNREADABLE;
	for (uint64_t i = 0; i < r->launch.region_count; i++) {
		ab_region *region = &r->launch.regions[i];
		void *data = malloc(region->size);
		int failed = !data || (region->is_svm ? CL(clEnqueueSVMMemcpy)(r->queue, CL_TRUE, data, (void *)r->sources[i].allocation, region->size, 0, NULL, NULL)
						      : read_buffer(r->queue, r->sources[i], region->size, data));
		ab_blob blob = failed ? 0 : ab_store_keep(data, region->size);
		free(data);
		if (!blob)
			return failed ? AB_UNREADABLE : AB_NO_ROOM;
		*(is_after ? &region->after : &region->before) = blob;
	}
	return AB_RECORDABLE;
}

word ab_record_launch(ab_enqueue *e, int is_nested) {
	recording *r = e->rank >= 1 && e->rank <= 3 && e->all && is_due(e) ? calloc(1, sizeof *r) : NULL;
	if (!r)
		return ab_intercept_forward(e->call, e->a);
	r->queue = (ab_cl_queue)e->a[0];
	int reason = describe(r, e);
	if (!reason && (is_nested || LOAD(shares_atomics) || ab_objects_have_open_user_event()))
		reason = AB_MAY_DEADLOCK;
	if (!reason)
		reason = e->waits > 0 && CL(clWaitForEvents)(e->waits, e->wait_for) != 0 ? AB_UNREADABLE : keep_regions(r, 0);
	uint64_t began = now();
	word result = ab_intercept_forward(e->call, e->a);
	if (!reason && ((int32_t)result != 0 || CL(clFinish)(r->queue) != 0))
		reason = AB_UNREADABLE;
	r->launch.ns = now() - began;
	if (!reason)
		reason = keep_regions(r, 1);
	if (!reason && !ab_store_write("launch-", e->place, &r->launch, sizeof r->launch))
		reason = AB_NO_ROOM;
	if (reason)
		e->kernel->entry->unrecorded = reason;
	free(r);
	return result;
}
