// The list of compiled programs. Each adds itself, so a new one changes no existing file.
#include "launch_c.h"

typedef struct ab_host_program {
	const char *name;
	ab_entry entry;
	struct ab_host_program *next;
} ab_host_program;

extern ab_host_program *ab_host_programs;
