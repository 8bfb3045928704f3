// A test double of libcuda, for CUDA 11.4. HOST_ATOMICS, COMPUTE_MODE and CAPABILITY vary it.
#define GRANULE ((size_t)2 << 20)
#include "core.h"
#include "pools.h"

enum { NEWEST_PTX = 74, PROHIBITED = 2, EXCLUSIVE = 3, UNKNOWN = 999 };

static int initialized, retained[DEVICES];
static _Thread_local int *current;

static int device_now(void) { return current - retained; }

#define ON(device, call) (!initialized ? NOT_INITIALIZED : (device) < 0 || (device) >= DEVICES ? INVALID_DEVICE : (call))
#define IN_CONTEXT(call) (!initialized ? NOT_INITIALIZED : !current || *current == 0 ? INVALID_CONTEXT : (call))
#define IF(legal, call) IN_CONTEXT((legal) ? (call) : INVALID_VALUE)

result cuInit(unsigned flags) {
	result status = flags == 0 ? start_driver() : INVALID_VALUE;
	initialized = status == OK;
	return status;
}
result cuDriverGetVersion(int *out) { return *out = REPORTS ? 1000 * REPORTS : 11040, OK; }

result cuGetErrorName(result r, const char **out) {
	*out = r == INVALID_VALUE        ? "CUDA_ERROR_INVALID_VALUE"
	       : r == OUT_OF_MEMORY      ? "CUDA_ERROR_OUT_OF_MEMORY"
	       : r == INVALID_CONTEXT    ? "CUDA_ERROR_INVALID_CONTEXT"
	       : r == DEVICE_UNAVAILABLE ? "CUDA_ERROR_DEVICE_UNAVAILABLE"
	       : r == ILLEGAL_ADDRESS    ? "CUDA_ERROR_ILLEGAL_ADDRESS"
	       : r == 100                ? "CUDA_ERROR_NO_DEVICE"
	       : r == 802                ? "CUDA_ERROR_SYSTEM_NOT_READY"
	       : r == 803                ? "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH"
	                                 : NULL;
	return *out ? OK : INVALID_VALUE;
}

result cuDeviceGetCount(int *out) { return ON(0, (*out = DEVICES, OK)); }
result cuDeviceGet(int *out, int index) { return ON(index, (*out = index, OK)); }
result cuDeviceGetName(char *out, int n, int d) { return ON(d, copy_text(out, n, "CUDA test double %d", d)); }
result cuDeviceGetPCIBusId(char *out, int n, int d) { return ON(d, copy_text(out, n, "FFFE:A%d:00.0", d)); }
result cuDeviceTotalMem_v2(size_t *out, int d) { return ON(d, (*out = TOTAL_MEMORY, OK)); }

static result attribute(int *out, unsigned which) {
	switch (which) {
	case 16: return *out = sysconf(_SC_NPROCESSORS_ONLN), OK; // kernels run on the CPUs
	case 13: case 36: return *out = setting("DOUBLE_KILOHERTZ"), OK;
	case 37: return *out = 64, OK;
	case 133: return *out = getenv("DOUBLE_MPS") != NULL, OK;
	case 20: return *out = COMPUTE_MODE, OK;
	case 75: return *out = CAPABILITY / 10, OK;
	case 76: return *out = CAPABILITY % 10, OK;
	case 86: return *out = HOST_ATOMICS, OK;
	case 19: case 83: case 89: case 99: case 102: case 103: case 115: case 119: return *out = 1, OK;
	}
	return INVALID_VALUE;
}
result cuDeviceGetAttribute(int *out, unsigned which, int d) { return ON(d, attribute(out, which)); }

static result retain(int **out, int d) {
	if (retained[d]++ == 0)
		make_context();
	return *out = &retained[d], OK;
}

