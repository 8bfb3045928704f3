// What the backend's C files share with each other and with Go.
#ifndef AB_LEVELZERO_STATE_H
#define AB_LEVELZERO_STATE_H

#include <stdbool.h>

#include "../internal/dl/lists.h"
#include "device_ops.h"
#include "types.h"

#include "calls.h"

typedef struct {
	AB_REQUIRED_CALLS(AB_FIELD)
	AB_OPTIONAL_CALLS(AB_FIELD)
	AB_NEWER_CALLS(AB_FIELD)
} abze_loader;
extern abze_loader abze;
// The names of abze's fields, each followed by a space.
extern const char *const abze_required, *const abze_optional;

#define LENGTH(array) ((uint32_t)(sizeof(array) / sizeof *(array)))

// Statuses beside ze_result_t.
enum {
	ABZE_INTERIOR_EXPORT = 0x41420000,
	ABZE_FETCH_FAILED,
	ABZE_NO_NEIGHBOR,
	ABZE_ERRNO = 0x41430000, // plus the number
};

// The properties of a device that are known before it is opened.
typedef struct {
	ze_driver_handle_t driver;
	ze_device_handle_t handle;
	AB_EXTENSION_CALLS(AB_FIELD)
	ze_api_version_t api;
	uint32_t packed_version;
	char version[64]; // empty where the driver has only the packed one
	ze_device_properties_t properties;
	ze_device_module_properties_t modules;
	ze_device_memory_access_properties_t access;
	ze_pci_address_ext_t pci;
	// Another device of the same model under this driver, or NULL.
	ze_device_handle_t neighbor;
	bool has_pci, has_ipc, computes;
	// The copy group is that of the copy engine, or the compute group where there is none.
	uint32_t compute_group, copy_group, tiles, memory_clock;
	uint64_t total_memory;
	double tick_nanoseconds;
} abze_adapter;

// The current state of a device, according to Sysman.
typedef struct {
	bool has_memory, has_throttle;
	uint64_t free_memory;
	uint32_t throttle;
} abze_health;

typedef enum { ABZE_DEVICE, ABZE_HOST, ABZE_SHARED, ABZE_KINDS } abze_kind;

// How an exported handle is given back.
typedef enum { ABZE_RELEASE_UNKNOWN, ABZE_RELEASE_PUT, ABZE_RELEASE_CLOSE, ABZE_RELEASE_NOTHING } abze_release;

// An event has a pool of its own, so that any number may exist.
typedef struct {
	ze_event_pool_handle_t pool;
	ze_event_handle_t event;
} abze_event;

typedef struct {
	abze_adapter adapter;
	ze_context_handle_t context;
	ze_command_queue_handle_t queue;
	ze_command_list_handle_t list;
	bool recorded, pending;
	bool waits_by_event; // set once the driver has refused to wait for an immediate list
	bool has_shared; // set once shared memory has been allocated
	abze_event timer;
	abze_release release;
	ab_ops ops[ABZE_KINDS];
} abze_device;

typedef struct {
	ze_module_handle_t module;
	ze_kernel_handle_t kernel;
	uint32_t groups; // from the latest abze_bind
} abze_kernel;

typedef struct {
	const uint8_t *module;
	size_t size;
	const char *entry, *flags;
	uint32_t group_size, constant_count;
	const uint32_t *ids;
	const uint64_t *values;
} abze_build_args;

static inline void *abze_pointer(const ab_buffer *buffer) { return (void *)(uintptr_t)buffer->address; }

// adapter.c
ab_status abze_start(void);
// Fills at most *count adapters, and leaves in *count how many.
ab_status abze_enumerate(abze_adapter *adapters, uint32_t *count);

// sysman.c. With by_environment, Sysman was turned on before abze_start.
abze_health abze_read_health(const abze_adapter *adapter, bool by_environment);

// device.c. A device that failed to open needs no closing.
ab_status abze_open(abze_device *device);
ab_status abze_close(abze_device *device);
// Commands are appended to the device's list between begin and submit.
ab_status abze_begin(abze_device *device);
ab_status abze_submit(abze_device *device);
ab_status abze_wait_idle(void *device);

// Whether one device can use the memory of another.
bool abze_reaches(const abze_adapter *from, const abze_adapter *to);
// Returns 0 if the device and its neighbor can reach each other's memory.
ab_status abze_reach_neighbor(abze_device *device);

// event.c. A zeroed event needs no destroying, and one that failed to be created is zeroed.
ab_status abze_create_event(abze_device *device, uint32_t pool_flags, abze_event *event);
ab_status abze_destroy_event(abze_event *event);
// Waits for an event, and makes it ready to be signalled again.
ab_status abze_wait_event(abze_event *event);

// stream.c
void abze_add_streams(ab_device_ops *ops);

// memory.c and handle.c
void abze_add_identity(ab_device_ops *ops);
void abze_add_copy_memory(ab_device_ops *ops);
void abze_fill_ops(abze_device *device);
void abze_add_handles(ab_ops *ops);

// module.c. A kernel that failed to build still needs destroying, and the caller frees the log.
ab_status abze_build(abze_device *device, abze_kernel *kernel, abze_build_args args, char **log);
ab_status abze_bind(abze_kernel *kernel, const ab_buffer *buffer, uint32_t groups);
// The next three take a bound kernel. The event may be NULL.
ab_status abze_append_launch(ze_command_list_handle_t list, abze_kernel *kernel, const uint32_t *arguments, ze_event_handle_t signal);
ab_status abze_launch(abze_device *device, abze_kernel *kernel, const uint32_t *arguments, ze_event_handle_t signal);
ab_status abze_time(abze_device *device, abze_kernel *kernel, const uint32_t *arguments, uint64_t *nanoseconds);
ab_status abze_spill_bytes(abze_kernel *kernel, uint32_t *bytes);
// Returns how many groups fit on the device at once, or 0.
uint32_t abze_occupancy(abze_kernel *kernel);
ab_status abze_binary(abze_kernel *kernel, size_t *size, uint8_t *data);
ab_status abze_destroy_kernel(abze_kernel *kernel);

#endif
