// The cause of the wrong Kernel/fft on Intel's CPU runtime 2024.2.1 and 2026.2.0: a negated value that differs between
// work-items is used across a barrier. With one group of 64, slope[i] = i and steps = 2, x is wrong.
kernel void turn(global double *x, global const double *slope, int steps) {
	size_t i = get_global_id(0);
	double s = slope[i], v = 1;
	for (int n = 0; n < steps; n++) {
		barrier(CLK_LOCAL_MEM_FENCE);
		v = fma(-s, v, 1.0);
	}
	x[i] = v;
}
