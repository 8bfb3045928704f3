// The doubles' streams, events and graphs. A command waits in its stream until the caller waits or polls.

typedef struct stream stream;
typedef struct {
	stream *pending_on;
	int timed;
	int64_t reached;
} event;

typedef struct command {
	struct command *next;
	enum { RUN, COPY, FILL, MARK, RETURN_TO_POOL } what;
	ab_entry entry;
	ab_launch launch;
	char *to, *from, *staged;
	size_t size;
	int repeats; // of a copy, beyond the first
	unsigned char byte;
	event *event;
	uint64_t address;
} command;

typedef struct { command *first, *last; } commands;

struct stream {
	stream *next;
	commands held, *capture;
	ab_run running;
};

static stream default_stream; // and the head of the list of all
static result sticky;

static stream *stream_of(stream *s) { return s ? s : &default_stream; }

static result append(commands *list, command c) {
	command *kept = malloc(sizeof c);
	REQUIRE(kept, OUT_OF_MEMORY);
	*kept = c, kept->next = NULL;
	list->last = *(list->first ? &list->last->next : &list->first) = kept;
	return OK;
}

// Only launches can be captured.
static result submit(stream *s, command c) {
	s = stream_of(s);
	REQUIRE(!s->capture || c.what == RUN, CAPTURE_UNSUPPORTED);
	return append(s->capture ? s->capture : &s->held, c);
}

// Both real runtimes wait by spinning, with no system call.
static void spin_for(ab_run *run) {
	while (run->thread_count > 0)
		run->thread_count -= pthread_tryjoin_np(run->threads[run->thread_count - 1], NULL) != EBUSY;
}

// Takes the stream's next command. A launch goes on running, unless it is one group that the caller will wait for.
static void step(stream *s, int waiting) {
	spin_for(&s->running);
	command *c = s->held.first;
	s->held.first = c->next;
	switch (c->what) {
	case RUN:
		if (waiting && c->launch.groups == 1)
			c->entry(&c->launch, 0);
		else if (ab_run_start(&s->running, c->entry, c->launch) != 0)
			sticky = OUT_OF_MEMORY;
		break;
	case COPY:
		for (int i = 0; i <= c->repeats; i++)
			memcpy(c->to, c->from, c->size);
		break;
	case FILL: memset(c->to, c->byte, c->size); break;
	case MARK: c->event->pending_on = NULL, c->event->reached = now(); break;
	case RETURN_TO_POOL: discard(starting(c->address, POOLED)); break;
	}
	free(c->staged);
	free(c);
}

static result wait_for(stream *s) {
	s = stream_of(s);
	REQUIRE(!s->capture, CAPTURE_UNSUPPORTED);
	while (s->held.first)
		step(s, 1);
	spin_for(&s->running);
	return sticky;
}

static void drain(void) {
	for (stream *s = &default_stream; s; s = s->next)
		wait_for(s);
}

static result poll_on(stream *s) {
	s = stream_of(s);
	if (s->held.first && s->held.first->what == RUN && s->running.thread_count == 0)
		step(s, 0);
	return s->running.thread_count > 0 || s->held.first ? NOT_READY : sticky;
}

static result stream_create(stream **out, unsigned flags) {
	enum { NON_BLOCKING = 1 };
	REQUIRE(flags == NON_BLOCKING, INVALID_VALUE);
	REQUIRE(*out = calloc(1, sizeof **out), OUT_OF_MEMORY);
	(*out)->next = default_stream.next;
	default_stream.next = *out;
	return OK;
}

static result stream_destroy(stream *s) {
	stream *before = &default_stream;
	while (before && before->next != s)
		before = before->next;
	REQUIRE(s && before, INVALID_HANDLE);
	wait_for(s);
	before->next = s->next;
	free(s);
	return OK;
}

static result event_create(event **out, unsigned flags) {
	enum { UNTIMED = 2 };
	REQUIRE(flags == 0 || flags == UNTIMED, INVALID_VALUE);
	REQUIRE(*out = calloc(1, sizeof **out), OUT_OF_MEMORY);
	(*out)->timed = flags == 0;
	return OK;
}

