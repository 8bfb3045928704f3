// The part of Vulkan's ABI that this backend uses, on a 64-bit machine. A field named
// unused stands for a run of the API's. A test checks all the rest against Khronos's header.
#ifndef AB_VULKAN_TYPES_H
#define AB_VULKAN_TYPES_H

#include <stddef.h>
#include <stdint.h>

typedef int32_t VkResult;
typedef struct VkInstance_T *VkInstance;
typedef struct VkPhysicalDevice_T *VkPhysicalDevice;
typedef struct VkDevice_T *VkDevice;
typedef struct VkQueue_T *VkQueue;
typedef struct VkCommandBuffer_T *VkCommandBuffer;
// These need not be addresses, so Go must not take them for pointers.
typedef uint64_t VkBuffer, VkDeviceMemory, VkFence, VkCommandPool, VkShaderModule, VkPipeline, VkPipelineCache,
    VkPipelineLayout, VkDescriptorSetLayout, VkDescriptorPool, VkDescriptorSet, VkQueryPool;
typedef int32_t VkPipelineBindPoint;
typedef uint32_t VkExternalMemoryHandleTypeFlagBits, VkPipelineStageFlagBits;
typedef void (*PFN_vkVoidFunction)(void);
typedef struct VkAllocationCallbacks VkAllocationCallbacks;
typedef struct VkImageMemoryBarrier VkImageMemoryBarrier;
typedef struct VkCopyDescriptorSet VkCopyDescriptorSet;
typedef struct VkPipelineExecutablePropertiesKHR VkPipelineExecutablePropertiesKHR;

#define AB_VK_RESULTS(X) \
	X(VK_SUCCESS, 0) \
	X(VK_NOT_READY, 1) \
	X(VK_INCOMPLETE, 5) \
	X(VK_ERROR_OUT_OF_HOST_MEMORY, -1) \
	X(VK_ERROR_OUT_OF_DEVICE_MEMORY, -2) \
	X(VK_ERROR_INITIALIZATION_FAILED, -3) \
	X(VK_ERROR_DEVICE_LOST, -4) \
	X(VK_ERROR_MEMORY_MAP_FAILED, -5) \
	X(VK_ERROR_LAYER_NOT_PRESENT, -6) \
	X(VK_ERROR_EXTENSION_NOT_PRESENT, -7) \
	X(VK_ERROR_FEATURE_NOT_PRESENT, -8) \
	X(VK_ERROR_INCOMPATIBLE_DRIVER, -9) \
	X(VK_ERROR_TOO_MANY_OBJECTS, -10) \
	X(VK_ERROR_FRAGMENTED_POOL, -12) \
	X(VK_ERROR_UNKNOWN, -13) \
	X(VK_ERROR_VALIDATION_FAILED_EXT, -1000011001) \
	X(VK_ERROR_OUT_OF_POOL_MEMORY, -1000069000) \
	X(VK_ERROR_INVALID_EXTERNAL_HANDLE, -1000072003)
#define AB_ENUMERATOR(name, value) name = value,
enum { AB_VK_RESULTS(AB_ENUMERATOR) };

