// What the backend's C files share with each other and with Go.
#ifndef AB_VULKAN_STATE_H
#define AB_VULKAN_STATE_H

#include <stdbool.h>

#include "../internal/dl/lists.h"
#include "device_ops.h"
#include "types.h"

#include "calls.h"

typedef struct { AB_REQUIRED_CALLS(AB_FIELD) } abvk_loader;
extern abvk_loader abvk;
// The names of abvk's fields, each followed by a space.
extern const char *const abvk_symbols;

// Statuses beside VkResult. Vulkan checks no arguments, so a call that would break one of its rules is never made.
enum {
	ABVK_BAD_SIZE = 0x41420000,
	ABVK_BAD_ALIGNMENT,
	ABVK_TOO_MANY_ALLOCATIONS,
	ABVK_NO_MEMORY_TYPE,
	ABVK_INTERIOR_EXPORT,
	ABVK_FOREIGN_HANDLE,
	ABVK_BAD_IMPORT_RANGE,
	ABVK_LAUNCH_TOO_LARGE,
	ABVK_PAGEABLE_COPY,
	ABVK_NO_TIMESTAMPS,
	ABVK_ERRNO = 0x41430000, // plus the number
};

enum {
	ABVK_BUFFER_USAGE = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT,
	ABVK_ARGUMENT_BYTES = 4 * sizeof(uint32_t),
};

// The optional features that programs use.
typedef struct {
	bool float64, int64, int16, int8, storage8, storage16, atomics64, shuffles;
} abvk_features;

// The properties of a device that are known before it is opened. Only properties is set unless it computes.
typedef struct {
	VkPhysicalDevice handle;
	// It computes if it has Vulkan 1.2 and a compute queue, and has memory if it has both a local and a coherent type.
	bool computes, has_memory;
	uint32_t queue_family, queue_flags, timestamp_bits, subgroup_size;
	VkPhysicalDeviceProperties properties;
	VkPhysicalDeviceDriverProperties driver;
	VkPhysicalDeviceIDProperties id;
	VkPhysicalDevicePCIBusInfoPropertiesEXT pci;
	bool has_pci, has_budget, has_statistics;
	abvk_features features;
	VkPhysicalDeviceMemoryProperties memory;
	uint64_t free_local, free_coherent, max_size;
	// Both are 0 where the device lacks what they describe.
	uint32_t export_features;
	uint64_t import_alignment;
} abvk_adapter;

typedef enum { ABVK_DEVICE, ABVK_COHERENT, ABVK_EXPORTABLE, ABVK_IMPORTED, ABVK_KINDS } abvk_kind;

// A command buffer and the fence that says when it has run.
typedef struct {
	VkCommandPool pool;
	VkCommandBuffer commands;
	VkFence fence;
	bool pending;
} abvk_job;

typedef struct {
	abvk_adapter adapter;
	VkDevice handle;
	VkQueue queue;
	AB_OPTIONAL_CALLS(AB_FIELD)
	ab_ops ops[ABVK_KINDS];
	uint32_t allocations;
	abvk_job transfer;
	ab_buffer staging;
	VkQueryPool timestamps;
} abvk_device;

// What ab_buffer.own holds.
enum { ABVK_OWN_BUFFER, ABVK_OWN_MEMORY, ABVK_OWN_KIND };

typedef struct {
	VkDescriptorSetLayout set_layout;
	VkPipelineLayout layout;
	VkDescriptorPool pool;
	VkDescriptorSet set;
	VkPipelineCache cache;
	VkPipeline pipeline;
	abvk_job job;
	// These are from the latest abvk_bind.
	ab_buffer buffer;
	uint32_t groups;
} abvk_kernel;

// adapter.c
ab_status abvk_create_instance(VkInstance *out);
// Fills at most *count adapters, and leaves in *count how many.
ab_status abvk_enumerate(VkInstance instance, abvk_adapter *adapters, uint32_t *count);
ab_status abvk_list_extensions(VkPhysicalDevice device, uint32_t *count, VkExtensionProperties *list);
// Returns the best of the allowed memory types for a kind, or -1.
int abvk_memory_type(const abvk_adapter *adapter, abvk_kind kind, uint32_t allowed);
// Updates free_local and free_coherent.
void abvk_read_memory(abvk_adapter *adapter);

// device.c. A device that failed to open needs no closing.
ab_status abvk_open(abvk_device *device);
void abvk_destroy(abvk_device *device); // It is idle.
ab_status abvk_wait_idle(void *device);

// job.c. A zeroed job is ready. Commands on one buffer are recorded between begin and submit.
ab_status abvk_begin(abvk_device *device, abvk_job *job, const ab_buffer *buffer);
ab_status abvk_submit(abvk_device *device, abvk_job *job, const ab_buffer *buffer);
ab_status abvk_wait(abvk_device *device, abvk_job *job);
void abvk_destroy_job(abvk_device *device, abvk_job *job);
// Begin and submit are made of these steps, with which a job can hold commands on several buffers.
ab_status abvk_prepare(abvk_device *device, abvk_job *job);
ab_status abvk_start(abvk_device *device, abvk_job *job, uint32_t usage);
// Orders the next command after all that the queue was given before it.
void abvk_barrier(abvk_job *job);
void abvk_acquire(abvk_device *device, abvk_job *job, const ab_buffer *buffer);
void abvk_release(abvk_device *device, abvk_job *job, const ab_buffer *buffer);
ab_status abvk_end(abvk_job *job);
// Submits commands, which may be another job's or NULL, with the job's fence.
ab_status abvk_enqueue(abvk_device *device, abvk_job *job, VkCommandBuffer commands);

// stream.c
void abvk_add_streams(ab_device_ops *ops);

// memory.c
// Where an allocation's bytes come from. With neither a descriptor nor a host range, they are new.
typedef struct {
	int *fd; // set to -1 once the driver owns it
	void *host;
	uint64_t host_size;
} abvk_source;
ab_status abvk_allocate(abvk_device *device, abvk_kind kind, uint64_t size, abvk_source source, ab_buffer *out);
ab_status abvk_free(void *context, ab_buffer *buffer);
void abvk_fill_ops(abvk_device *device);

// staging.c and handle.c
void abvk_add_staging(ab_ops *ops);
void abvk_add_handles(ab_ops *ops);

// pipeline.c. A kernel that failed to build still needs destroying.
ab_status abvk_build(abvk_device *device, abvk_kernel *kernel, const void *module, size_t size,
                     const VkSpecializationMapEntry *constants, const uint64_t *values, uint32_t count, uint32_t flags);
ab_status abvk_bind(abvk_device *device, abvk_kernel *kernel, const ab_buffer *buffer, uint32_t groups);
// The next three take a bound kernel.
void abvk_dispatch(VkCommandBuffer commands, const abvk_kernel *kernel, const uint32_t *arguments);
ab_status abvk_launch(abvk_device *device, abvk_kernel *kernel, const uint32_t *arguments);
ab_status abvk_time(abvk_device *device, abvk_kernel *kernel, const uint32_t *arguments, double *nanoseconds);
// Takes a kernel that was built to capture statistics. Fills at most *count, and leaves in *count how many.
ab_status abvk_statistics(abvk_device *device, abvk_kernel *kernel, VkPipelineExecutableStatisticKHR *all, uint32_t *count);
ab_status abvk_cache_data(abvk_device *device, abvk_kernel *kernel, size_t *size, void *data);
void abvk_destroy_kernel(abvk_device *device, abvk_kernel *kernel);

#endif
