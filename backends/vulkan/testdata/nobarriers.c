// When preloaded, this drops every barrier before it reaches the loader and its layers.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <string.h>

static void nothing(void) {}

void *dlsym(void *library, const char *name) {
	void *(*real)(void *, const char *) = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34");
	return strcmp(name, "vkCmdPipelineBarrier") == 0 ? nothing : real(library, name);
}
