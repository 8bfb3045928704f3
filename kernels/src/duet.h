// The words through which the host and a running kernel keep in step. Each has
// 128 bytes to itself, since processors fetch cache lines in pairs.
#define DUET_STARTED 0u // the kernel sets it first
#define DUET_ENDED 32u  // the kernel sets it last, whatever ended its loop
#define DUET_ABORT 64u  // the host sets it to end the kernel
#define DUET_DATA 128u  // the first word that is the program's own
#define DUET_LINE 32u
