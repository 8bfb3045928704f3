//go:build linux && cgo

// A replay is this binary started again. It runs before Go's runtime does, so that the driver meets a plain C program.
#include "shared.h"

#include <signal.h>

// These follow AB_REPLAY_ARGUMENT. Then come the places of the launches, which are all of one kernel of one program.
enum { LOADER = 2, RECORDING, RESULTS, ROOM, MORE_OPTIONS, MORE_SOURCE, RUNS, STAGE_SECONDS, ALL_MILLISECONDS, PLACES };

static char **operands;
static ab_replayed *replayed;
static ab_cl_device device;
static ab_cl_context context;
static ab_cl_queue queue;
static ab_cl_program program;
static ab_cl_kernel kernel;
static int32_t status;

static uint64_t number(int operand) { return strtoull(operands[operand], NULL, 10); }

static void fail(const char *what, int32_t code) {
	char text[256];
	const char *name = "an error";
#define AB_ERROR_NAME(error, value) name = code == value ? #error : name;
	AB_CL_ERRORS(AB_ERROR_NAME)
	snprintf(text, sizeof text, code ? "%s gave %s (%d)" : "%s", what, name, code);
	replayed->failure = ab_store_keep_text(text);
	_exit(1);
}

static void check(const char *what, int32_t code) {
	if (code != 0)
		fail(what, code);
}

#define HAS(name) check(#name, CL(name) ? 0 : CL_INVALID_OPERATION)
#define CALL(name, ...) (HAS(name), check(#name, CL(name)(__VA_ARGS__)))
#define CREATE(made, name, ...) (HAS(name), made = CL(name)(__VA_ARGS__, &status), check(#name, status))

static void enter(int stage) {
	replayed->stage = stage;
	signal(SIGALRM, SIG_DFL);
	alarm(number(STAGE_SECONDS));
}

// Returns a file of the recording, followed by some text and a NUL.
static char *load(const char *prefix, uint64_t name, const char *more, size_t *size) {
	char path[PATH_MAX + 64];
	snprintf(path, sizeof path, "%s/%s%llx", operands[RECORDING], prefix, (unsigned long long)name);
	FILE *file = fopen(path, "rbe");
	size_t length = file && fseek(file, 0, SEEK_END) == 0 ? ftell(file) : 0;
	char *data = file ? malloc(length + strlen(more) + 1) : NULL;
	if (!data || fseek(file, 0, SEEK_SET) != 0 || fread(data, 1, length, file) != length)
		replayed->stage = AB_OPENING, fail("the recording cannot be read", 0);
	fclose(file);
	strcpy(data + length, more);
	if (size)
		*size = length;
	return data;
}

// Takes the recorded device's counterpart on the platform of the same name, or else on the first that has such a device.
static void open_device(const ab_launch *l) {
	enum { MOST = 256 };
	// Calls go by the global scope, like a program's, so that a library that the user preloads takes part.
	if (!dlopen(operands[LOADER], RTLD_NOW | RTLD_GLOBAL))
		fail("the ICD loader does not load", 0);
	ab_intercept_resolve(RTLD_DEFAULT);
	ab_cl_platform platforms[MOST], chosen = NULL;
	ab_cl_device devices[MOST];
	uint32_t platform_count, count;
	char name[1024] = "", *wanted = load("", l->platform, "", NULL);
	CALL(clGetPlatformIDs, MOST, platforms, &platform_count);
	for (int pass = 0; pass < 3; pass++)
		for (uint32_t p = 0; !chosen && p < platform_count && p < MOST; p++) {
			CALL(clGetPlatformInfo, platforms[p], CL_PLATFORM_NAME, sizeof name, name, NULL);
			if ((pass > 0 || strcmp(name, wanted) == 0) && CL(clGetDeviceIDs)(platforms[p], pass < 2 ? l->device_type : CL_DEVICE_TYPE_ALL, MOST, devices, &count) == 0 && count > 0)
				chosen = platforms[p], device = devices[l->device_index < count ? l->device_index : 0];
		}
	if (!chosen)
		fail("the driver has no device", 0);
	CALL(clGetDeviceInfo, device, CL_DEVICE_NAME, sizeof name, name, NULL);
	replayed->device = ab_store_keep_text(name);
	CREATE(context, clCreateContext, ((intptr_t[]){CL_CONTEXT_PLATFORM, (intptr_t)chosen, 0}), 1, &device, NULL, NULL);
	CREATE(queue, clCreateCommandQueue, context, device, 0);
}

