// Ends a generated file, and adds its program to the list when the process starts.
#include "programs.h"

#define AB_QUOTED(text) #text
#define AB_NAME_OF(entry) AB_QUOTED(entry)

__attribute__((constructor)) static void ab_register(void) {
	static ab_host_program self = {.name = AB_NAME_OF(AB_ENTRY), .entry = AB_ENTRY};
	self.next = ab_host_programs;
	ab_host_programs = &self;
}
