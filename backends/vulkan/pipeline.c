//go:build linux && cgo

// A kernel is a compute pipeline with one storage buffer, and its arguments as push constants.
#include "state.h"

static ab_status create_layout(abvk_device *d, abvk_kernel *k) {
	VkDescriptorSetLayoutBinding binding = {
	    .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, .descriptorCount = 1, .stageFlags = VK_SHADER_STAGE_COMPUTE_BIT};
	VkDescriptorSetLayoutCreateInfo set = {
	    .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, .bindingCount = 1, .pBindings = &binding};
	TRY(abvk.vkCreateDescriptorSetLayout(d->handle, &set, NULL, &k->set_layout));
	VkPushConstantRange arguments = {.stageFlags = VK_SHADER_STAGE_COMPUTE_BIT, .size = ABVK_ARGUMENT_BYTES};
	VkPipelineLayoutCreateInfo layout = {
	    .sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
	    .setLayoutCount = 1,
	    .pSetLayouts = &k->set_layout,
	    .pushConstantRangeCount = 1,
	    .pPushConstantRanges = &arguments,
	};
	return abvk.vkCreatePipelineLayout(d->handle, &layout, NULL, &k->layout);
}

static ab_status create_set(abvk_device *d, abvk_kernel *k) {
	VkDescriptorPoolSize one = {.type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, .descriptorCount = 1};
	VkDescriptorPoolCreateInfo pool = {
	    .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, .maxSets = 1, .poolSizeCount = 1, .pPoolSizes = &one};
	TRY(abvk.vkCreateDescriptorPool(d->handle, &pool, NULL, &k->pool));
	VkDescriptorSetAllocateInfo set = {
	    .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
	    .descriptorPool = k->pool,
	    .descriptorSetCount = 1,
	    .pSetLayouts = &k->set_layout,
	};
	return abvk.vkAllocateDescriptorSets(d->handle, &set, &k->set);
}

ab_status abvk_build(abvk_device *d, abvk_kernel *k, const void *module, size_t size, const VkSpecializationMapEntry *constants,
                     const uint64_t *values, uint32_t count) {
	TRY(create_layout(d, k));
	TRY(create_set(d, k));
	// A cache of its own ends up holding this pipeline's code and no other.
	VkPipelineCacheCreateInfo cache = {.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO};
	TRY(abvk.vkCreatePipelineCache(d->handle, &cache, NULL, &k->cache));

	VkSpecializationInfo specialization = {
	    .mapEntryCount = count, .pMapEntries = constants, .dataSize = count * sizeof *values, .pData = values};
	VkComputePipelineCreateInfo pipeline = {
	    .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
	    .stage.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
	    .stage.stage = VK_SHADER_STAGE_COMPUTE_BIT,
	    .stage.pName = "main",
	    .stage.pSpecializationInfo = count ? &specialization : NULL,
	    .layout = k->layout,
	};
	VkShaderModuleCreateInfo code = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = size, .pCode = module};
	TRY(abvk.vkCreateShaderModule(d->handle, &code, NULL, &pipeline.stage.module));
	ab_status status = abvk.vkCreateComputePipelines(d->handle, k->cache, 1, &pipeline, NULL, &k->pipeline);
	abvk.vkDestroyShaderModule(d->handle, pipeline.stage.module, NULL);
	return status;
}

ab_status abvk_launch(abvk_device *d, abvk_kernel *k, const ab_buffer *buffer, uint32_t groups, const uint32_t *arguments) {
	const VkPhysicalDeviceLimits *limits = &d->adapter.properties.limits;
	if (groups > limits->maxComputeWorkGroupCount[0] || buffer->size > limits->maxStorageBufferRange)
		return ABVK_LAUNCH_TOO_LARGE;
	// This waits for the launch before, which may still be using the set.
	TRY(abvk_begin(d, &k->job, buffer));
	VkDescriptorBufferInfo whole = {.buffer = buffer->own[ABVK_OWN_BUFFER], .range = VK_WHOLE_SIZE};
	VkWriteDescriptorSet write = {
	    .sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
	    .dstSet = k->set,
	    .descriptorCount = 1,
	    .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
	    .pBufferInfo = &whole,
	};
	abvk.vkUpdateDescriptorSets(d->handle, 1, &write, 0, NULL);
	VkCommandBuffer commands = k->job.commands;
	abvk.vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, k->pipeline);
	abvk.vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, k->layout, 0, 1, &k->set, 0, NULL);
	abvk.vkCmdPushConstants(commands, k->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, ABVK_ARGUMENT_BYTES, arguments);
	abvk.vkCmdDispatch(commands, groups, 1, 1);
	return abvk_submit(d, &k->job, buffer);
}

ab_status abvk_cache_data(abvk_device *d, abvk_kernel *k, size_t *size, void *data) {
	return abvk.vkGetPipelineCacheData(d->handle, k->cache, size, data);
}

void abvk_destroy_kernel(abvk_device *d, abvk_kernel *k) {
	abvk_destroy_job(d, &k->job);
	abvk.vkDestroyPipeline(d->handle, k->pipeline, NULL);
	abvk.vkDestroyPipelineCache(d->handle, k->cache, NULL);
	abvk.vkDestroyDescriptorPool(d->handle, k->pool, NULL);
	abvk.vkDestroyPipelineLayout(d->handle, k->layout, NULL);
	abvk.vkDestroyDescriptorSetLayout(d->handle, k->set_layout, NULL);
}