static result event_wait(event *e) {
	while (e->pending_on)
		step(e->pending_on, 1);
	return sticky;
}

static result event_record(event *e, stream *s) {
	event_wait(e);
	result status = submit(s, (command){.what = MARK, .event = e});
	if (status == OK)
		e->pending_on = stream_of(s);
	return status;
}

static result event_destroy(event *e) { return event_wait(e), free(e), OK; }

static result between(float *milliseconds, const event *start, const event *end) {
	REQUIRE(!start->pending_on && !end->pending_on, NOT_READY);
	REQUIRE(start->timed && end->timed && start->reached && end->reached, INVALID_HANDLE);
	return *milliseconds = (end->reached - start->reached) / 1e6, OK;
}

// The default stream cannot be captured.
static result capture_begin(stream *s, unsigned mode) {
	REQUIRE(s && !s->capture && mode <= 2, CAPTURE_UNSUPPORTED);
	return (s->capture = calloc(1, sizeof *s->capture)) ? OK : OUT_OF_MEMORY;
}

static result capture_end(stream *s, commands **graph) {
	REQUIRE(s && s->capture, INVALID_VALUE);
	*graph = s->capture;
	s->capture = NULL;
	return OK;
}

static result append_all(commands *to, const commands *from) {
	result status = OK;
	for (command *c = from->first; c && status == OK; c = c->next)
		status = append(to, *c);
	return status;
}

static result graph_instantiate(commands **out, commands *graph, unsigned long long flags) {
	REQUIRE(flags == 0, INVALID_VALUE);
	return (*out = calloc(1, sizeof **out)) ? append_all(*out, graph) : OUT_OF_MEMORY;
}

static result graph_launch(commands *graph, stream *s) { return append_all(&stream_of(s)->held, graph); }

static result graph_destroy(commands *graph) {
	for (command *c = graph->first, *next; c; c = next)
		next = c->next, free(c);
	return free(graph), OK;
}

static result fill(uint64_t to, unsigned char byte, size_t size) {
	REQUIRE(reach(to, size), INVALID_VALUE);
	return submit(NULL, (command){.what = FILL, .to = reach(to, size), .byte = byte, .size = size});
}

static int is_pinned(const void *host) {
	region *r = holding((uintptr_t)host);
	return r && (r->kind == PINNED || r->kind == REGISTERED);
}

// Pageable memory is staged before the call returns.
static result copy_in_on(uint64_t to, const void *from, size_t size, stream *s) {
	command c = {.what = COPY, .to = reach(to, size), .from = (char *)from, .size = size};
	REQUIRE(c.to, INVALID_VALUE);
	if (!is_pinned(from)) {
		REQUIRE(c.staged = malloc(size), OUT_OF_MEMORY);
		c.from = memcpy(c.staged, from, size);
	}
	return submit(s, c);
}

static result copy_out_on(void *to, uint64_t from, size_t size, stream *s) {
	REQUIRE(reach(from, size), INVALID_VALUE);
	return submit(s, (command){.what = COPY, .to = to, .from = reach(from, size), .size = size});
}

static result copy_across_on(uint64_t to, uint64_t from, size_t size, stream *s) {
	REQUIRE(reach(to, size) && reach(from, size), INVALID_VALUE);
	return submit(s, (command){.what = COPY, .to = reach(to, size), .from = reach(from, size), .size = size, .repeats = holding(to)->slow ? 3 : 0});
}

static result copy_in(uint64_t to, const void *from, size_t size) {
	wait_for(NULL);
	result status = copy_in_on(to, from, size, NULL);
	return status == OK && is_pinned(from) ? wait_for(NULL) : status;
}

static result copy_out(void *to, uint64_t from, size_t size) {
	result status = copy_out_on(to, from, size, NULL);
	return status == OK ? wait_for(NULL) : status;
}

static result pool_free(uint64_t address, stream *s) {
	REQUIRE(starting(address, POOLED), INVALID_VALUE);
	return submit(s, (command){.what = RETURN_TO_POOL, .address = address});
}
