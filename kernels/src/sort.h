// A bitonic network, with two keys for each work-item. Each pass first scrambles the keys by an odd factor.
#include "tile.h"

AB_BEGIN(AB_LOCAL(u32, keys, 2 * AB_GROUP_SIZE))
	FOR_SHARE(i, 2u * ITEMS)
		keys[i] = W32(INPUT(2u * ITEMS) + i);
	FOR(pass, a2) {
		ab_barrier();
		FOR_SHARE(i, 2u * ITEMS)
			keys[i] *= 0x9e3779b1u;
		for (u32 run = 1u; run <= ITEMS; run *= 2u)
			for (u32 gap = run; gap > 0u; gap /= 2u) {
				ab_barrier();
				u32 at = 2u * LID - (LID & (gap - 1u));
				u32 first = keys[at], second = keys[at + gap];
				if ((first > second) == ((LID & run) == 0u)) {
					keys[at] = second;
					keys[at + gap] = first;
				}
			}
	}
	ab_barrier();
	FOR_SHARE(i, 2u * ITEMS)
		W32(OUTPUT(2u * ITEMS, 4u) + i) = keys[i];
AB_END
