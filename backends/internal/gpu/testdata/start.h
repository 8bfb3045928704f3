// What starting costs, and the faults that the environment plants. Package gpudouble lists the variables.

// DOUBLE_FAULT may be:
//   address-handles   a handle names only an address and a process, as in ROCm's dma-buf mode
//   natural-alignment a reservation is aligned to its size, up to 2 MiB, whatever was asked for
//   no-descriptors    virtual memory cannot be made for export, as in early ROCm 6
//   no-handles        device memory cannot be exported, as under a distribution's own amdgpu
//   kept-memory       releasing virtual memory frees nothing, as in ROCm 6.2
//   one-id            every buffer has the same id
//   lone-devices      no device can reach another's memory
//   deaf-neighbor     a handle does not open on another device than its own, though the two reach each other
static int has_fault(const char *name) {
	const char *fault = getenv("DOUBLE_FAULT");
	return fault && strcmp(fault, name) == 0;
}

static int setting(const char *variable) {
	const char *text = getenv(variable);
	return text ? atoi(text) : 0;
}

static int64_t now(void) {
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec * 1000000000ll + t.tv_nsec;
}

static int start_log = -1, slowdown, address_handles, one_id;

static void pay(const char *what, int milliseconds) {
	if (start_log < 0)
		return;
	dprintf(start_log, "%s %d\n", what, getpid());
	for (struct timespec left = {0, milliseconds * 1000000l}; nanosleep(&left, &left) != 0;)
		;
}

// Every process that has started holds a shared lock, as it would hold the device's file open.
static result start_driver(void) {
	const char *log = getenv("DOUBLE_START_LOG");
	if (log && start_log < 0 && (start_log = open(log, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600)) >= 0) {
		if (flock(start_log, LOCK_EX | LOCK_NB) == 0)
			pay("wake", 700);
		while (flock(start_log, LOCK_SH) != 0 && errno == EINTR)
			;
	}
	slowdown = setting("DOUBLE_SLOWDOWN");
	address_handles = has_fault("address-handles"), one_id = has_fault("one-id");
	return setting("DOUBLE_INIT_RESULT");
}

static void make_context(void) { pay("context", 300); }

static result linger(int64_t began, result status) {
	for (int64_t ended = now(), until = ended + (ended - began) * slowdown / 100; now() < until;)
		;
	return status;
}
#define SLOWED(call) ({ int64_t began = now(); linger(began, (call)); })