enum {
	VK_STRUCTURE_TYPE_APPLICATION_INFO = 0,
	VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO = 1,
	VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO = 2,
	VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO = 3,
	VK_STRUCTURE_TYPE_SUBMIT_INFO = 4,
	VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO = 5,
	VK_STRUCTURE_TYPE_FENCE_CREATE_INFO = 8,
	VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO = 11,
	VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO = 12,
	VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO = 16,
	VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO = 17,
	VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO = 18,
	VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO = 29,
	VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO = 30,
	VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO = 32,
	VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO = 33,
	VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO = 34,
	VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET = 35,
	VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO = 39,
	VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO = 40,
	VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO = 42,
	VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER = 44,
	VK_STRUCTURE_TYPE_MEMORY_BARRIER = 46,
	VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES = 51,
	VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2 = 1000059000,
	VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2 = 1000059001,
	VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_PROPERTIES_2 = 1000059006,
	VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_BUFFER_INFO = 1000071002,
	VK_STRUCTURE_TYPE_EXTERNAL_BUFFER_PROPERTIES = 1000071003,
	VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES = 1000071004,
	VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO = 1000072000,
	VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO = 1000072002,
	VK_STRUCTURE_TYPE_IMPORT_MEMORY_FD_INFO_KHR = 1000074000,
	VK_STRUCTURE_TYPE_MEMORY_GET_FD_INFO_KHR = 1000074002,
	VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_16BIT_STORAGE_FEATURES = 1000083000,
	VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES = 1000094000,
	VK_STRUCTURE_TYPE_MEMORY_DEDICATED_REQUIREMENTS = 1000127000,
	VK_STRUCTURE_TYPE_MEMORY_DEDICATED_ALLOCATE_INFO = 1000127001,
	VK_STRUCTURE_TYPE_BUFFER_MEMORY_REQUIREMENTS_INFO_2 = 1000146000,
	VK_STRUCTURE_TYPE_MEMORY_REQUIREMENTS_2 = 1000146003,
	VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES = 1000168000,
	VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT = 1000178000,
	VK_STRUCTURE_TYPE_MEMORY_HOST_POINTER_PROPERTIES_EXT = 1000178001,
	VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_MEMORY_HOST_PROPERTIES_EXT = 1000178002,
	VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES = 1000196000,
	VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PCI_BUS_INFO_PROPERTIES_EXT = 1000212000,
	VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT = 1000237000,
	VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR = 1000269000,
	VK_STRUCTURE_TYPE_PIPELINE_INFO_KHR = 1000269001,
	VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR = 1000269003,
	VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR = 1000269004,
};

enum {
	VK_API_VERSION_1_2 = 1 << 22 | 2 << 12,
	VK_UUID_SIZE = 16,
	VK_MAX_MEMORY_TYPES = 32,
	VK_MAX_MEMORY_HEAPS = 16,
	VK_PHYSICAL_DEVICE_TYPE_OTHER = 0,
	VK_PHYSICAL_DEVICE_TYPE_CPU = 4,
	VK_QUEUE_COMPUTE_BIT = 2,
	VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT = 1,
	VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT = 2,
	VK_MEMORY_PROPERTY_HOST_COHERENT_BIT = 4,
	VK_MEMORY_PROPERTY_HOST_CACHED_BIT = 8,
	VK_BUFFER_USAGE_TRANSFER_SRC_BIT = 1,
	VK_BUFFER_USAGE_TRANSFER_DST_BIT = 2,
	VK_BUFFER_USAGE_STORAGE_BUFFER_BIT = 0x20,
	VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT = 1,
	VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT = 0x80,
	VK_EXTERNAL_MEMORY_FEATURE_DEDICATED_ONLY_BIT = 1,
	VK_EXTERNAL_MEMORY_FEATURE_EXPORTABLE_BIT = 2,
	VK_EXTERNAL_MEMORY_FEATURE_IMPORTABLE_BIT = 4,
	VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT = 2,
	VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT = 1,
	VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT = 0x2000,
	VK_PIPELINE_STAGE_HOST_BIT = 0x4000,
	VK_PIPELINE_STAGE_ALL_COMMANDS_BIT = 0x10000,
	VK_ACCESS_HOST_READ_BIT = 0x2000,
	VK_ACCESS_HOST_WRITE_BIT = 0x4000,
	VK_ACCESS_MEMORY_READ_BIT = 0x8000,
	VK_ACCESS_MEMORY_WRITE_BIT = 0x10000,
	VK_SHADER_STAGE_COMPUTE_BIT = 0x20,
	VK_PIPELINE_BIND_POINT_COMPUTE = 1,
	VK_DESCRIPTOR_TYPE_STORAGE_BUFFER = 7,
	VK_SUBGROUP_FEATURE_BASIC_BIT = 1,
	VK_SUBGROUP_FEATURE_SHUFFLE_BIT = 0x10,
	VK_QUERY_TYPE_TIMESTAMP = 2,
	VK_QUERY_RESULT_64_BIT = 1,
	VK_QUERY_RESULT_WAIT_BIT = 2,
	VK_PIPELINE_CREATE_DISABLE_OPTIMIZATION_BIT = 1,
	VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR = 0x40,
	VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_INT64_KHR = 1,
	VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_UINT64_KHR = 2,
};
enum { VK_QUEUE_FAMILY_EXTERNAL = ~1u };
enum { VK_WHOLE_SIZE = ~0ull };

