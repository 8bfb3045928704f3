// The driver, its two devices and Sysman. The first device says that it is a CPU; the second
// plays a PCI card, for tests of what is reported about one.
#include "double.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

int live_objects, live_buffers;

static bool started;
static struct _ze_driver_handle_t { void *for_the_loader; } driver;
static struct _ze_device_handle_t { void *for_the_loader; uint32_t bus; } devices[2] = {{.bus = 0}, {.bus = 0x3a}};
static struct _ze_device_handle_t managed[2] = {{.bus = 0x3a}, {.bus = 0}};
static bool sysman_by_environment;

// Answers a call that lists n things, and is true if the caller wants them.
static bool wants(uint32_t *count, const void *list, uint32_t n) {
	bool fill = *count != 0 && list;
	*count = fill && *count < n ? *count : n;
	return fill;
}

static ze_result_t init(ze_init_flags_t flags) {
	if (getenv("DOUBLE_INIT_RESULT"))
		return strtoul(getenv("DOUBLE_INIT_RESULT"), NULL, 0);
	if (!started)
		sysman_by_environment = getenv("ZES_ENABLE_SYSMAN");
	started = true;
	return OK;
}

static ze_result_t get_drivers(uint32_t *count, ze_driver_handle_t *list) {
	if (wants(count, list, 1))
		list[0] = &driver;
	return OK;
}

static ze_result_t get_api(ze_driver_handle_t h, ze_api_version_t *version) { return *version = ZE_API_VERSION_1_3, OK; }

static ze_result_t get_driver_properties(ze_driver_handle_t h, ze_driver_properties_t *p) {
	REQUIRE(p->stype == ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES);
	return p->driverVersion = 1 << 24 | 3 << 16 | 12345, OK;
}

static ze_result_t get_ipc(ze_driver_handle_t h, ze_driver_ipc_properties_t *p) {
	REQUIRE_TYPE(p, ZE_STRUCTURE_TYPE_DRIVER_IPC_PROPERTIES);
	return p->flags = ZE_IPC_PROPERTY_FLAG_MEMORY, OK;
}

static ze_result_t get_extensions(ze_driver_handle_t h, uint32_t *count, ze_driver_extension_properties_t *p) { return *count = 0, OK; }

static ze_result_t get_version_text(ze_driver_handle_t h, char *text, size_t *size) {
	static const char version[] = "1.6.12345+7";
	if (*size == 0)
		*size = strlen(version);
	else
		memcpy(text, version, *size);
	return OK;
}

static bool newer_loader;

static ze_result_t get_function(ze_driver_handle_t h, const char *name, void **function) {
	*function = !strcmp(name, "zexDriverImportExternalPointer")                  ? (void *)import_pointer
	            : !strcmp(name, "zexDriverReleaseImportedPointer")               ? (void *)release_pointer
	            : !strcmp(name, "zeIntelGetDriverVersionString") && newer_loader ? (void *)get_version_text
	                                                                             : NULL;
	return *function ? OK : ZE_RESULT_ERROR_INVALID_ARGUMENT;
}

static ze_result_t list_devices(struct _ze_device_handle_t *all, uint32_t *count, ze_device_handle_t *list) {
	if (wants(count, list, 2))
		for (uint32_t i = 0; i < *count; i++)
			list[i] = &all[i];
	return OK;
}

static ze_result_t get_devices(ze_driver_handle_t h, uint32_t *count, ze_device_handle_t *list) {
	REQUIRE(started);
	return list_devices(devices, count, list);
}

static ze_result_t get_properties(ze_device_handle_t device, ze_device_properties_t *p) {
	REQUIRE(p->stype == ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES || p->stype == ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2);
	p->type = device->bus ? ZE_DEVICE_TYPE_GPU : ZE_DEVICE_TYPE_CPU;
	p->vendorId = 0xffff;
	p->deviceId = 0x3a;
	p->timerResolution = p->stype == ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES ? 1000000000 / TICKS_A_SECOND : TICKS_A_SECOND;
	p->kernelTimestampValidBits = TICK_BITS;
	p->coreClockRate = 1600;
	p->maxMemAllocSize = MAX_ALLOCATION;
	strcpy(p->name, device->bus ? "test double of a card" : "test double");
	return OK;
}

