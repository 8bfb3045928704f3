// PoCL 3.1 writes outputs that this kernel leaves alone. Seed 2927261437.
AB_KERNEL {
	if (AB_LOCAL_ID < 5u) {
		if (a2 < a0) return;
		W32(256u + AB_ID) = 1u;
	}
	ab_barrier();
}
