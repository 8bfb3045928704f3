// Intel's CPU runtime 2024.2.1 and 2026.2.0 lose a negated float at a barrier. PoCL 6.0 is right. Seed 3072432677.
AB_KERNEL {
	f32 v5 = F32((AB_LOCAL_ID & 7u));
	f32 v6 = F32(1u);
	v6 = -v5;
	ab_barrier();
	W32(512u + AB_ID) = U32(I32(v6));
}
