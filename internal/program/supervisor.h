// What the supervisor and the Go code that starts it agree on.
#ifndef AB_SUPERVISOR_H
#define AB_SUPERVISOR_H

#include <stdint.h>

// A process that is started under this name becomes the supervisor of the program in its arguments.
#define AB_SUPERVISOR_NAME "accelbench-supervisor"

enum { AB_SUPERVISOR_SOCKET = 3, AB_ENV_PREFIX = '+' };

// Work that a program leaves in the background is waited for so long. A server would never end.
enum { AB_LINGER_SECONDS = 5 };

// The supervisor writes this to its socket as it ends.
typedef struct ab_program_report {
	int64_t wall_ns, cpu_ns, peak_bytes;
	int32_t status;      // as waitpid gave it
	int32_t start_error; // an errno value if the program could not be started
	// These name a process that had to be killed: one of the program's session, and one that had left it.
	char unfinished[16], daemon[16];
} ab_program_report;

#endif
