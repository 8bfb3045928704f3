// A strict Level Zero driver for tests. It runs under the real loader, ends the process when a
// documented rule is broken, and runs the kernels' C form on threads. It says nothing about any GPU.
//
// DOUBLE_HANDLES picks one of the ways in which Intel's drivers have treated IPC handles:
//   fresh   each export makes a descriptor for the caller to close, and a close takes the importer's
//   cached  a buffer keeps one descriptor until it is freed
//   put     that descriptor also goes with the last zeMemPutIpcHandle
//   opaque  as put, but the handle names its exporter, from which the importer fetches the descriptor
//   sticky  as opaque, but the importer keeps what it fetched under the exporter's pid and descriptor number, for ever
//   sealed  as opaque, in a container that forbids the fetch
//
// DOUBLE_FREES_BUFFERS lets buffers, and nothing else, last until their context is destroyed.
// DOUBLE_NO_BARRIERS forbids barriers, and DOUBLE_ONE_SECOND makes that the time of every kernel.
// With fresh handles, the double is also too old to wait for an immediate list.
// DOUBLE_INIT_RESULT is what zeInit returns. With DOUBLE_START_LOG=FILE, starting costs what it does on a GPU:
// 0.3 s for a context, and 0.7 s more if no other process holds the device. FILE gets a line for each.
#define _GNU_SOURCE
#include <level_zero/ze_ddi.h>
#include <level_zero/zes_ddi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REQUIRE(rule) ((rule) ? (void)0 : (fprintf(stderr, "test double: %s requires %s\n", __func__, #rule), abort()))
#define REQUIRE_TYPE(structure, type) REQUIRE((structure)->stype == (type) && !(structure)->pNext)

// A newer loader has an entry after the last that the headers know.
#define ENTRY_AFTER(table) (*(void **)((table) + 1))

#define OK ZE_RESULT_SUCCESS
#define MAX_ALLOCATION (1ull << 30)
enum { COMPUTE_GROUP = 1, TICKS_A_SECOND = 12000000, TICK_BITS = 32 };

// The last context must outlive everything that was made in it.
extern int live_objects, live_buffers;

static inline void *create(size_t size) { return live_objects++, calloc(1, size); }
static inline ze_result_t destroy(void *object) { return live_objects--, free(object), OK; }

// Reports whether the loader's tables have the entries of Level Zero 1.6.
static inline bool is_newer(ze_api_version_t version) { return version >= ZE_MAKE_VERSION(1, 6); }

// memory.c
// Returns where the device sees a range, which it takes from the host, or NULL if it is not the driver's.
void *device_view(const void *pointer, size_t size);
ze_result_t import_pointer(ze_driver_handle_t driver, void *pointer, size_t size);
ze_result_t release_pointer(ze_driver_handle_t driver, void *pointer);

// commands.c
bool queue_is_busy(void);

// modules.c
#include "launch_c.h"
// Returns a kernel's entry point, and fills in all of the launch but its groups.
ab_entry snapshot(ze_kernel_handle_t kernel, ab_launch *launch);
