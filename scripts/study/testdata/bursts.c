// Loads one core and the cache in bursts: busy, then idle, each for 20 to 500 ms.
// It ends with its parent.
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static volatile char memory[32 << 20];

static long milliseconds(void) {
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec * 1000 + t.tv_nsec / 1000000;
}

static long spell(void) { return 20 + rand() % 481; }

int main(void) {
	for (pid_t parent = getppid(); getppid() == parent; usleep(1000 * spell()))
		for (long end = milliseconds() + spell(); milliseconds() < end;)
			for (size_t i = 0; i < sizeof memory; i += 64)
				memory[i]++;
	return 0;
}
