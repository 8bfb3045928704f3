// The files of a recording. The program's processes write them, a replay reads them, and Go reads both.
#include <stddef.h>
#include <stdint.h>

#include "calls.h"

// This variable names the recording's folder.
#define AB_FOLDER_VARIABLE "ACCELBENCH_RECORDING"
// A process of this binary that has this first argument replays launches.
#define AB_REPLAY_ARGUMENT "--replay-opencl-launches"

#define AB_CALL_INDEX(name) AB_##name,
enum { AB_CL_CALLS(AB_CALL_INDEX) AB_CALLS };
enum { AB_ENTRIES = 8192, AB_NAME_SIZE = 256, AB_ARGUMENTS = 128, AB_CONSTANTS = 64, AB_RUNS = 3 };

// A blob is the digest of some bytes, which lie in a file of that name in hexadecimal. 0 stands for bytes that were not kept.
typedef uint64_t ab_blob;

// Why a launch was not recorded.
enum { AB_RECORDABLE, AB_NO_SOURCE, AB_OPAQUE_ARGUMENT, AB_UNSEEN_ARGUMENT, AB_INDIRECT, AB_TOO_MANY, AB_MAY_DEADLOCK, AB_NO_ROOM, AB_UNREADABLE };

// An entry adds up the builds or the launches that have one name. Kernels of different programs have different entries.
typedef struct {
	uint64_t key, is_build, count;
	// Each launch that was timed adds its weight, and that multiple of its time.
	uint64_t ns, weight;
	// first is the place of the first launch among all, and shapes has a bit for each range that was due to be recorded.
	uint64_t first, shapes, unrecorded;
	char name[AB_NAME_SIZE];
} ab_entry;

// The file "tally", which all processes map. Launches are recorded if it gives them room, and otherwise timed.
typedef struct {
	uint64_t room, used, launches, overflowed;
	struct {
		uint64_t count, ns;
	} calls[AB_CALLS];
	ab_entry entries[AB_ENTRIES];
} ab_tally;

typedef struct {
	ab_blob code, options;
	uint64_t is_il, constant_count;
	struct {
		uint64_t id, size, bits;
	} constants[AB_CONSTANTS];
} ab_program;

// A region is the part of one allocation that arguments reach.
typedef struct {
	uint64_t is_svm, flags, start, size;
	ab_blob before, after;
} ab_region;

enum { AB_UNSET, AB_VALUE, AB_LOCAL, AB_NULL, AB_BUFFER, AB_SUB_BUFFER, AB_SVM };

// An offset counts from the start of the allocation.
typedef struct {
	uint64_t kind, size, region, offset;
	ab_blob value;
} ab_argument;

// The file "launch-PLACE". A group of size 0 is the driver's choice.
typedef struct {
	uint64_t place, repeat, entry_key, ns;
	ab_blob name, folder, platform;
	// The device is that one, counted from 0, among the platform's devices of its type.
	uint64_t device_type, device_index;
	ab_program program;
	uint64_t rank, origin[3], all[3], group[3], argument_count, region_count;
	ab_argument arguments[AB_ARGUMENTS];
	ab_region regions[AB_ARGUMENTS];
} ab_launch;

enum { AB_OPENING, AB_BUILDING, AB_LAUNCHING, AB_DONE };

// The file "replayed-PLACE". A replay that is not done ended in that stage, and has a failure unless it crashed or hung.
typedef struct {
	uint64_t stage;
	ab_blob device, failure, log;
	ab_blob outputs[AB_RUNS][AB_ARGUMENTS];
	// An argument's name and type are as declared. Its meaning is the group size of the kernel ab_meaning_INDEX, if there is one.
	struct {
		ab_blob name, declared;
		uint64_t meaning;
	} arguments[AB_ARGUMENTS];
} ab_replayed;

// These give Go what the library exports.
const char *ab_intercept_names(void);
uintptr_t ab_intercept_wrapper(int call);
uintptr_t ab_intercept_layer_info(void);
uintptr_t ab_intercept_layer_init(void);
