// A transform of 21 doubles with VkFFT, which PoCL 7.1 gets wrong.
#include "job.h"

#define VKFFT_BACKEND 3
#include <vkFFT.h>

int main(void) {
	enum { POINTS = 21 };
	double values[2 * POINTS];
	uint64_t size = sizeof values;
	for (int i = 0; i < 2 * POINTS; i++)
		values[i] = i * i % 11 - 5;
	open_device();
	cl_mem buffer = buffer_of(size, values);
	static VkFFTApplication fft;
	CHECK(initializeVkFFT(&fft, (VkFFTConfiguration){.FFTdim = 1, .size = {POINTS}, .doublePrecision = 1,
		.platform = &platform, .device = &device, .context = &context, .buffer = &buffer, .bufferSize = &size}));
	CHECK(VkFFTAppend(&fft, -1, &(VkFFTLaunchParams){.commandQueue = &queue}));
	CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size, values, 0, NULL, NULL));
	printf("%.6f %.6f\n", values[2], values[3]);
}
