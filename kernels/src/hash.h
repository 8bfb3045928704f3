// Each work-item applies four unrolled rounds of ChaCha to 16 words, a1 times a pass, and adds the words that it started with.
#include "tile.h"

#define MIX(a, b, d, n) x[a] += x[b]; x[d] = ab_rotl(x[d] ^ x[a], n);
#define QUARTER(a, b, c, d) MIX(a, b, d, 16u) MIX(c, d, b, 12u) MIX(a, b, d, 8u) MIX(c, d, b, 7u)
#define TWO_ROUNDS                                                                    \
	QUARTER(0, 4, 8, 12) QUARTER(1, 5, 9, 13) QUARTER(2, 6, 10, 14) QUARTER(3, 7, 11, 15) \
	QUARTER(0, 5, 10, 15) QUARTER(1, 6, 11, 12) QUARTER(2, 7, 8, 13) QUARTER(3, 4, 9, 14)

AB_KERNEL {
	u32 x[16];
	FOR(i, 16u)
		x[i] = W32(INPUT(16u * ITEMS) + i * ITEMS + LID);
	FOR(n, a1 * a2) {
		TWO_ROUNDS
		TWO_ROUNDS
	}
	FOR(i, 16u)
		W32(OUTPUT(16u * ITEMS, 4u) + i * ITEMS + LID) = x[i] + W32(INPUT(16u * ITEMS) + i * ITEMS + LID);
}
