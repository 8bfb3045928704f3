//go:build linux && cgo

// The drivers under the loader, and what they tell of each device.
#include "state.h"

abze_loader abze;

const char *const abze_required = AB_REQUIRED_CALLS(AB_SYMBOL), *const abze_optional = AB_OPTIONAL_CALLS(AB_SYMBOL) AB_NEWER_CALLS(AB_SYMBOL);

// zeInitDrivers replaces zeInit and zeDriverGet since 1.10, but old loaders lack it, and the two ways must not be mixed.
ab_status abze_start(void) { return abze.zeInit(ZE_INIT_FLAG_GPU_ONLY); }

static void *extension(ze_driver_handle_t driver, const char *name) {
	void *function = NULL;
	return abze.zeDriverGetExtensionFunctionAddress(driver, name, &function) == 0 ? function : NULL;
}

static ab_status read_driver(abze_adapter *a) {
	ze_driver_properties_t properties = {.stype = ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES};
	TRY(abze.zeDriverGetProperties(a->driver, &properties));
	a->packed_version = properties.driverVersion;
	TRY(abze.zeDriverGetApiVersion(a->driver, &a->api));
	ze_driver_ipc_properties_t ipc = {.stype = ZE_STRUCTURE_TYPE_DRIVER_IPC_PROPERTIES};
	a->has_ipc = abze.zeDriverGetIpcProperties(a->driver, &ipc) == 0 && (ipc.flags & ZE_IPC_PROPERTY_FLAG_MEMORY);
#define LOOK_UP(result, name, parameters) a->name = extension(a->driver, #name);
	AB_EXTENSION_CALLS(LOOK_UP)
	size_t size = 0;
	if (a->zeIntelGetDriverVersionString && a->zeIntelGetDriverVersionString(a->driver, NULL, &size) == 0 && size < sizeof a->version)
		a->zeIntelGetDriverVersionString(a->driver, a->version, &size);
	return 0;
}

static ab_status find_groups(abze_adapter *a) {
	ze_command_queue_group_properties_t groups[16];
	uint32_t count = LENGTH(groups);
	for (uint32_t i = 0; i < count; i++)
		groups[i] = (ze_command_queue_group_properties_t){.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES};
	TRY(abze.zeDeviceGetCommandQueueGroupProperties(a->handle, &count, groups));
	while (a->compute_group < count && !(groups[a->compute_group].flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE))
		a->compute_group++;
	a->computes = a->compute_group < count;
	a->copy_group = a->compute_group;
	for (uint32_t i = count; i-- > 0;)
		if ((groups[i].flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY) && !(groups[i].flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE))
			a->copy_group = i;
	return 0;
}

// The first version of the structure cuts a tick down to whole nanoseconds. The second gives ticks a second, if the driver knows it.
static double read_tick(const abze_adapter *a) {
	enum { VERSION_1_2 = 1 << 16 | 2 };
	ze_device_properties_t newer = {.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2};
	uint64_t whole = a->properties.timerResolution;
	if (a->api >= VERSION_1_2 && abze.zeDeviceGetProperties(a->handle, &newer) == 0 && newer.timerResolution > whole)
		return 1e9 / newer.timerResolution;
	return whole;
}

static ab_status read_device(abze_adapter *a) {
	a->properties.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES;
	TRY(abze.zeDeviceGetProperties(a->handle, &a->properties));
	a->tick_nanoseconds = read_tick(a);
	a->modules.stype = ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES;
	TRY(abze.zeDeviceGetModuleProperties(a->handle, &a->modules));
	a->access.stype = ZE_STRUCTURE_TYPE_DEVICE_MEMORY_ACCESS_PROPERTIES;
	TRY(abze.zeDeviceGetMemoryAccessProperties(a->handle, &a->access));
	// Allocations name the first of a device's memories.
	ze_device_memory_properties_t memory = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES};
	TRY(abze.zeDeviceGetMemoryProperties(a->handle, &(uint32_t){1}, &memory));
	a->total_memory = memory.totalSize;
	a->memory_clock = memory.maxClockRate;
	ze_pci_ext_properties_t pci = {.stype = ZE_STRUCTURE_TYPE_PCI_EXT_PROPERTIES};
	a->has_pci = abze.zeDevicePciGetPropertiesExt && abze.zeDevicePciGetPropertiesExt(a->handle, &pci) == 0;
	a->pci = pci.address;
	// One handle covers only the first tile's part of a buffer that is split over several.
	TRY(abze.zeDeviceGetSubDevices(a->handle, &a->tiles, NULL));
	a->has_ipc = a->has_ipc && a->tiles <= 1;
	return find_groups(a);
}

static void find_neighbors(abze_adapter *adapters, uint32_t count) {
	for (uint32_t i = 0; i < count; i++)
		for (uint32_t step = 1; step < count && !adapters[i].neighbor; step++) {
			const abze_adapter *other = &adapters[(i + step) % count];
			if (other->driver == adapters[i].driver && other->properties.deviceId == adapters[i].properties.deviceId)
				adapters[i].neighbor = other->handle;
		}
}

ab_status abze_enumerate(abze_adapter *adapters, uint32_t *count) {
	// The loader trusts a count that it is given, so each is asked for first.
	uint32_t room = *count, driver_count = 0;
	*count = 0;
	TRY(abze.zeDriverGet(&driver_count, NULL));
	ze_driver_handle_t drivers[driver_count + 1];
	TRY(abze.zeDriverGet(&driver_count, drivers));
	for (uint32_t i = 0; i < driver_count; i++) {
		abze_adapter common = {.driver = drivers[i]};
		TRY(read_driver(&common));
		uint32_t device_count = 0;
		TRY(abze.zeDeviceGet(drivers[i], &device_count, NULL));
		ze_device_handle_t devices[device_count + 1];
		TRY(abze.zeDeviceGet(drivers[i], &device_count, devices));
		for (uint32_t j = 0; j < device_count && *count < room; j++) {
			abze_adapter *a = &adapters[*count];
			*a = common;
			a->handle = devices[j];
			TRY(read_device(a));
			*count += a->computes;
		}
	}
	find_neighbors(adapters, *count);
	return 0;
}
