// Compiles only if calls.h has the order of Khronos' dispatch table.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>

#include "../files.h"

#define SAME_PLACE(name) _Static_assert(offsetof(cl_icd_dispatch, name) == AB_##name * sizeof(void *), #name);
AB_CL_CALLS(SAME_PLACE)
