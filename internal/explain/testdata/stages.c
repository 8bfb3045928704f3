// A job in which each kernel feeds the next, through every kind of argument. It prints what they computed.
// Its arguments are the folder of stages.cl, the number of steps, and then any of "odd" and "event".
#include "job.h"

enum { ITEMS = 256, GROUP = 16, BYTES = ITEMS * sizeof(float) };

static cl_program program;

static cl_kernel kernel_with(const char *name, cl_mem first, cl_mem second) {
	cl_kernel kernel = clCreateKernel(program, name, NULL);
	CHECK(clSetKernelArg(kernel, 0, sizeof first, &first));
	if (second)
		CHECK(clSetKernelArg(kernel, 1, sizeof second, &second));
	return kernel;
}

static void launch(cl_kernel kernel, size_t items, cl_event after) {
	CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, items % GROUP ? NULL : &(size_t){GROUP}, after != NULL, after ? &after : NULL, NULL));
}

int main(int argc, char **argv) {
	const char *source = "#include \"stages.cl\"\n";
	char options[4096];
	snprintf(options, sizeof options, "-I %s", argv[1]);
	open_device();
	program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
	CHECK(clBuildProgram(program, 1, &device, options, NULL, NULL));

	static float zeros[2 * ITEMS];
	cl_mem whole = buffer_of(sizeof zeros, zeros);
	cl_mem low = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){0, BYTES}, NULL);
	cl_mem high = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){BYTES, BYTES}, NULL);
	int *shared = clSVMAlloc(context, CL_MEM_READ_WRITE, 2 * BYTES, 0), result[ITEMS];
	cl_kernel fill = kernel_with("fill", low, NULL), mix_up = kernel_with("mix_up", whole, high), to_integers = kernel_with("to_integers", high, NULL);
	CHECK(clSetKernelArg(fill, 1, sizeof(float), &(float){7}));
	CHECK(clSetKernelArg(fill, 2, GROUP * sizeof(float), NULL));
	CHECK(clSetKernelArgSVMPointer(to_integers, 1, shared + ITEMS));
	launch(fill, ITEMS, NULL);
	launch(kernel_with("third", low, NULL), ITEMS / 4, NULL);
	for (int step = 0; step < atoi(argv[2]); step++) {
		CHECK(clSetKernelArg(mix_up, 2, sizeof step, &step));
		launch(mix_up, ITEMS, NULL);
		if (step % 64 == 63)
			CHECK(clFinish(queue));
	}
	launch(to_integers, ITEMS, NULL);
	CHECK(clEnqueueSVMMemcpy(queue, CL_TRUE, result, shared + ITEMS, BYTES, 0, NULL, NULL));
	for (int i = 3; i < argc; i++) {
		if (strcmp(argv[i], "odd") == 0) {
			launch(kernel_with("read_clock", whole, NULL), 1, NULL);
			cl_mem image = clCreateImage(context, CL_MEM_READ_ONLY, &(cl_image_format){CL_RGBA, CL_FLOAT}, &(cl_image_desc){.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 4, .image_height = 4}, NULL, NULL);
			launch(kernel_with("width_of", image, whole), 1, NULL);
		} else {
			cl_event go = clCreateUserEvent(context, NULL);
			launch(fill, ITEMS, go);
			CHECK(clSetUserEventStatus(go, CL_COMPLETE));
		}
	}
	CHECK(clFinish(queue));
	printf("%d %d\n", result[5], result[ITEMS - 1]);
}
