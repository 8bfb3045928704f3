// The most multiply-adds, or the most bytes read, that a device can do.
#include "tile.h"

#if defined(REAL_BITS)
#include "real.h"

// Eight independent chains hide the latency of a multiply-add. The compiler cannot know that the factor
// is 1, which keeps every value a small integer, so that the answer is exact and counts the steps.
#define CHAINS(f) f(0) f(1) f(2) f(3) f(4) f(5) f(6) f(7)
#define DECLARE(k) REAL x##k = REAL_OF(k) + term;
#define STEP(k) x##k = x##k * factor + term;
#define STEPS4 CHAINS(STEP) CHAINS(STEP) CHAINS(STEP) CHAINS(STEP)
#define ADD(k) sum += x##k;

AB_KERNEL {
	REAL factor = REAL_AT(INPUT(2u * ITEMS) + LID), term = REAL_AT(INPUT(2u * ITEMS) + ITEMS + LID), sum = REAL_OF(0.0);
	CHAINS(DECLARE)
	FOR(n, a1 * a2) {
		STEPS4 STEPS4 STEPS4 STEPS4
	}
	CHAINS(ADD)
	REAL_AT(OUTPUT(ITEMS, U32(REAL_BITS / 8)) + LID) = sum;
}

#else
// The group's work-items read a1 vectors, taking turns. A GPU wants many of them, and a CPU one.
// They go through eight parts side by side, since one stream does not keep a CPU's prefetcher busy.
#define READ(part, k) W32X4(at + part * (a1 / 8u) + k * ITEMS)
#define READ2(part) (READ(part, 0u) + READ(part, 1u))

AB_KERNEL {
	u32x4 sum = U32X4(0u, 0u, 0u, 0u);
	for (u32 at = INPUT(a1) + LID; at < INPUT(a1) + a1 / 8u; at += 2u * ITEMS)
		sum += READ2(0u) + READ2(1u) + READ2(2u) + READ2(3u) + READ2(4u) + READ2(5u) + READ2(6u) + READ2(7u);
	W32(OUTPUT(ITEMS, 4u) + LID) = AB_X(sum) + AB_Y(sum) + AB_Z(sum) + AB_W(sum);
}
#endif
