// PoCL 7.1 stores 1 for work-item 1, which read 0 before the second barrier. PoCL 6.0 is right. Seed 36, in groups of 8.
AB_BEGIN(AB_LOCAL(u32, shared_u32, 8))
	u32 v1 = 1u;
	shared_u32[AB_LOCAL_ID] = 1u;
	if (AB_LOCAL_ID == 1u) shared_u32[1u] = 1u - 1u;
	ab_barrier();
	v1 = shared_u32[AB_LOCAL_ID % 8u];
	ab_barrier();
	shared_u32[AB_LOCAL_ID] = 1u;
	W32(512u + AB_ID) = v1;
AB_END
