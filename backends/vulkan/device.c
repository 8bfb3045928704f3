//go:build linux && cgo

#include "state.h"

ab_status abvk_open(abvk_device *d) {
	const abvk_adapter *a = &d->adapter;
	const char *extensions[3];
	uint32_t count = 0;
	if (a->export_features)
		extensions[count++] = "VK_KHR_external_memory_fd";
	if (a->import_alignment)
		extensions[count++] = "VK_EXT_external_memory_host";
	if (a->has_statistics)
		extensions[count++] = "VK_KHR_pipeline_executable_properties";

	// Enabling all that the device has would include bounds checks, which slow every kernel.
	VkPhysicalDeviceFeatures features = {
	    .shaderFloat64 = a->features.float64, .shaderInt64 = a->features.int64, .shaderInt16 = a->features.int16};
	VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR statistics = {
	    .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR, .pipelineExecutableInfo = true};
	VkPhysicalDevice16BitStorageFeatures narrow = {
	    .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_16BIT_STORAGE_FEATURES,
	    .pNext = a->has_statistics ? &statistics : NULL,
	    .storageBuffer16BitAccess = a->features.storage16,
	};
	VkPhysicalDeviceVulkan12Features newer = {
	    .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
	    .pNext = &narrow,
	    .storageBuffer8BitAccess = a->features.storage8,
	    .shaderBufferInt64Atomics = a->features.atomics64,
	    .shaderInt8 = a->features.int8,
	};
	float priority = 1;
	VkDeviceQueueCreateInfo queue = {
	    .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
	    .queueFamilyIndex = a->queue_family,
	    .queueCount = 1,
	    .pQueuePriorities = &priority,
	};
	VkDeviceCreateInfo info = {
	    .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
	    .pNext = &newer,
	    .queueCreateInfoCount = 1,
	    .pQueueCreateInfos = &queue,
	    .enabledExtensionCount = count,
	    .ppEnabledExtensionNames = extensions,
	    .pEnabledFeatures = &features,
	};
	TRY(abvk.vkCreateDevice(a->handle, &info, NULL, &d->handle));
	abvk.vkGetDeviceQueue(d->handle, a->queue_family, 0, &d->queue);
#define LOOK_UP(result, name, parameters) d->name = (result(*) parameters)abvk.vkGetDeviceProcAddr(d->handle, #name);
	AB_OPTIONAL_CALLS(LOOK_UP)
	abvk_fill_ops(d);
	return 0;
}

ab_status abvk_wait_idle(void *d) { return abvk.vkDeviceWaitIdle(((abvk_device *)d)->handle); }

void abvk_destroy(abvk_device *d) {
	abvk_destroy_job(d, &d->transfer);
	abvk_free(d, &d->staging);
	abvk.vkDestroyQueryPool(d->handle, d->timestamps, NULL);
	abvk.vkDestroyDevice(d->handle, NULL);
}
