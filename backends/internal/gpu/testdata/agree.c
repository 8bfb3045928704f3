// Compiles only if the backend's declarations agree with the vendor's headers: CUDA's with -DCUDA, else HIP's.
#ifdef CUDA
#include <cuda.h>
#include <nvml.h>
#include <nvrtc.h>
#define THEIRS(cuda, hip) cuda
#else
#define __HIP_PLATFORM_AMD__
#include <amd_comgr.h>
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>
#define THEIRS(cuda, hip) hip
#endif

// Our types become the vendor's, so that prototypes compare exactly. Only mere room, of over a page, may be larger.
#define AB_TYPE(name, ours, cuda, hip)  \
	typedef THEIRS(cuda, hip) name;     \
	_Static_assert(sizeof(ours) == sizeof(name) || (sizeof(ours) > 4096 && sizeof(ours) > sizeof(name)), #name " has another size");

#include "internal/gpu/api.h"

#define HAS_TYPE(symbol, ...) _Static_assert(__builtin_types_compatible_p(__typeof__(symbol), __VA_ARGS__), #symbol " has another prototype");
#define QUOTED(symbol) #symbol
// A header renames a call whose ABI has changed, and dlsym does not.
#define IS_NOT_RENAMED(written, symbol) _Static_assert(sizeof written == sizeof QUOTED(symbol), written " is an old name");
#define EQUALS(written, theirs, ours) _Static_assert((uintptr_t)(theirs) == (ours), written " has another value");
#define LIES_AT(ours, our_field, theirs, their_field)                                     \
	_Static_assert(offsetof(ours, our_field) == offsetof(theirs, their_field) &&          \
	               sizeof((ours *)0)->our_field == sizeof((theirs *)0)->their_field, #their_field " lies elsewhere");

#define OWN_PROTOTYPE(symbol, parameters, arguments) HAS_TYPE(symbol, ab_result parameters)
#define OWN_CALL(symbol, parameters, arguments) HAS_TYPE(symbol, ab_result parameters) IS_NOT_RENAMED(#symbol, symbol)
#define OWN_CONSTANT(name, value) EQUALS(#name, name, value)
#ifdef CUDA
#define SHARED_CALL(name, cuda, hip, parameters, arguments) HAS_TYPE(cuda, ab_result parameters) IS_NOT_RENAMED(#cuda, cuda)
#else
#define SHARED_CALL(name, cuda, hip, parameters, arguments) HAS_TYPE(hip, ab_result parameters) IS_NOT_RENAMED(#hip, hip)
#endif
#define SHARED_PROTOTYPE(name, cuda, hip, parameters, arguments) HAS_TYPE(THEIRS(cuda, hip), ab_result parameters)
#define SHARED_CONSTANT(name, value, cuda, hip) EQUALS(#name, THEIRS(cuda, hip), value)
#define COMPILER_ERROR_NAME(cuda, hip) HAS_TYPE(&THEIRS(cuda, hip), ab_error_name)

AB_GPU_CALLS(SHARED_CALL)
AB_GPU_VIRTUAL_CALLS(SHARED_CALL)
AB_GPU_TIMER_CALLS(SHARED_PROTOTYPE)
AB_GPU_GRAPH_CALLS(SHARED_CALL)
AB_GPU_POOL_CALLS(SHARED_CALL)
AB_GPU_OCCUPANCY_CALL(SHARED_CALL)
AB_GPU_CONSTANTS(SHARED_CONSTANT)
AB_COMPILER_CALLS(SHARED_CALL)
AB_COMPILER_ERROR_NAME(COMPILER_ERROR_NAME)

#if defined(CUDA) || HIP_VERSION_MAJOR >= 6
LIES_AT(ab_physical_layout, type, ab_physical_kind, type)
LIES_AT(ab_physical_layout, handle_types, ab_physical_kind, THEIRS(requestedHandleTypes, requestedHandleType))
LIES_AT(ab_physical_layout, location, ab_physical_kind, location)
#endif
LIES_AT(ab_access_layout, location.type, ab_access, location.type)
LIES_AT(ab_access_layout, location.id, ab_access, location.id)
LIES_AT(ab_access_layout, flags, ab_access, flags)

#ifdef CUDA
#include "cuda/api.h"
AB_GPU_SHARED_POOL_CALLS(SHARED_CALL)
LIES_AT(ab_pool_layout, type, ab_pool_kind, allocType)
LIES_AT(ab_pool_layout, handle_types, ab_pool_kind, handleTypes)
LIES_AT(ab_pool_layout, location, ab_pool_kind, location)
AB_CUDA_CALLS(OWN_CALL)
AB_NVML_CALLS(OWN_CALL)
AB_NVML_REASON_CALLS(OWN_CALL)
AB_NVML_CORE_CALL(OWN_CALL)
AB_NVML_NODE_CALLS(OWN_CALL)
AB_CUDA_CONSTANTS(OWN_CONSTANT)
AB_CUDA_LIMITS(OWN_CONSTANT)
LIES_AT(ab_event_layout, xid, ab_event_data, eventData)
LIES_AT(ab_pci_layout, domain, ab_pci, domain)
LIES_AT(ab_pci_layout, slot, ab_pci, device)
LIES_AT(ab_pci_layout, model_and_vendor, ab_pci, pciDeviceId)
LIES_AT(ab_memory_layout, free, ab_board_memory, free)
#else
#include "hip/api.h"
#define ERROR_NAME(symbol) HAS_TYPE(&symbol, ab_error_name)
AB_HIP_CALLS(OWN_CALL)
AB_HIP_PROPERTIES_CALL(OWN_PROTOTYPE)
AB_HIP_ERROR_NAME(ERROR_NAME)
AB_COMGR_CALLS(OWN_CALL)
AB_HIP_CONSTANTS(OWN_CONSTANT)
AB_HIP_LIMITS(OWN_CONSTANT)
#if HIP_VERSION_MAJOR >= 6
AB_HIP_6_CONSTANTS(OWN_CONSTANT)
#endif
EQUALS("hipIpcMemLazyEnablePeerAccess", hipIpcMemLazyEnablePeerAccess, AB_HIP_OPEN_FLAG(HIP_VERSION_MAJOR))
LIES_AT(ab_pointer_layout, on_device, ab_pointer_facts, devicePointer)
#endif