// In exclusive mode, another process has the second device.
result cuDevicePrimaryCtxRetain(int **out, int d) {
	REQUIRE(COMPUTE_MODE != PROHIBITED, UNKNOWN);
	return ON(d, COMPUTE_MODE == EXCLUSIVE && d == 1 ? DEVICE_UNAVAILABLE : retain(out, d));
}
result cuDevicePrimaryCtxRelease_v2(int d) { return ON(d, retained[d] > 0 ? (retained[d]--, OK) : INVALID_CONTEXT); }
result cuCtxGetCurrent(int **out) { return *out = current, OK; }
result cuDeviceCanAccessPeer(int *out, int d, int other) { return ON(d, can_reach(out, d, other)); }
result cuCtxEnablePeerAccess(int *other, unsigned flags) { return IF(*other > 0, enable_reach(other - retained, flags)); }
result cuCtxSetCurrent(int *context) { return current = context, OK; }

// As in the real library, the bare name serves only contexts of the old ABI.
result cuMemAlloc(unsigned *out, unsigned n) { return INVALID_CONTEXT; }

result cuMemGetInfo_v2(size_t *left, size_t *total) { return IN_CONTEXT((*left = TOTAL_MEMORY - used, *total = TOTAL_MEMORY, OK)); }
result cuMemAlloc_v2(uint64_t *out, size_t n) { return IF(n > 0, SLOWED(device_alloc(out, n, DEVICE))); }
result cuMemFree_v2(uint64_t p) { return IN_CONTEXT(SLOWED(device_free(p))); }
result cuMemAllocManaged(uint64_t *out, size_t n, unsigned flags) { return IF(n > 0 && flags == 1, host_alloc(out, n, MANAGED)); }
result cuMemHostAlloc(uint64_t *out, size_t n, unsigned flags) { return IF(n > 0 && (flags == 0 || flags == 2), host_alloc(out, n, PINNED)); }
result cuMemFreeHost(uint64_t p) { return IN_CONTEXT(host_free(p, PINNED)); }
result cuMemHostRegister_v2(void *p, size_t n, unsigned flags) { return IN_CONTEXT(host_register(p, n, flags)); }
result cuMemHostUnregister(void *p) { return IN_CONTEXT(host_unregister(p)); }
result cuMemHostGetDevicePointer_v2(uint64_t *out, void *p, unsigned flags) { return IN_CONTEXT(host_mapping(out, p, flags)); }
result cuMemcpyHtoD_v2(uint64_t to, const void *from, size_t n) { return IN_CONTEXT(copy_in(to, from, n)); }
result cuMemcpyDtoH_v2(void *to, uint64_t from, size_t n) { return IN_CONTEXT(copy_out(to, from, n)); }
result cuMemsetD8_v2(uint64_t p, unsigned char byte, size_t n) { return IN_CONTEXT(fill(p, byte, n)); }

result cuPointerGetAttributes(unsigned n, unsigned *which, void **out, uint64_t p) {
	enum { MEMORY_TYPE = 2, ON_HOST = 1, ON_DEVICE = 2 };
	region *r = holding(p);
	unsigned type = !r ? 0 : r->kind == PINNED || r->kind == REGISTERED ? ON_HOST : ON_DEVICE;
	return IF(n == 1 && *which == MEMORY_TYPE, (*(unsigned *)*out = type, OK));
}

result cuPointerGetAttribute(void *out, unsigned which, uint64_t p) { return IN_CONTEXT(buffer_id(out, 8, which, p)); }
result cuMemGetAddressRange_v2(uint64_t *base, size_t *n, uint64_t p) { return IN_CONTEXT(address_range(base, n, p)); }

result cuIpcGetMemHandle(ipc_handle *out, uint64_t p) { return IF(starting(p, DEVICE), ipc_export(out, p, DEVICE)); }
result cuIpcOpenMemHandle_v2(uint64_t *out, ipc_handle h, unsigned flags) { return IF(flags == 1, ipc_open(out, h)); }
result cuIpcCloseMemHandle(uint64_t p) { return IN_CONTEXT(ipc_close(p)); }

