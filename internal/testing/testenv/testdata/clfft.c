// clfft FILE [POINTS] transforms a fixed signal with clFFT on the first OpenCL device, and writes the result as float32.
#define CL_TARGET_OPENCL_VERSION 120
#include <clFFT.h>
#include <stdio.h>
#include <stdlib.h>

static void check(const char *call, cl_int status) {
	if (status != CL_SUCCESS) {
		fprintf(stderr, "error: %s returned %d\n", call, status);
		exit(1);
	}
}

#define CHECK(function, ...) check(#function, function(__VA_ARGS__))

int main(int argc, char **argv) {
	if (argc < 2)
		return 2;
	size_t points = argc > 2 ? strtoul(argv[2], NULL, 10) : 1024, bytes = 2 * points * sizeof(float);
	float *signal = malloc(bytes);
	unsigned state = 1;
	for (size_t i = 0; i < 2 * points; i++) {
		state = state * 1664525 + 1013904223;
		signal[i] = (float)(state >> 8) / (1 << 23) - 1;
	}

	cl_platform_id platform;
	cl_device_id device;
	cl_int status;
	CHECK(clGetPlatformIDs, 1, &platform, NULL);
	CHECK(clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
	cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
	check("clCreateContext", status);
	cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
	check("clCreateCommandQueue", status);
	cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, signal, &status);
	check("clCreateBuffer", status);

	clfftSetupData setup;
	clfftPlanHandle plan;
	CHECK(clfftInitSetupData, &setup);
	CHECK(clfftSetup, &setup);
	CHECK(clfftCreateDefaultPlan, &plan, context, CLFFT_1D, &points);
	CHECK(clfftBakePlan, plan, 1, &queue, NULL, NULL);
	CHECK(clfftEnqueueTransform, plan, CLFFT_FORWARD, 1, &queue, 0, NULL, NULL, &buffer, NULL, NULL);
	CHECK(clEnqueueReadBuffer, queue, buffer, CL_TRUE, 0, bytes, signal, 0, NULL, NULL);
	CHECK(clfftDestroyPlan, &plan);
	clfftTeardown();

	FILE *out = fopen(argv[1], "wb");
	return !out || fwrite(signal, bytes, 1, out) != 1 || fclose(out) != 0;
}