// The start of every structure that can be chained.
#define AB_CHAINED  \
	uint32_t sType; \
	void *pNext

// The instance, and what it tells of a device.

typedef struct { AB_CHAINED; const char *pApplicationName; uint64_t unused[2]; uint32_t engineVersion, apiVersion; } VkApplicationInfo;
typedef struct { AB_CHAINED; uint32_t flags; const VkApplicationInfo *pApplicationInfo; uint64_t unused[4]; } VkInstanceCreateInfo;
typedef struct { char extensionName[256]; uint32_t specVersion; } VkExtensionProperties;
typedef struct { uint32_t queueFlags, queueCount, timestampValidBits, unused[3]; } VkQueueFamilyProperties;

typedef struct {
	uint32_t unused0[7], maxStorageBufferRange, maxPushConstantsSize, maxMemoryAllocationCount;
	uint32_t unused1[44], maxComputeSharedMemorySize, maxComputeWorkGroupCount[3], maxComputeWorkGroupInvocations, maxComputeWorkGroupSize[3];
	uint64_t unused2[7], minMemoryMapAlignment, unused3[14];
	float timestampPeriod;
	uint32_t unused4[19];
} VkPhysicalDeviceLimits;

typedef struct {
	uint32_t apiVersion, driverVersion, vendorID, deviceID, deviceType;
	char deviceName[256];
	uint8_t pipelineCacheUUID[VK_UUID_SIZE];
	VkPhysicalDeviceLimits limits;
	uint32_t unused[5];
} VkPhysicalDeviceProperties;

typedef struct { AB_CHAINED; VkPhysicalDeviceProperties properties; } VkPhysicalDeviceProperties2;
typedef struct { AB_CHAINED; uint32_t driverID; char driverName[256], driverInfo[256]; uint8_t unused[4]; } VkPhysicalDeviceDriverProperties;
typedef struct { AB_CHAINED; uint8_t deviceUUID[VK_UUID_SIZE], driverUUID[VK_UUID_SIZE], unused[16]; } VkPhysicalDeviceIDProperties;
typedef struct { AB_CHAINED; uint32_t maxPerSetDescriptors; uint64_t maxMemoryAllocationSize; } VkPhysicalDeviceMaintenance3Properties;
typedef struct { AB_CHAINED; uint64_t minImportedHostPointerAlignment; } VkPhysicalDeviceExternalMemoryHostPropertiesEXT;
typedef struct { AB_CHAINED; uint32_t pciDomain, pciBus, pciDevice, pciFunction; } VkPhysicalDevicePCIBusInfoPropertiesEXT;
typedef struct { AB_CHAINED; uint32_t subgroupSize, supportedStages, supportedOperations, unused; } VkPhysicalDeviceSubgroupProperties;

typedef struct { uint32_t unused0[39], shaderFloat64, shaderInt64, shaderInt16, unused1[13]; } VkPhysicalDeviceFeatures;
typedef struct { AB_CHAINED; VkPhysicalDeviceFeatures features; } VkPhysicalDeviceFeatures2;
typedef struct {
	AB_CHAINED;
	uint32_t unused0[2], storageBuffer8BitAccess, unused1[2], shaderBufferInt64Atomics, unused2[2], shaderInt8, unused3[38];
} VkPhysicalDeviceVulkan12Features;
typedef struct { AB_CHAINED; uint32_t storageBuffer16BitAccess, unused[3]; } VkPhysicalDevice16BitStorageFeatures;
typedef struct { AB_CHAINED; uint32_t pipelineExecutableInfo; } VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR;

