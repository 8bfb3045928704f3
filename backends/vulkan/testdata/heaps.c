// A Vulkan driver that is INNER, but with a card's two heaps. That of the host has less free.
// With NO_MEMORY set, it has no memory type at all.
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vk_icd.h>

static void *inner(const char *name) { return dlsym(dlopen(INNER, RTLD_NOW), name); }

static void memory(VkPhysicalDevice device, VkPhysicalDeviceMemoryProperties2 *out) {
	out->memoryProperties = (VkPhysicalDeviceMemoryProperties){
	    .memoryTypeCount = getenv("NO_MEMORY") ? 0 : 2,
	    .memoryTypes = {{VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, 0}, {VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT, 1}},
	    .memoryHeapCount = 2,
	    .memoryHeaps = {{24ull << 30, VK_MEMORY_HEAP_DEVICE_LOCAL_BIT}, {16ull << 30, 0}},
	};
	VkPhysicalDeviceMemoryBudgetPropertiesEXT *budget = out->pNext;
	for (int heap = 0; budget && heap < 2; heap++)
		budget->heapBudget[heap] = out->memoryProperties.memoryHeaps[heap].size, budget->heapUsage[heap] = 1 << 30;
}

VkResult vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t *version) {
	return ((PFN_vkNegotiateLoaderICDInterfaceVersion)inner(__func__))(version);
}

PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance instance, const char *name) {
	if (strstr(name, "vkGetPhysicalDeviceMemoryProperties2"))
		return (PFN_vkVoidFunction)memory;
	return ((PFN_vkGetInstanceProcAddr)inner(__func__))(instance, name);
}