static ze_result_t get_module_properties(ze_device_handle_t device, ze_device_module_properties_t *p) {
	REQUIRE_TYPE(p, ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES);
	p->spirvVersionSupported = ZE_MAKE_VERSION(1, 2);
	p->flags = ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS | (device->bus ? 0 : ZE_DEVICE_MODULE_FLAG_FP64);
	return OK;
}

// The first group only copies, to catch a caller that assumes otherwise.
static ze_result_t get_groups(ze_device_handle_t device, uint32_t *count, ze_command_queue_group_properties_t *p) {
	if (wants(count, p, 2))
		for (uint32_t i = 0; i < *count; i++) {
			REQUIRE_TYPE(&p[i], ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES);
			p[i].flags = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY | (i == COMPUTE_GROUP ? ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE : 0);
			p[i].numQueues = 1;
		}
	return OK;
}

static ze_result_t get_memories(ze_device_handle_t device, uint32_t *count, ze_device_memory_properties_t *p) {
	if (wants(count, p, 1)) {
		REQUIRE_TYPE(p, ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES);
		p->totalSize = 16 * MAX_ALLOCATION;
		p->maxClockRate = 3200;
	}
	return OK;
}

static ze_result_t get_access(ze_device_handle_t device, ze_device_memory_access_properties_t *p) {
	REQUIRE_TYPE(p, ZE_STRUCTURE_TYPE_DEVICE_MEMORY_ACCESS_PROPERTIES);
	p->deviceAllocCapabilities = p->sharedSingleDeviceAllocCapabilities = ZE_MEMORY_ACCESS_CAP_FLAG_RW | ZE_MEMORY_ACCESS_CAP_FLAG_ATOMIC;
	p->hostAllocCapabilities = p->deviceAllocCapabilities | ZE_MEMORY_ACCESS_CAP_FLAG_CONCURRENT;
	if (!device->bus)
		p->hostAllocCapabilities |= ZE_MEMORY_ACCESS_CAP_FLAG_CONCURRENT_ATOMIC;
	return OK;
}

static ze_result_t get_pci(ze_device_handle_t device, ze_pci_ext_properties_t *p) {
	REQUIRE_TYPE(p, ZE_STRUCTURE_TYPE_PCI_EXT_PROPERTIES);
	p->address = (ze_pci_address_ext_t){.domain = 0xabc, .bus = device->bus};
	return device->bus ? OK : ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
}

static ze_result_t get_tiles(ze_device_handle_t device, uint32_t *count, ze_device_handle_t *list) { return *count = 0, OK; }
static ze_result_t can_access(ze_device_handle_t device, ze_device_handle_t peer, ze_bool_t *can) { return *can = true, OK; }

// A shared lock on the log stands for holding the device, and lasts as long as the process.
static void pay_for_start(void) {
	static int log = -1;
	if (!getenv("DOUBLE_START_LOG"))
		return;
	if (log < 0) {
		REQUIRE((log = open(getenv("DOUBLE_START_LOG"), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644)) >= 0);
		if (flock(log, LOCK_EX | LOCK_NB) == 0)
			dprintf(log, "wake\n"), usleep(700000);
		flock(log, LOCK_SH);
	}
	dprintf(log, "context\n"), usleep(300000);
}

static int contexts;

static ze_result_t create_context(ze_driver_handle_t h, const ze_context_desc_t *desc, ze_context_handle_t *context) {
	REQUIRE_TYPE(desc, ZE_STRUCTURE_TYPE_CONTEXT_DESC);
	pay_for_start();
	return contexts++, *context = calloc(1, sizeof(void *)), OK;
}

static ze_result_t destroy_context(ze_context_handle_t context) {
	if (--contexts == 0 && getenv("DOUBLE_FREES_BUFFERS"))
		REQUIRE(live_objects == live_buffers);
	else if (contexts == 0)
		REQUIRE(live_objects == 0);
	return free(context), OK;
}

// Started by zesInit, Sysman has handles of its own, in another order.

