// The part of the CUDA and HIP test doubles that both share. A double keeps the documented rules
// and is as unhelpful as they allow: device addresses fault on the host, allocations are aligned
// to 256 and no more, and copies and launches are put off until the caller waits or polls.
// It declares everything itself, so that it cannot inherit a mistake from the backend's headers.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>

#include "run_c.h"

typedef unsigned result;
enum {
	OK = 0, INVALID_VALUE = 1, OUT_OF_MEMORY = 2, NOT_INITIALIZED = 3, DEVICE_UNAVAILABLE = 46, INVALID_DEVICE = 101,
	INVALID_IMAGE = 200, INVALID_CONTEXT = 201, NO_BINARY = 209, INVALID_PTX = 218, UNSUPPORTED_PTX = 222,
	INVALID_HANDLE = 400, NOT_FOUND = 500, NOT_READY = 600, ILLEGAL_ADDRESS = 700, ALREADY_REGISTERED = 712,
	NOT_REGISTERED = 713, NOT_SUPPORTED = 801, ALREADY_REACHED = 704, CAPTURE_UNSUPPORTED = 900,
};

enum { LEAD = 256 };
#define TOTAL_MEMORY ((size_t)GIBIBYTES << 30)
#define PAGE ((size_t)sysconf(_SC_PAGESIZE))
#define REQUIRE(condition, error) do { if (!(condition)) return error; } while (0)

static size_t round_up(size_t n, size_t unit) { return (n + unit - 1) / unit * unit; }
static int power_of_two(size_t n) { return (n & (n - 1)) == 0; }

static int device_now(void);

static result copy_text(char *out, int size, const char *format, int device) {
	REQUIRE(device >= 0 && device < DEVICES, INVALID_DEVICE);
	REQUIRE(snprintf(out, size, format, device) < size, INVALID_VALUE);
	return OK;
}

// Whether a variable names the two devices, in either order, as in "2,5".
static int is_pair(const char *variable, int a, int b) {
	int first, second;
	const char *text = getenv(variable);
	return text && sscanf(text, "%d,%d", &first, &second) == 2 && ((a == first && b == second) || (a == second && b == first));
}

#include "start.h"
#include "memory.h"
#include "queue.h"
#include "modules.h"
#include "virtual.h"