result cuMemGetAllocationGranularity(size_t *out, const properties *p, unsigned which) { return ON(0, granularity(out, p, which)); }
result cuMemAddressReserve(uint64_t *out, size_t n, size_t align, uint64_t hint, unsigned long long flags) {
	return IN_CONTEXT(reserve(out, n, align, flags));
}
result cuMemAddressFree(uint64_t p, size_t n) { return IN_CONTEXT(unreserve(p, n)); }
result cuMemCreate(physical **out, size_t n, const properties *p, unsigned long long flags) {
	return IN_CONTEXT(create(out, n, p, flags, device_now()));
}
result cuMemRelease(physical *h) { return IN_CONTEXT(release(h)); }
result cuMemMap(uint64_t p, size_t n, size_t offset, physical *h, unsigned long long flags) { return IN_CONTEXT(map(p, n, offset, h, flags)); }
result cuMemUnmap(uint64_t p, size_t n) { return IN_CONTEXT(unmap(p, n)); }
result cuMemSetAccess(uint64_t p, size_t n, const access_rule *rule, size_t count) { return IN_CONTEXT(permit(p, n, rule, count, device_now())); }
result cuMemExportToShareableHandle(int *fd, physical *h, unsigned type, unsigned long long flags) { return IN_CONTEXT(export_physical(fd, h, type, flags)); }
result cuMemImportFromShareableHandle(physical **out, void *fd, unsigned type) { return IN_CONTEXT(import_physical(out, (intptr_t)fd, type)); }

result cuMemAllocAsync(uint64_t *out, size_t n, stream *s) { return IF(n > 0, device_alloc(out, n, POOLED)); }
result cuMemFreeAsync(uint64_t p, stream *s) { return IN_CONTEXT(pool_free(p, s)); }
result cuMemPoolCreate(pool **out, const pool_properties *p) { return IN_CONTEXT(pool_create(out, p)); }
result cuMemPoolDestroy(pool *p) { return IN_CONTEXT(pool_destroy(p)); }
result cuMemAllocFromPoolAsync(uint64_t *out, size_t n, pool *p, stream *s) { return IF(!p->imported, cuMemAllocAsync(out, n, s)); }
result cuMemPoolSetAccess(pool *p, const access_rule *rule, size_t count) { return IN_CONTEXT(pool_permit(p, rule, count)); }
result cuMemPoolExportToShareableHandle(int *fd, pool *p, unsigned type, unsigned long long flags) { return IN_CONTEXT(pool_export(fd, p, type, flags)); }
result cuMemPoolImportFromShareableHandle(pool **out, void *fd, unsigned type, unsigned long long flags) { return IN_CONTEXT(pool_import(out, fd, type, flags)); }
result cuMemPoolExportPointer(ipc_handle *out, uint64_t p) { return IF(starting(p, POOLED), ipc_export(out, p, POOLED)); }
result cuMemPoolImportPointer(uint64_t *out, pool *p, ipc_handle *h) { return IN_CONTEXT(pool_import_pointer(out, p, h)); }

static const char *from(const char *text, const char *word) {
	const char *at = strstr(text, word);
	return at ? at : "";
}

// Reads from PTX what it takes to run the same kernel as C.
static result read_ptx(module *m, const char *ptx) {
	int major, minor, target;
	REQUIRE(sscanf(from(ptx, ".version "), ".version %d.%d .target sm_%d", &major, &minor, &target) == 3, INVALID_PTX);
	REQUIRE(10 * major + minor <= NEWEST_PTX || REPORTS, UNSUPPORTED_PTX);
	REQUIRE(target <= CAPABILITY, NO_BINARY);
	REQUIRE(sscanf(from(ptx, ".entry "), ".entry %127[a-z0-9_]", m->name) == 1, INVALID_PTX);
	REQUIRE(sscanf(from(ptx, ".maxntid "), ".maxntid %u", &m->group_size) == 1, INVALID_PTX);
	unsigned long long bits, id;
	for (const char *at = ptx; (at = strstr(at + 1, "mov.b64 "));)
		if (sscanf(at, "mov.b64 %*s 0x%llx; // ab_constant id=%llu", &bits, &id) == 2)
			set_constant(m, id, bits);
	return OK;
}

static result load(module **out, const char *ptx) {
	module m = {0};
	result status = read_ptx(&m, ptx);
	return status != OK ? status : finish_module(out, m);
}

