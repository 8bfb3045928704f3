//go:build linux && cgo

// The instance, and what it tells of each device.
#include <stdlib.h>
#include <string.h>

#include "state.h"

abvk_loader abvk;

const char *const abvk_symbols = AB_REQUIRED_CALLS(AB_SYMBOL);

ab_status abvk_create_instance(VkInstance *out) {
	VkApplicationInfo application = {
	    .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .pApplicationName = "accelbench", .apiVersion = VK_API_VERSION_1_2};
	VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};
	return abvk.vkCreateInstance(&info, NULL, out);
}

static bool find_compute_queue(abvk_adapter *a) {
	VkQueueFamilyProperties families[32];
	uint32_t count = sizeof families / sizeof *families;
	abvk.vkGetPhysicalDeviceQueueFamilyProperties(a->handle, &count, families);
	for (a->queue_family = 0; a->queue_family < count; a->queue_family++)
		if (families[a->queue_family].queueFlags & VK_QUEUE_COMPUTE_BIT) {
			a->timestamp_bits = families[a->queue_family].timestampValidBits;
			a->queue_flags = families[a->queue_family].queueFlags;
			return true;
		}
	return false;
}

typedef struct {
	bool fd, host, pci, budget, statistics;
} extensions;

ab_status abvk_list_extensions(VkPhysicalDevice device, uint32_t *count, VkExtensionProperties *list) {
	return abvk.vkEnumerateDeviceExtensionProperties(device, NULL, count, list);
}

static ab_status read_extensions(VkPhysicalDevice device, extensions *has) {
	uint32_t count = 0;
	TRY(abvk_list_extensions(device, &count, NULL));
	VkExtensionProperties *list = calloc(count + 1, sizeof *list);
	if (!list)
		return VK_ERROR_OUT_OF_HOST_MEMORY;
	ab_status status = abvk_list_extensions(device, &count, list);
	for (uint32_t i = 0; status == 0 && i < count; i++) {
		has->fd |= !strcmp(list[i].extensionName, "VK_KHR_external_memory_fd");
		has->host |= !strcmp(list[i].extensionName, "VK_EXT_external_memory_host");
		has->pci |= !strcmp(list[i].extensionName, "VK_EXT_pci_bus_info");
		has->budget |= !strcmp(list[i].extensionName, "VK_EXT_memory_budget");
		has->statistics |= !strcmp(list[i].extensionName, "VK_KHR_pipeline_executable_properties");
	}
	free(list);
	return status;
}

#define CHAIN(head, link) ((link).pNext = (head).pNext, (head).pNext = &(link))

// Returns how buffers can use a handle type, or 0 if that falls short of what is needed.
static uint32_t external_features(const abvk_adapter *a, uint32_t handle_type, uint32_t needed) {
	VkPhysicalDeviceExternalBufferInfo info = {
	    .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_BUFFER_INFO, .usage = ABVK_BUFFER_USAGE, .handleType = handle_type};
	VkExternalBufferProperties answer = {.sType = VK_STRUCTURE_TYPE_EXTERNAL_BUFFER_PROPERTIES};
	abvk.vkGetPhysicalDeviceExternalBufferProperties(a->handle, &info, &answer);
	uint32_t features = answer.externalMemoryProperties.externalMemoryFeatures;
	return (features & needed) == needed ? features : 0;
}

static void read_properties(abvk_adapter *a, extensions has) {
	VkPhysicalDeviceProperties2 all = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2};
	VkPhysicalDeviceMaintenance3Properties limits = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES};
	VkPhysicalDeviceExternalMemoryHostPropertiesEXT host = {
	    .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_MEMORY_HOST_PROPERTIES_EXT};
	VkPhysicalDeviceSubgroupProperties subgroups = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES};
	a->driver.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES;
	a->id.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES;
	a->pci.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PCI_BUS_INFO_PROPERTIES_EXT;
	CHAIN(all, limits);
	CHAIN(all, subgroups);
	CHAIN(all, a->driver);
	CHAIN(all, a->id);
	if (has.host)
		CHAIN(all, host);
	if (has.pci)
		CHAIN(all, a->pci);
	abvk.vkGetPhysicalDeviceProperties2(a->handle, &all);
	a->driver.pNext = a->id.pNext = a->pci.pNext = NULL;

	a->subgroup_size = subgroups.subgroupSize;
	a->has_pci = has.pci;
	a->has_budget = has.budget;
	enum { SHUFFLES = VK_SUBGROUP_FEATURE_BASIC_BIT | VK_SUBGROUP_FEATURE_SHUFFLE_BIT };
	a->features.shuffles = (subgroups.supportedStages & VK_SHADER_STAGE_COMPUTE_BIT) && (subgroups.supportedOperations & SHUFFLES) == SHUFFLES;
	a->max_size = limits.maxMemoryAllocationSize;
	uint32_t importable = VK_EXTERNAL_MEMORY_FEATURE_IMPORTABLE_BIT;
	if (has.fd)
		a->export_features = external_features(a, VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT,
		                                       importable | VK_EXTERNAL_MEMORY_FEATURE_EXPORTABLE_BIT);
	if (has.host && external_features(a, VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT, importable))
		a->import_alignment = host.minImportedHostPointerAlignment;
}