typedef struct { uint32_t propertyFlags, heapIndex; } VkMemoryType;
typedef struct { uint64_t size; uint32_t flags; } VkMemoryHeap;
typedef struct {
	uint32_t memoryTypeCount;
	VkMemoryType memoryTypes[VK_MAX_MEMORY_TYPES];
	uint32_t memoryHeapCount;
	VkMemoryHeap memoryHeaps[VK_MAX_MEMORY_HEAPS];
} VkPhysicalDeviceMemoryProperties;
typedef struct { AB_CHAINED; VkPhysicalDeviceMemoryProperties memoryProperties; } VkPhysicalDeviceMemoryProperties2;
typedef struct { AB_CHAINED; uint64_t heapBudget[VK_MAX_MEMORY_HEAPS], heapUsage[VK_MAX_MEMORY_HEAPS]; } VkPhysicalDeviceMemoryBudgetPropertiesEXT;

typedef struct { AB_CHAINED; uint32_t flags, usage, handleType; } VkPhysicalDeviceExternalBufferInfo;
typedef struct { uint32_t externalMemoryFeatures, unused[2]; } VkExternalMemoryProperties;
typedef struct { AB_CHAINED; VkExternalMemoryProperties externalMemoryProperties; } VkExternalBufferProperties;

// The open device.

typedef struct { AB_CHAINED; uint32_t flags, queueFamilyIndex, queueCount; const float *pQueuePriorities; } VkDeviceQueueCreateInfo;
typedef struct {
	AB_CHAINED;
	uint32_t flags, queueCreateInfoCount;
	const VkDeviceQueueCreateInfo *pQueueCreateInfos;
	uint64_t unused[2];
	uint32_t enabledExtensionCount;
	const char *const *ppEnabledExtensionNames;
	const VkPhysicalDeviceFeatures *pEnabledFeatures;
} VkDeviceCreateInfo;

// Memory.

typedef struct { AB_CHAINED; uint32_t flags; uint64_t size; uint32_t usage, sharingMode; uint64_t unused[2]; } VkBufferCreateInfo;
typedef struct { AB_CHAINED; uint32_t handleTypes; } VkExternalMemoryBufferCreateInfo;
typedef struct { AB_CHAINED; VkBuffer buffer; } VkBufferMemoryRequirementsInfo2;
typedef struct { uint64_t size, alignment; uint32_t memoryTypeBits; } VkMemoryRequirements;
typedef struct { AB_CHAINED; VkMemoryRequirements memoryRequirements; } VkMemoryRequirements2;
typedef struct { AB_CHAINED; uint32_t prefersDedicatedAllocation, requiresDedicatedAllocation; } VkMemoryDedicatedRequirements;
typedef struct { AB_CHAINED; uint64_t allocationSize; uint32_t memoryTypeIndex; } VkMemoryAllocateInfo;
typedef struct { AB_CHAINED; uint64_t image; VkBuffer buffer; } VkMemoryDedicatedAllocateInfo;
typedef struct { AB_CHAINED; uint32_t handleTypes; } VkExportMemoryAllocateInfo;
typedef struct { AB_CHAINED; VkDeviceMemory memory; uint32_t handleType; } VkMemoryGetFdInfoKHR;
typedef struct { AB_CHAINED; uint32_t handleType; int fd; } VkImportMemoryFdInfoKHR;
typedef struct { AB_CHAINED; uint32_t handleType; void *pHostPointer; } VkImportMemoryHostPointerInfoEXT;
typedef struct { AB_CHAINED; uint32_t memoryTypeBits; } VkMemoryHostPointerPropertiesEXT;

// Commands.