result cuModuleLoadDataEx(module **out, const char *ptx, unsigned n, unsigned *options, void **values) {
	enum { ERROR_LOG = 5, ERROR_LOG_SIZE = 6, OPTIMIZATION = 7 };
	result status = IF((n == 2 || (n == 3 && options[2] == OPTIMIZATION && !values[2])) && options[0] == ERROR_LOG && options[1] == ERROR_LOG_SIZE, load(out, ptx));
	if (status == INVALID_IMAGE)
		snprintf(values[0], (size_t)values[1], "the double has no such program");
	return status;
}
result cuModuleGetFunction(module **out, module *m, const char *name) { return IN_CONTEXT(module_function(out, m, name)); }
result cuFuncGetAttribute(int *out, unsigned which, module *f) {
	enum { LOCAL_BYTES = 3, REGISTERS = 4 };
	return IF(which == LOCAL_BYTES || which == REGISTERS, (*out = which == REGISTERS ? 24 : 8, OK));
}
result cuOccupancyMaxActiveBlocksPerMultiprocessor(int *out, module *f, int size, size_t shared) { return IF(size > 0, (*out = 2048 / size, OK)); }
result cuModuleUnload(module *m) { return IN_CONTEXT(module_unload(m)); }
result cuLaunchKernel(module *f, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz, unsigned shared,
                      stream *s, void **each, void **extra) {
	return IN_CONTEXT(launch(f, (unsigned[]){gx, gy, gz}, (unsigned[]){bx, by, bz}, s, each, extra, 0));
}
result cuStreamQuery(stream *s) { return IN_CONTEXT(poll_on(s)); }
result cuStreamSynchronize(stream *s) { return IN_CONTEXT(wait_for(s)); }
result cuStreamCreate(stream **out, unsigned flags) { return IN_CONTEXT(stream_create(out, flags)); }
result cuStreamDestroy_v2(stream *s) { return IN_CONTEXT(stream_destroy(s)); }
result cuEventCreate(event **out, unsigned flags) { return IN_CONTEXT(event_create(out, flags)); }
result cuEventDestroy_v2(event *e) { return IN_CONTEXT(event_destroy(e)); }
result cuEventRecord(event *e, stream *s) { return IN_CONTEXT(event_record(e, s)); }
result cuEventSynchronize(event *e) { return IN_CONTEXT(event_wait(e)); }
result cuEventElapsedTime(float *out, event *start, event *end) { return IN_CONTEXT(between(out, start, end)); }
result cuStreamBeginCapture_v2(stream *s, unsigned mode) { return IN_CONTEXT(capture_begin(s, mode)); }
result cuStreamEndCapture(stream *s, commands **out) { return IN_CONTEXT(capture_end(s, out)); }
result cuGraphInstantiateWithFlags(commands **out, commands *g, unsigned long long flags) { return IN_CONTEXT(graph_instantiate(out, g, flags)); }
result cuGraphLaunch(commands *g, stream *s) { return IN_CONTEXT(graph_launch(g, s)); }
result cuGraphDestroy(commands *g) { return IN_CONTEXT(graph_destroy(g)); }
result cuGraphExecDestroy(commands *g) { return IN_CONTEXT(graph_destroy(g)); }
result cuMemcpyHtoDAsync_v2(uint64_t to, const void *from, size_t n, stream *s) { return IN_CONTEXT(copy_in_on(to, from, n, s)); }
result cuMemcpyDtoHAsync_v2(void *to, uint64_t from, size_t n, stream *s) { return IN_CONTEXT(copy_out_on(to, from, n, s)); }
result cuMemcpyDtoDAsync_v2(uint64_t to, uint64_t from, size_t n, stream *s) { return IN_CONTEXT(copy_across_on(to, from, n, s)); }

// The linker's output is its input, which it keeps until it is destroyed.
result cuLinkCreate_v2(unsigned n, unsigned *options, void **values, char ***out) { return IF(n == 0, (*out = calloc(1, sizeof **out), OK)); }
result cuLinkAddData_v2(char **linker, unsigned type, char *ptx, size_t size, const char *name, unsigned n, unsigned *options, void **values) {
	return IF(type == 1 && !*linker && size == strlen(ptx) + 1, (*linker = strdup(ptx), OK));
}
result cuLinkComplete(char **linker, char **out, size_t *size) { return IF(*linker, (*out = *linker, *size = strlen(*linker), OK)); }
result cuLinkDestroy(char **linker) {
	if (*linker)
		explicit_bzero(*linker, strlen(*linker));
	return IN_CONTEXT((free(*linker), free(linker), OK));
}
