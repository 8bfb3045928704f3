// The doubles' address space and IPC.

enum kind { DEVICE, OPENED, PINNED, REGISTERED, ALIAS, MANAGED, RESERVED };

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
	int pid, opens;  // OPENED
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
	static size_t room;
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
static int file = -1;

static result map_shared(region *r, int fd) {
	char *start = mmap(NULL, LEAD + r->size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, r->serial);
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

static result device_alloc(uint64_t *out, size_t size) {
	static uint64_t end;
	REQUIRE(size <= TOTAL_MEMORY - used, OUT_OF_MEMORY);
	if (file < 0)
		file = memfd_create("double", MFD_CLOEXEC);
	region r = {.kind = DEVICE, .size = size, .serial = end + PAGE};
	end = r.serial + round_up(LEAD + size, PAGE);
	REQUIRE(ftruncate(file, end) == 0 && map_shared(&r, file) == OK, OUT_OF_MEMORY);
	*header_of(&r) = (header){.serial = r.serial, .users = 1};
	used += size;
	*out = add(r);
	return OK;
}

static result host_alloc(uint64_t *out, size_t size, enum kind kind) {
	char *p = size <= TOTAL_MEMORY ? pages(LEAD + size, PROT_READ | PROT_WRITE) : NULL;
	REQUIRE(p, OUT_OF_MEMORY);
	*out = add((region){.kind = kind, .address = (uintptr_t)p + LEAD, .size = size, .data = p + LEAD});
	return OK;
}

static result host_free(uint64_t address, enum kind kind) {
	region *r = starting(address, kind);
	REQUIRE(r, INVALID_VALUE);
	drain();
	munmap(r->data - LEAD, LEAD + r->size);
	drop(r);
	return OK;
}

static result device_free(uint64_t address) {
	region *r = starting(address, DEVICE);
	if (!r)
		return host_free(address, MANAGED);
	drain();
	used -= r->size;
	let_go(r);
	drop(r);
	return OK;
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
	region *r = starting((uintptr_t)host, REGISTERED);
	REQUIRE(r, NOT_REGISTERED);
	drain();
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
	struct { uint64_t serial, size; int32_t pid, file; uint64_t magic; } identity;
	uint64_t size, offset;
	int32_t pid;
	char unwritten[12];
} ipc_handle;
_Static_assert(sizeof(ipc_handle) == 64, "a handle has 64 bytes");
#define MAGIC 0x656c62756f64u

static result ipc_export(ipc_handle *out, uint64_t address) {
	region *r = holding(address);
	REQUIRE(r && r->kind == DEVICE, INVALID_VALUE);
	ipc_handle h = {{r->serial, r->size, getpid(), file, MAGIC}, r->size, address - r->address, getpid(), {0}};
	memcpy(out, &h, __builtin_offsetof(ipc_handle, unwritten));
	return OK;
}

static result ipc_open(uint64_t *out, ipc_handle h) {
	REQUIRE(h.identity.magic == MAGIC && h.offset < h.identity.size, INVALID_VALUE);
	REQUIRE(h.pid != getpid(), INVALID_CONTEXT);
	for (region *r = regions; r < regions + region_count; r++)
		if (r->kind == OPENED && r->pid == h.identity.pid && r->serial == h.identity.serial) {
			r->opens++;
			*out = r->address + h.offset;
			return OK;
		}
	char path[64];
	snprintf(path, sizeof path, "/proc/%d/fd/%d", h.identity.pid, h.identity.file);
	int fd = open(path, O_RDWR | O_CLOEXEC);
	REQUIRE(fd >= 0, INVALID_HANDLE);
	region r = {.kind = OPENED, .size = h.identity.size, .serial = h.identity.serial, .pid = h.identity.pid, .opens = 1};
	result mapped = map_shared(&r, fd);
	close(fd);
	REQUIRE(mapped == OK, mapped);
	__atomic_add_fetch(&header_of(&r)->users, 1, __ATOMIC_ACQ_REL);
	if (header_of(&r)->serial != r.serial) {
		let_go(&r);
		return INVALID_HANDLE;
	}
	*out = add(r) + h.offset;
	return OK;
}

static result ipc_close(uint64_t address) {
	region *r = holding(address);
	REQUIRE(r && r->kind == OPENED, INVALID_VALUE);
	drain();
	if (--r->opens == 0) {
		let_go(r);
		drop(r);
	}
	return OK;
}
