// A test double of hiprtc. Its code object is a line of text that tells hip.c which program to run, and with which constants.
// Each build adds a line to the file that DOUBLE_COMPILE_LOG names.
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { OK, INVALID_INPUT = 3, INVALID_PROGRAM, INVALID_OPTION, COMPILATION };

typedef struct { char *source, *code; const char *log; } program;

unsigned hiprtcVersion(int *major, int *minor) { return *major = 9, *minor = 0, OK; }
const char *hiprtcGetErrorString(unsigned r) { return r == COMPILATION ? "HIPRTC_ERROR_COMPILATION" : "HIPRTC_ERROR_INVALID_OPTION"; }

unsigned hiprtcCreateProgram(program **out, const char *source, const char *name, int n, const char **headers, const char **names) {
	if (n != 0 || !(*out = malloc(sizeof **out)))
		return INVALID_INPUT;
	**out = (program){.source = strdup(source), .log = ""};
	return OK;
}

unsigned hiprtcDestroyProgram(program **p) { return free((*p)->source), free((*p)->code), free(*p), OK; }

static const char *after(const char *text, const char *word) {
	const char *at = strstr(text, word);
	return at ? at + strlen(word) : NULL;
}
#define LINE(text) (int)strcspn(text, "\n"), text

unsigned hiprtcCompileProgram(program *p, int n, const char **options) {
	const char *architecture = n > 0 ? after(options[0], "--offload-arch=") : NULL;
	for (int i = 1; i < n; i++)
		if (strcmp(options[i], "-O3") && strcmp(options[i], "-O0") && strcmp(options[i], "-ffast-math") && strcmp(options[i], "-ffp-contract=off"))
			return INVALID_OPTION;
	if (getenv("DOUBLE_COMPILE_LOG")) {
		FILE *log = fopen(getenv("DOUBLE_COMPILE_LOG"), "a");
		fputs("compile\n", log), fclose(log);
	}
	const char *entry = after(p->source, "#define AB_ENTRY "), *size = after(p->source, "#define AB_GROUP_SIZE ");
	const char *constants = after(p->source, "#define AB_FIXED_BITS");
	if (!architecture || !entry || !size || !constants || !after(p->source, "#define AB_SCOPE __HIP_MEMORY_SCOPE_"))
		return p->log = "the architecture or a definition is missing", COMPILATION;
	return asprintf(&p->code, "%s %.*s %.*s %.*s", architecture, LINE(entry), LINE(size), LINE(constants)) < 0 ? COMPILATION : OK;
}

unsigned hiprtcGetProgramLogSize(program *p, size_t *out) { return *out = strlen(p->log), OK; }
unsigned hiprtcGetProgramLog(program *p, char *out) { return strcpy(out, p->log), OK; }
unsigned hiprtcGetCodeSize(program *p, size_t *out) { return p->code ? (*out = strlen(p->code), OK) : INVALID_PROGRAM; }
unsigned hiprtcGetCode(program *p, char *out) { return p->code ? (memcpy(out, p->code, strlen(p->code)), OK) : INVALID_PROGRAM; }