static void build(const ab_launch *l) {
	size_t size;
	const char *code = load("", l->program.code, operands[MORE_SOURCE], &size), *options = load("", l->program.options, operands[MORE_OPTIONS], NULL);
	// Headers may be named relative to the program's working folder.
	if (chdir(load("", l->folder, "", NULL)) != 0 && strstr(code, "#include"))
		fail("the program's working folder is gone", 0);
	enter(AB_BUILDING);
	if (l->program.is_il)
		CREATE(program, clCreateProgramWithIL, context, code, size);
	else
		CREATE(program, clCreateProgramWithSource, context, 1, &code, NULL);
	for (uint64_t i = 0; i < l->program.constant_count; i++)
		CALL(clSetProgramSpecializationConstant, program, l->program.constants[i].id, l->program.constants[i].size, &l->program.constants[i].bits);
	if ((status = CL(clBuildProgram)(program, 1, &device, options, NULL, NULL)) != 0) {
		CALL(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
		char *log = calloc(size + 1, 1);
		CALL(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
		replayed->log = ab_store_keep_text(log);
		fail("clBuildProgram", status);
	}
	CREATE(kernel, clCreateKernel, program, load("", l->name, "", NULL));
}

static void describe_arguments(const ab_launch *l) {
	HAS(clGetKernelArgInfo);
	for (uint32_t i = 0; i < l->argument_count; i++) {
		char text[1024];
		size_t group[3];
		if (CL(clGetKernelArgInfo)(kernel, i, CL_KERNEL_ARG_NAME, sizeof text, text, NULL) == 0)
			replayed->arguments[i].name = ab_store_keep_text(text);
		if (CL(clGetKernelArgInfo)(kernel, i, CL_KERNEL_ARG_TYPE_NAME, sizeof text, text, NULL) == 0)
			replayed->arguments[i].declared = ab_store_keep_text(text);
		snprintf(text, sizeof text, "ab_meaning_%u", i);
		ab_cl_kernel probe = CL(clCreateKernel)(program, text, &status);
		if (status == 0 && CL(clGetKernelWorkGroupInfo)(probe, device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof group, group, NULL) == 0)
			replayed->arguments[i].meaning = group[0];
	}
}

// Returns the sub-buffer that it made, or NULL.
static ab_cl_mem set_argument(uint32_t index, const ab_argument *a, void *const *memory) {
	ab_cl_mem part = NULL;
	char *value;
	switch (a->kind) {
	case AB_VALUE:
		CALL(clSetKernelArg, kernel, index, a->size, value = load("", a->value, "", NULL));
		free(value);
		break;
	case AB_LOCAL:
		CALL(clSetKernelArg, kernel, index, a->size, NULL);
		break;
	case AB_BUFFER:
		CALL(clSetKernelArg, kernel, index, sizeof part, &memory[a->region]);
		break;
	case AB_SUB_BUFFER:
		CREATE(part, clCreateSubBuffer, memory[a->region], 0, CL_BUFFER_CREATE_TYPE_REGION, ((size_t[]){a->offset, a->size}));
		CALL(clSetKernelArg, kernel, index, sizeof part, &part);
		break;
	default:
		CALL(clSetKernelArgSVMPointer, kernel, index, a->kind == AB_SVM ? (char *)memory[a->region] + a->offset : NULL);
	}
	return part;
}

static void run(const ab_launch *l, void *const *memory, ab_blob *outputs) {
	enter(AB_LAUNCHING);
	for (uint64_t i = 0; i < l->region_count; i++) {
		const ab_region *r = &l->regions[i];
		char *data = load("", r->before, "", NULL);
		if (r->is_svm)
			CALL(clEnqueueSVMMemcpy, queue, CL_TRUE, memory[i], data, r->size, 0, NULL, NULL);
		else
			CALL(clEnqueueWriteBuffer, queue, memory[i], CL_TRUE, r->start, r->size, data, 0, NULL, NULL);
		free(data);
	}
	// A launch without an origin may take another path through the driver than one whose origin is zero.
	const size_t *origin = l->origin[0] || l->origin[1] || l->origin[2] ? (const size_t *)l->origin : NULL;
	ab_cl_event event;
	CALL(clEnqueueNDRangeKernel, queue, kernel, l->rank, origin, (const size_t *)l->all, l->group[0] ? (const size_t *)l->group : NULL, 0, NULL, &event);
	CALL(clWaitForEvents, 1, &event);
	CALL(clReleaseEvent, event);
	for (uint64_t i = 0; i < l->region_count; i++) {
		const ab_region *r = &l->regions[i];
		char *data = malloc(r->size);
		if (r->is_svm)
			CALL(clEnqueueSVMMemcpy, queue, CL_TRUE, data, memory[i], r->size, 0, NULL, NULL);
		else
			CALL(clEnqueueReadBuffer, queue, memory[i], CL_TRUE, r->start, r->size, data, 0, NULL, NULL);
		outputs[i] = ab_store_digest(data, r->size, 0) == r->after ? r->after : ab_store_keep(data, r->size);
		free(data);
	}
}

static void replay(const ab_launch *l) {
	void *memory[AB_ARGUMENTS];
	ab_cl_mem parts[AB_ARGUMENTS];
	enter(AB_OPENING);
	for (uint64_t i = 0; i < l->region_count; i++) {
		const ab_region *r = &l->regions[i];
		if (!r->is_svm)
			CREATE(memory[i], clCreateBuffer, context, r->flags, r->start + r->size, NULL);
		else if (!CL(clSVMAlloc) || !(memory[i] = CL(clSVMAlloc)(context, r->flags, r->size, 0)))
			fail("clSVMAlloc gave no memory", 0);
	}
	enter(AB_LAUNCHING);
	for (uint32_t i = 0; i < l->argument_count; i++)
		parts[i] = set_argument(i, &l->arguments[i], memory);
	for (uint64_t i = 0; i < number(RUNS); i++)
		run(l, memory, replayed->outputs[i]);
	for (uint64_t i = 0; i < l->argument_count; i++)
		if (parts[i])
			CL(clReleaseMemObject)(parts[i]);
	for (uint64_t i = 0; i < l->region_count; i++)
		l->regions[i].is_svm ? CL(clSVMFree)(context, memory[i]) : (void)CL(clReleaseMemObject)(memory[i]);
}

// With no runs, it describes the arguments. It begins no further launch once its time is spent.
__attribute__((constructor(102))) static void replay_if_asked(int argc, char **argv) {
	if (argc <= PLACES || strcmp(argv[1], AB_REPLAY_ARGUMENT) != 0)
		return;
	static ab_tally tally;
	operands = argv, tally.room = number(ROOM), ab_intercept_tally = &tally;
	snprintf(ab_store_folder, sizeof ab_store_folder, "%s", operands[RESULTS]);
	uint64_t deadline = now() + number(ALL_MILLISECONDS) * 1000000;
	for (int i = PLACES; i < argc && (i == PLACES || now() < deadline); i++) {
		char path[PATH_MAX + 64];
		snprintf(path, sizeof path, "%s/replayed-%llx", operands[RESULTS], (unsigned long long)number(i));
		if (!(replayed = ab_store_map(path, sizeof *replayed)))
			_exit(2);
		enter(AB_OPENING);
		ab_launch *l = (ab_launch *)load("launch-", number(i), "", NULL);
		if (i == PLACES)
			open_device(l), build(l);
		number(RUNS) > 0 ? replay(l) : describe_arguments(l);
		replayed->stage = AB_DONE;
		free(l);
	}
	_exit(0);
}
