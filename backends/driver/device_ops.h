// The operations that benchmarks time on a device as a whole. A backend may offer this table
// in addition to the tables of ops.h, which each belong to one kind of memory.
#ifndef AB_DEVICE_OPS_H
#define AB_DEVICE_OPS_H

#include "ops.h"

// A kernel's four 32-bit arguments.
typedef struct ab_kernel_args {
	uint32_t words[4];
} ab_kernel_args;

typedef enum ab_region {
	AB_REGION_PAGEABLE, // ordinary host memory; of the buffer, only host and size are set
	AB_REGION_PINNED,   // a buffer from pinned_alloc
	AB_REGION_DEVICE,   // a buffer from the alloc of one of the device's kinds of memory
	AB_REGION_POOL,     // a buffer from pool_alloc
	AB_REGION_PEER,     // a buffer from peer_alloc
} ab_region;

// One end of a copy. The Go type Place has this layout.
typedef struct ab_place {
	ab_buffer buffer;
	uint64_t offset;
	const ab_ops *memory; // the table that allocated the buffer, for AB_REGION_DEVICE only
	ab_region region;
} ab_place;

// An entry that is NULL is unsupported. Every entry is called on the thread that opened the device.
//
// The entries come in groups, and a backend fills all of a group or none of it. Every group from
// launch to peer_free needs the streams. An entry that cannot serve its arguments on this device
// returns a status that the backend explains as unsupported, and has then done nothing.
//
// Streams, events, graphs and bound kernels are the backend's own non-NULL pointers to C memory.
// The caller destroys or frees a thing only after it has waited for all work that uses it.
typedef struct ab_device_ops {
	void *context; // in C memory, and valid until the device is closed

	// Returns when all work from Kernel.Launch and from the tables of ops.h has ended and its results are
	// visible to the host. Kernel.Wait must still be called, since it reports whether a launch ran.
	// That work is not ordered with work on streams, and this call need not wait for streams.
	ab_status (*wait_idle)(void *context);

	// Streams. A stream is a queue whose commands run in order, each seeing what the ones before it wrote.
	// Streams are not ordered with one another, and should overlap where the device can do that.
	// A few hundred may exist at once. Where the API has few queues, streams share them.
	ab_status (*stream_create)(void *context, void **stream);
	ab_status (*stream_destroy)(void *context, void *stream);
	// A command may be held back until its stream is flushed or waited for, or an event is recorded on it.
	// This call starts all such commands, and does not wait for them.
	ab_status (*stream_flush)(void *context, void *stream);
	// Returns when the stream's commands have ended and their results are visible to the host and to later
	// commands on any stream. It waits in the API's default way, whether that sleeps or spins.
	ab_status (*stream_wait)(void *context, void *stream);

	// Launches. Adds one launch of a kernel from Binder.Bind to the stream. The arguments are read before the
	// call returns. A thousand launches of one kernel, with different arguments, may be pending at once.
	ab_status (*launch)(void *context, void *stream, void *bound, const ab_kernel_args *args);

	// Events. An event marks a point in a stream, and takes no timestamp.
	ab_status (*event_create)(void *context, void **event);
	ab_status (*event_destroy)(void *context, void *event);
	// Marks the stream's present end. An event that has been waited for may be recorded again, on any stream.
	ab_status (*event_record)(void *context, void *stream, void *event);
	// Returns when the commands before the mark have ended and their results are visible to the host.
	// Each record is waited for once, and that counts as a wait for those commands.
	ab_status (*event_wait)(void *context, void *event);

	// Graphs, or command buffers; they need launch. Records count launches, the i-th with args[i] and each
	// after the one before, and makes them ready to replay. It runs none of them. The stream is idle.
	ab_status (*graph_build)(void *context, void *stream, void *bound, const ab_kernel_args *args, size_t count, void **graph);
	// Adds one replay to the stream that the graph was built for. The caller waits for a replay before it adds the next.
	ab_status (*graph_launch)(void *context, void *stream, void *graph);
	ab_status (*graph_destroy)(void *context, void *graph);

	// Copies. Adds a copy between two ranges that do not overlap, through the API's asynchronous call. At least one
	// end is on the device (AB_REGION_DEVICE or AB_REGION_POOL). Both places are read before the call returns.
	// The caller leaves both ranges alone until it has waited. Blocking copies are write and read in ops.h.
	ab_status (*copy)(void *context, void *stream, const ab_place *to, const ab_place *from, size_t size);

	// Pinned memory; it needs copy. This is the host memory that the API recommends for fast copies. The host
	// uses it through out->host, which may also be passed to write and read in ops.h.
	ab_status (*pinned_alloc)(void *context, size_t size, ab_buffer *out);
	ab_status (*pinned_free)(void *context, ab_buffer *buffer);

	// Stream-ordered pools; they need copy. Memory comes from the device's default pool, with its default settings.
	// It may be used by the commands that are added to the stream between the two calls, neither of which waits.
	ab_status (*pool_alloc)(void *context, void *stream, size_t size, ab_buffer *out);
	ab_status (*pool_free)(void *context, void *stream, ab_buffer *buffer);

	// A second GPU; it needs copy. Allocates device memory on another GPU that the process may use, always the same
	// one, and enables direct access to it where the two allow that. With one GPU it is unsupported.
	ab_status (*peer_alloc)(void *context, size_t size, ab_buffer *out);
	ab_status (*peer_free)(void *context, ab_buffer *buffer);

	// Each of these two is a group by itself. Both take any address within a live buffer of the device's first kind of memory.
	// The id is the same throughout a buffer, and no other buffer of the process, live or freed, has had it.
	ab_status (*buffer_id)(void *context, uint64_t address, uint64_t *id);
	// Gives the allocation that holds the address. The driver may have rounded its size up.
	ab_status (*address_range)(void *context, uint64_t address, uint64_t *base, uint64_t *size);
} ab_device_ops;

#endif
