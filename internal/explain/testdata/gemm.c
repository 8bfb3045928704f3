// A product of matrices with CLBlast, large enough for it to pad and transpose them in kernels of their own.
#include "job.h"

#include <clblast_c.h>

int main(int argc, char **argv) {
	size_t n = argc > 1 ? atoi(argv[1]) : 900, size = n * n * sizeof(float);
	float *values = malloc(size);
	for (size_t i = 0; i < n * n; i++)
		values[i] = i % 97 / 97.0f;
	open_device();
	cl_mem a = buffer_of(size, values), b = buffer_of(size, values), c = buffer_of(size, values);
	CHECK(CLBlastSgemm(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo, n, n, n, 1, a, 0, n, b, 0, n, 0.5f, c, 0, n, &queue, NULL));
	CHECK(clEnqueueReadBuffer(queue, c, CL_TRUE, 0, size, values, 0, NULL, NULL));
	printf("%g\n", values[n + 1]);
}
