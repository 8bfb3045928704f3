// What the Kernel workloads share. Each group reads one tile of the input, which starts the buffer, and
// writes one tile of the output, which starts at byte a0. bench/internal/workload has the answers.
// A kernel that is meant to be bound by computing makes a2 passes over its tile, and its answer shows how many.

// Where this group's tiles start, given the number of elements in one, and the bytes in an element of the output.
#define INPUT(count) (AB_GROUP_ID * (count))
#define OUTPUT(count, bytes) (a0 / (bytes) + AB_GROUP_ID * (count))

#define LID AB_LOCAL_ID
#define ITEMS U32(AB_GROUP_SIZE)
#define FOR(i, count) for (u32 i = 0u; i < (count); i++)
// Shares a range out among the group's work-items.
#define FOR_SHARE(i, count) for (u32 i = LID; i < (count); i += ITEMS)
