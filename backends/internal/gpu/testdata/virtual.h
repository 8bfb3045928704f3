// The doubles' virtual-memory calls.

typedef struct { unsigned type; int id; } location;
typedef struct { unsigned type, handle_types; location where; void *windows; uint64_t flags; } properties;
typedef struct { location where; unsigned flags; } access_rule;
typedef struct { char *data; size_t size; int fd, imported; } physical;
enum { DESCRIPTOR = 1 };

static int is_device(location l, int device) { return l.type == 1 && l.id == device; }

static int describes(const properties *p, int device) {
	return p->type == 1 && p->handle_types <= DESCRIPTOR && is_device(p->where, device) && !p->windows && p->flags == 0;
}

static result granularity(size_t *out, const properties *p, unsigned which) {
	REQUIRE(describes(p, p->where.id) && p->where.id < DEVICES && which <= 1, INVALID_VALUE);
	*out = GRANULE;
	return OK;
}

// The address has the alignment that was asked for, or a granule's, and no more.
static result reserve(uint64_t *out, size_t size, size_t align, unsigned long long flags) {
	REQUIRE(size > 0 && size % PAGE == 0 && power_of_two(align) && flags == 0, INVALID_VALUE);
	align = align == 0 ? GRANULE : round_up(align, PAGE);
	if (has_fault("natural-alignment"))
		for (align = PAGE; align < size && align < 2 << 20;)
			align *= 2;
	char *room = align <= TOTAL_MEMORY && size <= TOTAL_MEMORY ? pages(size + 3 * align, PROT_NONE) : NULL;
	REQUIRE(room, OUT_OF_MEMORY);
	char *start = (char *)round_up((uintptr_t)room, 2 * align) + align;
	munmap(room, start - room);
	munmap(start + size, room + 3 * align - start);
	*out = add((region){.kind = RESERVED, .address = (uintptr_t)start, .size = size});
	return OK;
}

static region *reservation(uint64_t address, size_t size) {
	region *r = starting(address, RESERVED);
	return r && r->size == size ? r : NULL;
}

static result unreserve(uint64_t address, size_t size) {
	region *r = reservation(address, size);
	REQUIRE(r && !r->mapped, INVALID_VALUE);
	munmap((void *)address, size);
	drop(r);
	return OK;
}

static result back(physical **out, physical h) {
	h.data = mmap(NULL, h.size, PROT_READ | PROT_WRITE, h.fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE : MAP_SHARED, h.fd, 0);
	REQUIRE(h.data != MAP_FAILED && (*out = malloc(sizeof h)), OUT_OF_MEMORY);
	return **out = h, OK;
}

static result create(physical **out, size_t size, const properties *p, unsigned long long flags, int device) {
	REQUIRE(size > 0 && size % GRANULE == 0 && describes(p, device) && flags == 0, INVALID_VALUE);
	REQUIRE(p->handle_types == 0 || !has_fault("no-descriptors"), NOT_SUPPORTED);
	REQUIRE(size <= TOTAL_MEMORY - used, OUT_OF_MEMORY);
	int fd = p->handle_types == DESCRIPTOR ? memfd_create("physical", MFD_CLOEXEC) : -1;
	REQUIRE(p->handle_types == 0 || ftruncate(fd, size) == 0, OUT_OF_MEMORY);
	used += size;
	return back(out, (physical){.size = size, .fd = fd});
}

static result export_physical(int *fd, physical *h, unsigned type, unsigned long long flags) {
	REQUIRE(h->fd >= 0 && type == DESCRIPTOR && flags == 0, INVALID_VALUE);
	return (*fd = fcntl(h->fd, F_DUPFD_CLOEXEC, 0)) < 0 ? OUT_OF_MEMORY : OK;
}

// The descriptor stays the caller's.
static result import_physical(physical **out, int fd, unsigned type) {
	struct stat file;
	REQUIRE(type == DESCRIPTOR && fstat(fd, &file) == 0, INVALID_VALUE);
	return back(out, (physical){.size = file.st_size, .fd = fcntl(fd, F_DUPFD_CLOEXEC, 0), .imported = 1});
}

static result release(physical *h) {
	munmap(h->data, h->size);
	if (h->fd >= 0)
		close(h->fd);
	used -= h->imported || has_fault("kept-memory") ? 0 : h->size;
	free(h);
	return OK;
}

static result map(uint64_t address, size_t size, size_t offset, physical *h, unsigned long long flags) {
	region *r = reservation(address, size);
	REQUIRE(r && !r->mapped && address % GRANULE == 0 && size == h->size && offset == 0 && flags == 0, INVALID_VALUE);
	r->mapped = h->data;
	return OK;
}

static result permit(uint64_t address, size_t size, const access_rule *rule, size_t count, int device) {
	region *r = reservation(address, size);
	REQUIRE(r && r->mapped && count == 1 && is_device(rule->where, device) && rule->flags == 3, INVALID_VALUE);
	r->data = r->mapped;
	return OK;
}

static result unmap(uint64_t address, size_t size) {
	drain();
	region *r = reservation(address, size);
	REQUIRE(r && r->mapped, INVALID_VALUE);
	r->data = r->mapped = NULL;
	return OK;
}