static void read_features(abvk_adapter *a, extensions has) {
	VkPhysicalDeviceVulkan12Features newer = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
	VkPhysicalDeviceFeatures2 all = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, .pNext = &newer};
	VkPhysicalDevice16BitStorageFeatures narrow = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_16BIT_STORAGE_FEATURES};
	VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR statistics = {
	    .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR};
	CHAIN(all, narrow);
	if (has.statistics)
		CHAIN(all, statistics);
	abvk.vkGetPhysicalDeviceFeatures2(a->handle, &all);
	a->has_statistics = statistics.pipelineExecutableInfo;
	a->features = (abvk_features){
	    .float64 = all.features.shaderFloat64,
	    .int64 = all.features.shaderInt64,
	    .int16 = all.features.shaderInt16,
	    .int8 = newer.shaderInt8,
	    .storage8 = newer.storageBuffer8BitAccess,
	    .storage16 = narrow.storageBuffer16BitAccess,
	    .shuffles = a->features.shuffles,
	    .atomics64 = newer.shaderBufferInt64Atomics && all.features.shaderInt64,
	};
}

int abvk_memory_type(const abvk_adapter *a, abvk_kind kind, uint32_t allowed) {
	enum {
		LOCAL = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT,
		MAPPED = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
		CACHED = MAPPED | VK_MEMORY_PROPERTY_HOST_CACHED_BIT,
	};
	// The host reads uncached memory very slowly. Drivers list plainer and faster types first.
	bool mapped = kind == ABVK_COHERENT || kind == ABVK_IMPORTED;
	uint32_t wishes[] = {mapped ? CACHED : LOCAL, mapped ? MAPPED : LOCAL};
	for (int wish = 0; wish < 2; wish++)
		for (uint32_t type = 0; type < a->memory.memoryTypeCount; type++) {
			uint32_t flags = a->memory.memoryTypes[type].propertyFlags;
			// Any other flag asks for a feature that is not enabled.
			if ((allowed >> type & 1) && (flags & wishes[wish]) == wishes[wish] && !(flags & ~(LOCAL | CACHED)))
				return type;
		}
	return -1;
}

static uint64_t least(uint64_t a, uint64_t b) { return a < b ? a : b; }

void abvk_read_memory(abvk_adapter *a) {
	VkPhysicalDeviceMemoryBudgetPropertiesEXT budget = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT};
	VkPhysicalDeviceMemoryProperties2 all = {
	    .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_PROPERTIES_2, .pNext = a->has_budget ? &budget : NULL};
	abvk.vkGetPhysicalDeviceMemoryProperties2(a->handle, &all);
	a->memory = all.memoryProperties;
	for (abvk_kind kind = ABVK_DEVICE; kind <= ABVK_COHERENT; kind++) {
		int type = abvk_memory_type(a, kind, UINT32_MAX);
		if (!(a->has_memory = type >= 0))
			return;
		uint32_t heap = a->memory.memoryTypes[type].heapIndex;
		uint64_t size = a->memory.memoryHeaps[heap].size, left = budget.heapBudget[heap];
		a->max_size = least(a->max_size, size);
		*(kind == ABVK_DEVICE ? &a->free_local : &a->free_coherent) = a->has_budget ? left - least(left, budget.heapUsage[heap]) : size;
	}
}

ab_status abvk_enumerate(VkInstance instance, abvk_adapter *adapters, uint32_t *count) {
	VkPhysicalDevice handles[*count];
	VkResult result = abvk.vkEnumeratePhysicalDevices(instance, count, handles);
	if (result != VK_SUCCESS && result != VK_INCOMPLETE)
		return result;
	for (uint32_t i = 0; i < *count; i++) {
		abvk_adapter *a = &adapters[i];
		*a = (abvk_adapter){.handle = handles[i]};
		abvk.vkGetPhysicalDeviceProperties(a->handle, &a->properties);
		a->computes = a->properties.apiVersion >= VK_API_VERSION_1_2 && find_compute_queue(a);
		if (!a->computes)
			continue;
		extensions has = {0};
		TRY(read_extensions(a->handle, &has));
		read_properties(a, has);
		read_features(a, has);
		abvk_read_memory(a);
	}
	return 0;
}
