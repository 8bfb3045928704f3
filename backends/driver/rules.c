//go:build linux && cgo

#include <string.h>

#include "ops.h"

int ab_compare_whole(const ab_handle *a, const ab_handle *b) {
	return memcmp(a->bytes, b->bytes, AB_HANDLE_BYTES);
}

int ab_compare_rocm(const ab_handle *a, const ab_handle *b) {
	// The two tests are never summed: -1 from the bytes and 1 from the pid would mean "equal".
	int order = memcmp(a->bytes, b->bytes, AB_ROCM_IDENTITY_BYTES);
	if (order != 0)
		return order;
	int32_t pid_a, pid_b;
	memcpy(&pid_a, a->bytes + AB_ROCM_PID_AT, sizeof pid_a);
	memcpy(&pid_b, b->bytes + AB_ROCM_PID_AT, sizeof pid_b);
	return (pid_a > pid_b) - (pid_a < pid_b);
}