typedef struct { AB_CHAINED; uint32_t flags, queueFamilyIndex; } VkCommandPoolCreateInfo;
typedef struct { AB_CHAINED; VkCommandPool commandPool; uint32_t level, commandBufferCount; } VkCommandBufferAllocateInfo;
typedef struct { AB_CHAINED; uint32_t flags; const void *pInheritanceInfo; } VkCommandBufferBeginInfo;
typedef struct { AB_CHAINED; uint32_t flags; } VkFenceCreateInfo;
typedef struct { AB_CHAINED; uint32_t flags, queryType, queryCount, pipelineStatistics; } VkQueryPoolCreateInfo;
typedef struct { uint64_t srcOffset, dstOffset, size; } VkBufferCopy;
typedef struct { AB_CHAINED; uint32_t srcAccessMask, dstAccessMask; } VkMemoryBarrier;
typedef struct {
	AB_CHAINED;
	uint32_t srcAccessMask, dstAccessMask, srcQueueFamilyIndex, dstQueueFamilyIndex;
	VkBuffer buffer;
	uint64_t offset, size;
} VkBufferMemoryBarrier;
typedef struct {
	AB_CHAINED;
	uint64_t unused0[3];
	uint32_t commandBufferCount;
	const VkCommandBuffer *pCommandBuffers;
	uint64_t unused1[2];
} VkSubmitInfo;

// Pipelines.

typedef struct { uint32_t binding, descriptorType, descriptorCount, stageFlags; const void *pImmutableSamplers; } VkDescriptorSetLayoutBinding;
typedef struct { AB_CHAINED; uint32_t flags, bindingCount; const VkDescriptorSetLayoutBinding *pBindings; } VkDescriptorSetLayoutCreateInfo;
typedef struct { uint32_t stageFlags, offset, size; } VkPushConstantRange;
typedef struct {
	AB_CHAINED;
	uint32_t flags, setLayoutCount;
	const VkDescriptorSetLayout *pSetLayouts;
	uint32_t pushConstantRangeCount;
	const VkPushConstantRange *pPushConstantRanges;
} VkPipelineLayoutCreateInfo;
typedef struct { uint32_t type, descriptorCount; } VkDescriptorPoolSize;
typedef struct { AB_CHAINED; uint32_t flags, maxSets, poolSizeCount; const VkDescriptorPoolSize *pPoolSizes; } VkDescriptorPoolCreateInfo;
typedef struct {
	AB_CHAINED;
	VkDescriptorPool descriptorPool;
	uint32_t descriptorSetCount;
	const VkDescriptorSetLayout *pSetLayouts;
} VkDescriptorSetAllocateInfo;
typedef struct { VkBuffer buffer; uint64_t offset, range; } VkDescriptorBufferInfo;
typedef struct {
	AB_CHAINED;
	VkDescriptorSet dstSet;
	uint32_t dstBinding, dstArrayElement, descriptorCount, descriptorType;
	const void *pImageInfo;
	const VkDescriptorBufferInfo *pBufferInfo;
	const void *pTexelBufferView;
} VkWriteDescriptorSet;
typedef struct { AB_CHAINED; uint32_t flags; size_t codeSize; const uint32_t *pCode; } VkShaderModuleCreateInfo;
typedef struct { AB_CHAINED; uint32_t flags; size_t initialDataSize; const void *pInitialData; } VkPipelineCacheCreateInfo;
typedef struct { uint32_t constantID, offset; size_t size; } VkSpecializationMapEntry;
typedef struct { uint32_t mapEntryCount; const VkSpecializationMapEntry *pMapEntries; size_t dataSize; const void *pData; } VkSpecializationInfo;
typedef struct {
	AB_CHAINED;
	uint32_t flags, stage;
	VkShaderModule module;
	const char *pName;
	const VkSpecializationInfo *pSpecializationInfo;
} VkPipelineShaderStageCreateInfo;
typedef struct {
	AB_CHAINED;
	uint32_t flags;
	VkPipelineShaderStageCreateInfo stage;
	VkPipelineLayout layout;
	uint64_t unused[2];
} VkComputePipelineCreateInfo;
typedef struct { AB_CHAINED; VkPipeline pipeline; } VkPipelineInfoKHR;
typedef struct { AB_CHAINED; VkPipeline pipeline; uint32_t executableIndex; } VkPipelineExecutableInfoKHR;
typedef struct { AB_CHAINED; char name[256], description[256]; uint32_t format; uint64_t value; } VkPipelineExecutableStatisticKHR;

#endif