static ze_result_t init_sysman(uint32_t flags) { return OK; }
static ze_result_t get_managed(zes_driver_handle_t h, uint32_t *count, zes_device_handle_t *list) { return list_devices(managed, count, list); }

static ze_result_t get_managed_pci(zes_device_handle_t device, zes_pci_properties_t *p) {
	REQUIRE_TYPE(p, ZES_STRUCTURE_TYPE_PCI_PROPERTIES);
	return p->address = (zes_pci_address_t){.domain = 0xabc, .bus = device->bus}, OK;
}

// Only the card has a memory module and a clock.
static ze_result_t get_parts(zes_device_handle_t device, uint32_t *count, void **list) {
	REQUIRE(sysman_by_environment || device == &managed[0] || device == &managed[1]);
	if (wants(count, list, device->bus != 0) && *count)
		list[0] = device;
	return OK;
}

static ze_result_t get_memory_state(zes_mem_handle_t h, zes_mem_state_t *state) {
	REQUIRE_TYPE(state, ZES_STRUCTURE_TYPE_MEM_STATE);
	return state->free = 48 << 20, OK;
}

static ze_result_t get_clock_state(zes_freq_handle_t h, zes_freq_state_t *state) {
	REQUIRE_TYPE(state, ZES_STRUCTURE_TYPE_FREQ_STATE);
	return state->throttleReasons = ZES_FREQ_THROTTLE_REASON_FLAG_THERMAL_LIMIT, OK;
}

ze_result_t zeGetGlobalProcAddrTable(ze_api_version_t version, ze_global_dditable_t *t) {
	newer_loader = is_newer(version);
	return t->pfnInit = init, OK;
}

ze_result_t zeGetDriverProcAddrTable(ze_api_version_t version, ze_driver_dditable_t *t) {
	t->pfnGet = get_drivers;
	t->pfnGetApiVersion = get_api;
	t->pfnGetProperties = get_driver_properties;
	t->pfnGetIpcProperties = get_ipc;
	t->pfnGetExtensionProperties = get_extensions;
	t->pfnGetExtensionFunctionAddress = get_function;
	return OK;
}

ze_result_t zeGetDeviceProcAddrTable(ze_api_version_t version, ze_device_dditable_t *t) {
	t->pfnGet = get_devices;
	t->pfnGetProperties = get_properties;
	t->pfnGetSubDevices = get_tiles;
	t->pfnCanAccessPeer = can_access;
	t->pfnGetModuleProperties = get_module_properties;
	t->pfnGetCommandQueueGroupProperties = get_groups;
	t->pfnGetMemoryProperties = get_memories;
	t->pfnGetMemoryAccessProperties = get_access;
	t->pfnPciGetPropertiesExt = get_pci;
	return OK;
}

ze_result_t zeGetContextProcAddrTable(ze_api_version_t version, ze_context_dditable_t *t) {
	return t->pfnCreate = create_context, t->pfnDestroy = destroy_context, OK;
}

ze_result_t zesGetGlobalProcAddrTable(ze_api_version_t version, void **t) { return *t = init_sysman, OK; }

ze_result_t zesGetDriverProcAddrTable(ze_api_version_t version, zes_driver_dditable_t *t) {
	if (is_newer(version))
		ENTRY_AFTER(t) = get_drivers;
	return OK;
}

ze_result_t zesGetDeviceProcAddrTable(ze_api_version_t version, zes_device_dditable_t *t) {
	t->pfnPciGetProperties = get_managed_pci;
	t->pfnEnumMemoryModules = (zes_pfnDeviceEnumMemoryModules_t)get_parts;
	t->pfnEnumFrequencyDomains = (zes_pfnDeviceEnumFrequencyDomains_t)get_parts;
	if (is_newer(version))
		ENTRY_AFTER(t) = get_managed;
	return OK;
}

ze_result_t zesGetMemoryProcAddrTable(ze_api_version_t version, zes_memory_dditable_t *t) { return t->pfnGetState = get_memory_state, OK; }
ze_result_t zesGetFrequencyProcAddrTable(ze_api_version_t version, zes_frequency_dditable_t *t) { return t->pfnGetState = get_clock_state, OK; }
