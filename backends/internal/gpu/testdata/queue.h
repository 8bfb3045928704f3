// The doubles' default stream and modules. Kernels are the shared sources, compiled as C into the library PROGRAMS.

typedef struct {
	char name[128];
	ab_entry entry;
	unsigned group_size;
	ab_constant constants[64];
	uint32_t constant_count;
} module;

static ab_run running;
static struct { ab_entry entry; ab_launch launch; } held;
static struct { char *to, *staged; size_t size; unsigned char fill; } put_off;
static result sticky;

static void start_held(void) {
	if (held.entry && ab_run_start(&running, held.entry, held.launch) != 0)
		sticky = OUT_OF_MEMORY;
	held.entry = NULL;
}

static void drain(void) {
	start_held();
	ab_run_wait(&running);
	if (put_off.staged)
		memcpy(put_off.to, put_off.staged, put_off.size);
	else if (put_off.to)
		memset(put_off.to, put_off.fill, put_off.size);
	free(put_off.staged);
	put_off.to = put_off.staged = NULL;
}

static result wait_for(void *stream) {
	REQUIRE(!stream, INVALID_HANDLE);
	drain();
	return sticky;
}

static result poll_on(void *stream) {
	REQUIRE(!stream, INVALID_HANDLE);
	start_held();
	return running.thread_count > 0 || put_off.to ? NOT_READY : sticky;
}

static result fill(uint64_t to, unsigned char byte, size_t size) {
	drain();
	REQUIRE(put_off.to = reach(to, size), INVALID_VALUE);
	put_off.size = size;
	put_off.fill = byte;
	return OK;
}

static result copy_in(uint64_t to, const void *from, size_t size) {
	result status = fill(to, 0, size);
	REQUIRE(status == OK, status);
	REQUIRE(put_off.staged = malloc(size), OUT_OF_MEMORY);
	memcpy(put_off.staged, from, size);
	return OK;
}

static result copy_out(void *to, uint64_t from, size_t size) {
	drain();
	REQUIRE(reach(from, size), INVALID_VALUE);
	memcpy(to, reach(from, size), size);
	return sticky;
}

static void set_constant(module *m, unsigned long long id, unsigned long long bits) {
	if (m->constant_count == sizeof m->constants / sizeof *m->constants)
		abort();
	m->constants[m->constant_count++] = (ab_constant){id, bits};
}

static result finish_module(module **out, module m) {
	void *programs = dlopen(PROGRAMS, RTLD_NOW);
	REQUIRE(programs && (m.entry = (ab_entry)dlsym(programs, m.name)), INVALID_IMAGE);
	REQUIRE(*out = malloc(sizeof m), OUT_OF_MEMORY);
	**out = m;
	return OK;
}

static result module_function(module **out, module *m, const char *name) {
	REQUIRE(strcmp(m->name, name) == 0, NOT_FOUND);
	*out = m;
	return OK;
}

static result module_unload(module *m) {
	drain();
	free(m);
	return OK;
}

static result launch(module *m, const unsigned grid[3], const unsigned block[3], void *stream, void **each, void **extra, uintptr_t end) {
	struct { uint64_t memory; uint32_t words[4]; } packed;
	REQUIRE(!stream, INVALID_HANDLE);
	REQUIRE(grid[0] > 0 && grid[1] == 1 && grid[2] == 1, INVALID_VALUE);
	REQUIRE(block[0] == m->group_size && block[1] == 1 && block[2] == 1, INVALID_VALUE);
	REQUIRE(!each && extra && extra[0] == (void *)1 && extra[2] == (void *)2 && extra[4] == (void *)end, INVALID_VALUE);
	REQUIRE(*(size_t *)extra[3] == sizeof packed, INVALID_VALUE);
	memcpy(&packed, extra[1], sizeof packed);
	drain();
	held.launch = (ab_launch){.memory = reach(packed.memory, 1), .groups = grid[0], .constants = m->constants, .constant_count = m->constant_count};
	memcpy(held.launch.args, packed.words, sizeof packed.words);
	if (held.launch.memory)
		held.entry = m->entry;
	else
		sticky = ILLEGAL_ADDRESS;
	return OK;
}
