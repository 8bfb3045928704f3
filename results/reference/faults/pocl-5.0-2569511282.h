// PoCL 5.0 crashes at this launch. Seed 2569511282.
AB_BEGIN(AB_LOCAL(u32, shared_u32, 32))
	u32 v0 = a1;
	u32 v2 = W32(((AB_ID + 26u) & 63u));
	for (u32 i1 = 0u; i1 < (a3 & 3u); i1 += 1u) {
		ab_barrier();
		ab_barrier();
		if (0u < v0) {
			shared_u32[(AB_LOCAL_ID + (a0 & 255u)) % 32u] = v2 | 0x8000u;
			ab_barrier();
			v2 = v2 + (AB_ID * shared_u32[(AB_LOCAL_ID + 2u) % 32u]);
		} else {
			ab_barrier();
		}
	}
AB_END
