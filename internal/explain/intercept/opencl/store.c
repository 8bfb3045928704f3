//go:build linux && cgo

#include "shared.h"

char ab_store_folder[PATH_MAX];

static uint64_t mix(uint64_t state, uint64_t next) {
	unsigned __int128 product = (unsigned __int128)(state ^ next ^ 0x2545f4914f6cdd1d) * 0x9e3779b97f4a7c15;
	return (uint64_t)product ^ (uint64_t)(product >> 64);
}

// The digest needs to be fast, and to withstand only chance. The seed and the size have a step each, so that no bytes can cancel them.
uint64_t ab_store_digest(const void *data, size_t size, uint64_t seed) {
	uint64_t state = mix(mix(0, seed), size), next;
	size_t at = 0;
	for (; size - at >= sizeof next; at += sizeof next) {
		memcpy(&next, (const char *)data + at, sizeof next);
		state = mix(state, next);
	}
	next = 0;
	memcpy(&next, (const char *)data + at, size - at);
	return mix(state, next) | 1;
}

// Returns whether the file is there. It appears whole, since another process may be writing the same.
int ab_store_write(const char *prefix, uint64_t number, const void *data, size_t size) {
	char path[PATH_MAX + 64], partial[PATH_MAX + 64];
	snprintf(path, sizeof path, "%s/%s%llx", ab_store_folder, prefix, (unsigned long long)number);
	if (access(path, F_OK) == 0)
		return 1;
	const uint64_t block = 4096, taken = (size + block) & -block;
	snprintf(partial, sizeof partial, "%s/partial-XXXXXX", ab_store_folder);
	int fd = ADD(ab_intercept_tally->used, taken) + taken <= ab_intercept_tally->room ? mkostemp(partial, O_CLOEXEC) : -1;
	size_t done = 0;
	for (ssize_t n; fd >= 0 && done < size && (n = write(fd, (const char *)data + done, size - done)) > 0;)
		done += n;
	if (fd >= 0 && close(fd) == 0 && done == size && rename(partial, path) == 0)
		return 1;
	if (fd >= 0)
		unlink(partial);
	ADD(ab_intercept_tally->used, -taken);
	return 0;
}

ab_blob ab_store_keep(const void *data, size_t size) {
	ab_blob blob = ab_store_digest(data, size, 0);
	// While launches are only timed, a digest still tells programs apart.
	return !ab_intercept_tally->room || ab_store_write("", blob, data, size) ? blob : 0;
}

ab_blob ab_store_keep_text(const char *text) { return ab_store_keep(text ? text : "", text ? strlen(text) : 0); }

// What is written to a shared mapping outlives a crash.
void *ab_store_map(const char *path, size_t size) {
	int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	void *data = fd >= 0 && ftruncate(fd, size) == 0 ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0) : MAP_FAILED;
	if (fd >= 0)
		close(fd);
	return data == MAP_FAILED ? NULL : data;
}
