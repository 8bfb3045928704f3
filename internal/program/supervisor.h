// What the supervisor and the Go code that starts it agree on.
#ifndef AB_SUPERVISOR_H
#define AB_SUPERVISOR_H

#include <stdint.h>

// A process that is started under this name becomes the supervisor of the program in its arguments.
#define AB_SUPERVISOR_NAME "accelbench-supervisor"

enum { AB_SUPERVISOR_SOCKET = 3, AB_ENV_PREFIX = '+' };

// The supervisor writes this to its socket as it ends.
typedef struct ab_program_report {
	int64_t wall_ns, cpu_ns, peak_bytes;
	int32_t status;      // as waitpid gave it
	int32_t start_error; // an errno value if the program could not be started
} ab_program_report;

#endif
