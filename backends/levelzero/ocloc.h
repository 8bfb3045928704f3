// The two functions of Intel's offline compiler, as X(result, name, parameters).
#include <stdint.h>

#define AB_OCLOC_INPUTS uint32_t, const uint8_t **, const uint64_t *, const char **
#define AB_OCLOC_OUTPUTS uint32_t *, uint8_t ***, uint64_t **, char ***
#define AB_OCLOC_CALLS(X) \
	X(int, oclocInvoke, (unsigned, const char **, AB_OCLOC_INPUTS, AB_OCLOC_INPUTS, AB_OCLOC_OUTPUTS)) \
	X(int, oclocFreeOutput, (AB_OCLOC_OUTPUTS))
