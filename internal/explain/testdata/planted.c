// Preloaded, this makes a driver faulty. PLANT_OPTIONS are added to every optimised build, and PLANT_SLEEP delays each copy of SVM by so many microseconds.
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NEXT(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

cl_int clBuildProgram(cl_program p, cl_uint count, const cl_device_id *devices, const char *options, void (*notify)(cl_program, void *), void *data) {
	char more[8192];
	if (getenv("PLANT_OPTIONS") && !strstr(options, "-cl-opt-disable"))
		snprintf(more, sizeof more, "%s %s", options, getenv("PLANT_OPTIONS")), options = more;
	return NEXT(clBuildProgram)(p, count, devices, options, notify, data);
}

cl_int clEnqueueSVMMemcpy(cl_command_queue q, cl_bool blocking, void *to, const void *from, size_t size, cl_uint waits, const cl_event *wait_for, cl_event *event) {
	if (getenv("PLANT_SLEEP"))
		usleep(atoi(getenv("PLANT_SLEEP")));
	return NEXT(clEnqueueSVMMemcpy)(q, blocking, to, from, size, waits, wait_for, event);
}
