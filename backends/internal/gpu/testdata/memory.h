// The doubles' address space and IPC.

enum kind { DEVICE, OPENED, PINNED, REGISTERED, ALIAS, MANAGED, RESERVED, POOLED, IMPORTED };

// Device memory lies in one sparse file. Each allocation starts with this, LEAD bytes before its data.
typedef struct {
	uint64_t serial;
	uint32_t users; // the owner and those who opened it
} header;

typedef struct {
	uint64_t address, size;
	enum kind kind;
	char *data;      // where the host reaches it; NULL if the device cannot
	uint64_t alias;  // REGISTERED: the device's address
	uint64_t serial; // DEVICE and OPENED: the offset in the exporter's file
	uint64_t id;
	int device;
	int pid, opens;  // OPENED
	int dead, slow;  // OPENED: the faults of the link to it
	char *mapped;    // RESERVED: the memory that is mapped, with or without access
} region;

static region *regions; // sorted by address
static size_t region_count, used;

static size_t first_above(uint64_t address) {
	size_t low = 0, high = region_count;
	while (low < high) {
		size_t middle = (low + high) / 2;
		if (regions[middle].address > address)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

static region *holding(uint64_t address) {
	size_t above = first_above(address);
	return above > 0 && address - regions[above - 1].address < regions[above - 1].size ? &regions[above - 1] : NULL;
}

static region *starting(uint64_t address, enum kind kind) {
	region *r = holding(address);
	return r && r->address == address && r->kind == kind ? r : NULL;
}

static uint64_t add(region r) {
	static size_t room, ids;
	r.id = one_id ? 1 : ++ids, r.device = device_now();
	if (region_count == room && !(regions = realloc(regions, (room = 2 * room + 64) * sizeof r)))
		abort();
	size_t at = first_above(r.address);
	memmove(regions + at + 1, regions + at, (region_count++ - at) * sizeof r);
	regions[at] = r;
	return r.address;
}

static void drop(region *r) { memmove(r, r + 1, (regions + --region_count - r) * sizeof *r); }

// Returns where the host reaches a range that the device may use, or NULL.
static char *reach(uint64_t address, size_t size) {
	region *r = holding(address);
	return r && r->data && size <= r->address + r->size - address ? r->data + (address - r->address) : NULL;
}

static char *pages(size_t size, int access) {
	char *p = mmap(NULL, size, access, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	return p == MAP_FAILED ? NULL : p;
}

static void drain(void);
static uint64_t file_end;

static int device_file(void) {
	static int file = -1;
	return file >= 0 ? file : (file = memfd_create("double", MFD_CLOEXEC));
}

static result map_shared(region *r, int fd) {
	char *start = mmap(NULL, LEAD + r->size, PROT_READ | PROT_WRITE, r->dead ? MAP_PRIVATE : MAP_SHARED, fd, r->serial);
	char *unreadable = pages(LEAD + r->size, PROT_NONE);
	REQUIRE(start != MAP_FAILED && unreadable, OUT_OF_MEMORY);
	r->data = start + LEAD;
	r->address = (uintptr_t)unreadable + LEAD;
	return OK;
}

static header *header_of(const region *r) { return (header *)(r->data - LEAD); }

// As with real drivers, memory lasts until its last user lets go.
static void let_go(const region *r) {
	if (__atomic_sub_fetch(&header_of(r)->users, 1, __ATOMIC_ACQ_REL) == 0)
		madvise(header_of(r), round_up(LEAD + r->size, PAGE), MADV_REMOVE);
	munmap(header_of(r), LEAD + r->size);
	munmap((char *)r->address - LEAD, LEAD + r->size);
}

static result device_alloc(uint64_t *out, size_t size, enum kind kind) {
	REQUIRE(size <= TOTAL_MEMORY - used, OUT_OF_MEMORY);
	region r = {.kind = kind, .size = size, .serial = file_end + PAGE};
	file_end = r.serial + round_up(LEAD + size, PAGE);
	REQUIRE(ftruncate(device_file(), file_end) == 0 && map_shared(&r, device_file()) == OK, OUT_OF_MEMORY);
	*header_of(&r) = (header){.serial = r.serial, .users = 1};
	used += size;
	*out = add(r);
	return OK;
}

static result host_alloc(uint64_t *out, size_t size, enum kind kind) {
	if (kind == MANAGED && size > TOTAL_MEMORY)
		abort(); // a real driver lets it be oversubscribed, and may hang
	char *p = size <= TOTAL_MEMORY ? pages(LEAD + size, PROT_READ | PROT_WRITE) : NULL;
	REQUIRE(p, OUT_OF_MEMORY);
	*out = add((region){.kind = kind, .address = (uintptr_t)p + LEAD, .size = size, .data = p + LEAD});
	return OK;
}

static result host_free(uint64_t address, enum kind kind) {
	drain();
	region *r = starting(address, kind);
	REQUIRE(r, INVALID_VALUE);
	munmap(r->data - LEAD, LEAD + r->size);
	drop(r);
	return OK;
}

static void discard(region *r) {
	if (r->kind == DEVICE || r->kind == POOLED) {
		used -= r->size;
		if (address_handles && r->serial + round_up(LEAD + r->size, PAGE) == file_end)
			file_end = r->serial - PAGE;
	}
	let_go(r);
	drop(r);
}

static result device_free(uint64_t address) {
	drain();
	region *r = starting(address, DEVICE) ?: starting(address, IMPORTED);
	return r ? (discard(r), OK) : host_free(address, MANAGED);
}

static result address_range(uint64_t *base, size_t *size, uint64_t address) {
	region *r = holding(address);
	REQUIRE(r && (r->kind == DEVICE || r->kind == OPENED), NOT_FOUND);
	return *base = r->address, *size = r->size, OK;
}

// Only the bytes that the vendor writes are written.
static result buffer_id(void *out, size_t width, unsigned which, uint64_t address) {
	enum { BUFFER_ID = 7 };
	region *r = holding(address);
	REQUIRE(which == BUFFER_ID && r && r->data, INVALID_VALUE);
	return memcpy(out, &r->id, width), OK;
}

static result can_reach(int *out, int device, int other) {
	REQUIRE(device >= 0 && device < DEVICES && other >= 0 && other < DEVICES, INVALID_DEVICE);
	return *out = device != other && !has_fault("lone-devices"), OK;
}

static result enable_reach(int other, unsigned flags) {
	static int enabled[DEVICES];
	REQUIRE(flags == 0 && other != device_now() && !has_fault("lone-devices"), INVALID_DEVICE);
	return enabled[device_now()]++ ? ALREADY_REACHED : OK;
}

// The device sees registered memory only at another address.
static result host_register(void *host, size_t size, unsigned flags) {
	enum { MAPPED = 2 };
	uint64_t address = (uintptr_t)host;
	REQUIRE(host && size > 0 && flags < 16, INVALID_VALUE);
	REQUIRE(!holding(address) && first_above(address) == first_above(address + size - 1), ALREADY_REGISTERED);
	uint64_t alias = flags & MAPPED ? (uintptr_t)pages(size, PROT_NONE) : 0;
	if (alias)
		add((region){.kind = ALIAS, .address = alias, .size = size, .data = host});
	add((region){.kind = REGISTERED, .address = address, .size = size, .alias = alias});
	return OK;
}

static result host_unregister(void *host) {
	drain();
	region *r = starting((uintptr_t)host, REGISTERED);
	REQUIRE(r, NOT_REGISTERED);
	region gone = *r;
	drop(r);
	if (gone.alias) {
		drop(holding(gone.alias));
		munmap((void *)gone.alias, gone.size);
	}
	return OK;
}

static result host_mapping(uint64_t *out, void *host, unsigned flags) {
	region *r = holding((uintptr_t)host);
	REQUIRE(flags == 0 && r && (r->kind == PINNED || r->alias), INVALID_VALUE);
	*out = (r->alias ? r->alias : r->address) + ((uintptr_t)host - r->address);
	return OK;
}

// ROCm's layout. CUDA's is opaque, so its double uses this too.
typedef struct {
	struct { uint64_t serial, size; int32_t pid, file; uint32_t magic; int32_t device; } identity;
	uint64_t size, offset;
	int32_t pid;
	char unwritten[12];
} ipc_handle;
_Static_assert(sizeof(ipc_handle) == 64, "a handle has 64 bytes");
#define MAGIC 0x6c627564u

static result ipc_export(ipc_handle *out, uint64_t address, enum kind kind) {
	region *r = holding(address);
	REQUIRE(r && r->kind == kind, INVALID_VALUE);
	ipc_handle h = {{r->serial, r->size, getpid(), device_file(), MAGIC, r->device}, r->size, address - r->address, getpid(), {0}};
	memcpy(out, &h, __builtin_offsetof(ipc_handle, unwritten));
	return OK;
}

static result attach(uint64_t *out, const ipc_handle *h, int fd, enum kind kind) {
	REQUIRE(h->identity.device == device_now() || !has_fault("deaf-neighbor"), INVALID_HANDLE);
	region r = {.kind = kind, .size = h->identity.size, .serial = h->identity.serial, .pid = h->identity.pid, .opens = 1};
	r.dead = is_pair("DOUBLE_DEAD_PAIR", h->identity.device, device_now());
	r.slow = is_pair("DOUBLE_SLOW_LINK", h->identity.device, device_now());
	REQUIRE(map_shared(&r, fd) == OK, OUT_OF_MEMORY);
	__atomic_add_fetch(&header_of(&r)->users, 1, __ATOMIC_ACQ_REL);
	if (header_of(&r)->serial != r.serial) {
		let_go(&r);
		return INVALID_HANDLE;
	}
	*out = add(r);
	return OK;
}

// Gives the allocation's base, whatever pointer was exported.
static result ipc_open(uint64_t *out, ipc_handle h) {
	REQUIRE(h.identity.magic == MAGIC && h.offset < h.identity.size, INVALID_VALUE);
	REQUIRE(h.pid != getpid(), INVALID_CONTEXT);
	for (region *r = regions; r < regions + region_count; r++)
		if (r->kind == OPENED && r->pid == h.identity.pid && r->serial == h.identity.serial) {
			r->opens++;
			*out = r->address;
			return OK;
		}
	char path[64];
	snprintf(path, sizeof path, "/proc/%d/fd/%d", h.identity.pid, h.identity.file);
	int fd = open(path, O_RDWR | O_CLOEXEC);
	REQUIRE(fd >= 0, INVALID_HANDLE);
	result status = attach(out, &h, fd, OPENED);
	close(fd);
	return status;
}

static result ipc_close(uint64_t address) {
	drain();
	region *r = starting(address, OPENED);
	REQUIRE(r, INVALID_VALUE);
	if (--r->opens == 0)
		discard(r);
	return OK;
}
