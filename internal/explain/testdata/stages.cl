// Each macro stands for a fault of a compiler. planted.c defines it.
typedef float4 vector;

kernel void fill(global float *out, float scale, local float *shared) {
	shared[get_local_id(0)] = scale * (get_global_id(0) + 1);
	barrier(CLK_LOCAL_MEM_FENCE);
	out[get_global_id(0)] = shared[get_local_size(0) - 1 - get_local_id(0)];
}

kernel void third(global vector *values) {
	size_t i = get_global_id(0);
#ifdef ROUNDS
	values[i] = values[i] / 3 * 1.000001f;
#else
	values[i] = values[i] / 3;
#endif
}

kernel void mix_up(global const float *in, global float *out, int step) {
	size_t i = get_global_id(0);
	float x = in[i];
#ifdef WRONG
	x += i == 5 && step == 2 ? 100 : 0;
#elif defined(SLOW)
	for (volatile int spin = 0; spin < 100000; spin++) {}
#elif defined(CRASHES)
	*(volatile global int *)(i * 4 + 8) = 0;
#elif defined(HANGS)
	for (volatile int spin = 1; spin;) {}
#elif defined(REFUSES)
#error the compiler gives up
#endif
	out[i] = x + step;
}

kernel void to_integers(global const float *in, global int *out) { out[get_global_id(0)] = in[get_global_id(0)]; }

kernel void read_clock(global long *out) { *out = __builtin_readcyclecounter(); }

kernel void width_of(read_only image2d_t image, global int *out) { *out = get_image_width(image); }
