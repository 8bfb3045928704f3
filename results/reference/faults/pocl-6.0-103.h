// PoCL 6.0 crashes at the launch of a kernel that has a barrier in one arm of a uniform branch. Seed 103, in groups of 32.
AB_BEGIN(AB_LOCAL(u32, shared_u32, 32))
	u32 v1 = W32(((AB_ID + 16u) & 63u));
	u32 v2 = W32(((AB_ID + 42u) & 63u));
	u32 v3 = 0xb3f9ff7u;
	f32 v4 = F32(2u);
	f32 v5 = F32((AB_ID & 7u));
	f32 v6 = F32(7u);
	if (9u != a0) {
		v6 = v5 + v4;
		ab_barrier();
	} else {
		if (AB_LOCAL_ID == 21u) shared_u32[AB_GROUP_ID % 32u] = ab_hadd(AB_LOCAL_ID, v1);
		if ((a2 & 1u) == 0u) {
			for (u32 i1 = 0u; i1 < 1u; i1 += 1u) v6 = v5 - v5;
		}
		v2 = v2 ^ (shared_u32[v3 % 32u] ^ 0x80000001u);
	}
	W32(512u + AB_ID) = v1 ^ U32(I32(v6));
	W32(640u + AB_ID) = v2;
AB_END
