// A test double of libamdhip64. ROCM is its major release and REPORTS the one that it claims; HOST_ATOMICS varies it too.
#define GRANULE PAGE
#include "core.h"

static _Thread_local int current;
static int device_now(void) { return current; }
static const char *const architectures[DEVICES] = {"gfx90a:sramecc+:xnack-", "gfx1030"};

#define ON(device, call) ((device) < 0 || (device) >= DEVICES ? INVALID_DEVICE : (call))
#define IF(legal, call) ((legal) ? (call) : INVALID_VALUE)
#define UNLESS_EMPTY(out, n, call) ((n) == 0 ? (*(out) = 0, OK) : (call))

result hipRuntimeGetVersion(int *out) { return *out = REPORTS * 10000000 + 700000 + 12345, OK; }

const char *hipGetErrorName(result r) {
	return r == INVALID_VALUE     ? "hipErrorInvalidValue"
	       : r == OUT_OF_MEMORY   ? "hipErrorOutOfMemory"
	       : r == INVALID_CONTEXT ? "hipErrorInvalidContext"
	       : r == ILLEGAL_ADDRESS ? "hipErrorIllegalAddress"
	       : r == 100             ? "hipErrorNoDevice"
	                              : "hipErrorUnknown";
}

// The first call sets up every device.
result hipGetDeviceCount(int *out) {
	static int started;
	result status = start_driver();
	if (status == OK && !started++)
		make_context();
	return *out = status == OK ? DEVICES : 0, status;
}
result hipGetDevice(int *out) { return *out = current, OK; }
result hipSetDevice(int d) { return ON(d, (current = d, OK)); }
result hipDeviceCanAccessPeer(int *out, int d, int other) { return can_reach(out, d, other); }
result hipDeviceEnablePeerAccess(int other, unsigned flags) { return ON(other, enable_reach(other, flags)); }
result hipDeviceGet(int *out, int index) { return ON(index, (*out = index, OK)); }
result hipDeviceGetName(char *out, int n, int d) { return copy_text(out, n, "HIP test double %d", d); }
result hipDeviceGetPCIBusId(char *out, int n, int d) { return copy_text(out, n, "fffe:b%d:00.0", d); }
result hipDeviceTotalMem(size_t *out, int d) { return ON(d, (*out = TOTAL_MEMORY, OK)); }

static result properties_of(char *out, int d, size_t size, size_t architecture_at) {
	memset(out, 0, size);
	strcpy(out, "a name that mentions gfx000");
	strcpy(out + architecture_at, architectures[d]);
	return OK;
}
#if ROCM < 7
result hipGetDeviceProperties(char *out, int d) { return ON(d, properties_of(out, d, 792, 396)); }
#endif
#if ROCM >= 6
result hipGetDevicePropertiesR0600(char *out, int d) { return ON(d, properties_of(out, d, 1472, 1160)); }
#endif

// ROCm 5 does not answer for host atomics. The first device is an APU.
static result attribute(int *out, unsigned which, int d) {
	switch (which) {
	case 15: return IF(ROCM >= 6, (*out = HOST_ATOMICS, OK));
	case 89: return *out = REPORTS == ROCM, OK;
	case 16: return *out = d == 0, OK;
	case 63: return *out = sysconf(_SC_NPROCESSORS_ONLN), OK; // kernels run on the CPUs
	case 88: case 3: case 9: case 24: return *out = 1, OK;
	}
	return INVALID_VALUE;
}
result hipDeviceGetAttribute(int *out, unsigned which, int d) { return ON(d, attribute(out, which, d)); }

result hipMemGetInfo(size_t *left, size_t *total) { return *left = TOTAL_MEMORY - used, *total = TOTAL_MEMORY, OK; }
result hipMalloc(uint64_t *out, size_t n) { return UNLESS_EMPTY(out, n, SLOWED(device_alloc(out, n, DEVICE))); }
result hipFree(uint64_t p) { return p ? SLOWED(device_free(p)) : OK; }
result hipMallocManaged(uint64_t *out, size_t n, unsigned flags) { return IF(n > 0 && flags == 1, host_alloc(out, n, MANAGED)); }
result hipHostMalloc(uint64_t *out, size_t n, unsigned flags) {
	enum { MAPPED_AND_COHERENT = 0x40000002 };
	return IF(flags == 0 || flags == MAPPED_AND_COHERENT, UNLESS_EMPTY(out, n, host_alloc(out, n, PINNED)));
}
result hipHostFree(uint64_t p) { return p ? host_free(p, PINNED) : OK; }
result hipHostRegister(void *p, size_t n, unsigned flags) { return host_register(p, n, flags); }
result hipHostUnregister(void *p) { return host_unregister(p); }
result hipHostGetDevicePointer(uint64_t *out, void *p, unsigned flags) { return host_mapping(out, p, flags); }
result hipMemcpyHtoD(uint64_t to, const void *from, size_t n) { return copy_in(to, from, n); }
result hipMemcpyDtoH(void *to, uint64_t from, size_t n) { return copy_out(to, from, n); }
result hipMemsetD8(uint64_t p, unsigned char byte, size_t n) { return fill(p, byte, n); }

// Host and device memory are types 0 and 1 in ROCm 5. Later they are 1 and 2, and 0 is unregistered.
typedef struct { unsigned type; int device; uint64_t on_device, on_host; int managed; unsigned flags; } pointer_facts;
result hipPointerGetAttributes(pointer_facts *out, uint64_t p) {
	region *r = holding(p);
	*out = (pointer_facts){.device = -2};
	if (!r)
		return IF(p && ROCM >= 6, OK);
	int on_host = r->kind == PINNED || r->kind == REGISTERED;
	*out = (pointer_facts){!on_host + (ROCM >= 6), current, r->alias ? r->alias : p, on_host ? p : 0, r->kind == MANAGED, 0};
	return OK;
}

