// The product of a 64 by a1 matrix, stored by columns, and an a1 by 64 one, stored by rows, summed a2 times.
// Sixteen steps at a time pass through local memory, and each of 128 work-items keeps 8 by 4 results in registers.
#include "tile.h"

AB_BEGIN(AB_LOCAL(f32, left, 16 * 64) AB_LOCAL(f32x4, right, 16 * 16))
	u32 top = LID / 16u * 8u, column = LID % 16u;
	f32x4 sums[8];
	FOR(row, 8u)
		sums[row] = F32X4(0.0, 0.0, 0.0, 0.0);
	for (u32 start = 0u; start < a1; start += 16u) {
		FOR_SHARE(i, 16u * 64u)
			left[i] = R32(INPUT(128u * a1) + 64u * start + i);
		FOR_SHARE(i, 16u * 16u)
			right[i] = R32X4(INPUT(32u * a1) + 16u * (a1 + start) + i);
		FOR(pass, a2) {
			ab_barrier();
			FOR(k, 16u)
				FOR(row, 8u) {
					f32 factor = left[64u * k + top + row];
					sums[row] += F32X4(factor, factor, factor, factor) * right[16u * k + column];
				}
		}
		ab_barrier();
	}
	FOR(row, 8u)
		R32X4(OUTPUT(1024u, 16u) + 16u * (top + row) + column) = sums[row];
AB_END