result hipPointerGetAttribute(void *out, unsigned which, uint64_t p) { return buffer_id(out, 4, which, p); }
result hipMemGetAddressRange(uint64_t *base, size_t *n, uint64_t p) { return address_range(base, n, p); }
result hipMallocAsync(uint64_t *out, size_t n, stream *s) { return UNLESS_EMPTY(out, n, device_alloc(out, n, POOLED)); }
result hipFreeAsync(uint64_t p, stream *s) { return pool_free(p, s); }

result hipIpcGetMemHandle(ipc_handle *out, uint64_t p) { return IF(!has_fault("no-handles"), ipc_export(out, p, DEVICE)); }
result hipIpcOpenMemHandle(uint64_t *out, ipc_handle h, unsigned flags) { return IF(flags == (ROCM >= 6), ipc_open(out, h)); }
result hipIpcCloseMemHandle(uint64_t p) { return ipc_close(p); }

// ROCm 5 orders the properties' fields in another way, so it would misread ours.
result hipMemGetAllocationGranularity(size_t *out, const properties *p, unsigned which) {
	if (ROCM < 6)
		abort();
	return granularity(out, p, which);
}
result hipMemAddressReserve(uint64_t *out, size_t n, size_t align, uint64_t hint, unsigned long long flags) {
	return n > 0 && power_of_two(align) ? reserve(out, n, align, flags) : OUT_OF_MEMORY;
}
result hipMemAddressFree(uint64_t p, size_t n) { return unreserve(p, n); }
result hipMemCreate(physical **out, size_t n, const properties *p, unsigned long long flags) { return create(out, n, p, flags, current); }
result hipMemRelease(physical *h) { return release(h); }
result hipMemMap(uint64_t p, size_t n, size_t offset, physical *h, unsigned long long flags) { return map(p, n, offset, h, flags); }
result hipMemUnmap(uint64_t p, size_t n) { return unmap(p, n); }
result hipMemSetAccess(uint64_t p, size_t n, const access_rule *rule, size_t count) { return permit(p, n, rule, count, current); }
result hipMemExportToShareableHandle(int *fd, physical *h, unsigned type, unsigned long long flags) { return export_physical(fd, h, type, flags); }
// Before ROCm 7.1 the descriptor is passed by its address.
result hipMemImportFromShareableHandle(physical **out, void *fd, unsigned type) {
	return import_physical(out, ROCM < 7 ? *(int *)fd : (intptr_t)fd, type);
}

// A code object is the text that hiprtc.c writes.
result hipModuleLoadDataEx(module **out, const char *code, unsigned n, unsigned *options, void **values) {
	module m = {0};
	char architecture[64];
	REQUIRE(sscanf(code, "%63s %127s %u", architecture, m.name, &m.group_size) == 3, INVALID_IMAGE);
	REQUIRE(strcmp(architecture, architectures[current]) == 0, NO_BINARY);
	unsigned long long id, bits;
	for (const char *at = code; (at = strstr(at + 1, "(id) == "));)
		if (sscanf(at, "(id) == %lluu ? %llx", &id, &bits) == 2)
			set_constant(&m, id, bits);
	return finish_module(out, m);
}
result hipModuleGetFunction(module **out, module *m, const char *name) { return module_function(out, m, name); }
result hipFuncGetAttribute(int *out, unsigned which, module *f) { return NOT_SUPPORTED; }
result hipModuleUnload(module *m) { return module_unload(m); }
result hipModuleLaunchKernel(module *f, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz, unsigned shared,
                             stream *s, void **each, void **extra) {
	return launch(f, (unsigned[]){gx, gy, gz}, (unsigned[]){bx, by, bz}, s, each, extra, 3);
}
result hipStreamQuery(stream *s) { return poll_on(s); }
result hipStreamSynchronize(stream *s) { return wait_for(s); }
result hipStreamCreateWithFlags(stream **out, unsigned flags) { return stream_create(out, flags); }
result hipStreamDestroy(stream *s) { return stream_destroy(s); }
result hipEventCreateWithFlags(event **out, unsigned flags) { return event_create(out, flags); }
result hipEventDestroy(event *e) { return event_destroy(e); }
result hipEventRecord(event *e, stream *s) { return event_record(e, s); }
result hipEventSynchronize(event *e) { return event_wait(e); }
result hipEventElapsedTime(float *out, event *start, event *end) { return between(out, start, end); }
result hipStreamBeginCapture(stream *s, unsigned mode) { return capture_begin(s, mode); }
result hipStreamEndCapture(stream *s, commands **out) { return capture_end(s, out); }
result hipGraphInstantiateWithFlags(commands **out, commands *g, unsigned long long flags) { return graph_instantiate(out, g, flags); }
result hipGraphLaunch(commands *g, stream *s) { return graph_launch(g, s); }
result hipGraphDestroy(commands *g) { return graph_destroy(g); }
result hipGraphExecDestroy(commands *g) { return graph_destroy(g); }
result hipMemcpyHtoDAsync(uint64_t to, const void *from, size_t n, stream *s) { return copy_in_on(to, from, n, s); }
result hipMemcpyDtoHAsync(void *to, uint64_t from, size_t n, stream *s) { return copy_out_on(to, from, n, s); }
result hipMemcpyDtoDAsync(uint64_t to, uint64_t from, size_t n, stream *s) { return copy_across_on(to, from, n, s); }
