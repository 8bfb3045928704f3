// Exits with 1 if two small numbers have one digest, in any size and with any small seed. A kernel's arguments are often such numbers.
#include "../store.c"

ab_tally *ab_intercept_tally;

static int order(const void *a, const void *b) { return memcmp(a, b, sizeof(uint64_t)); }

int main(void) {
	static uint64_t all[4 * 17 * 256];
	size_t count = 0;
	for (uint64_t seed = 0; seed < 4; seed++)
		for (size_t size = 0; size <= 16; size++)
			for (int value = 0; value < (size ? 256 : 1); value++)
				all[count++] = ab_store_digest((unsigned char[16]){value}, size, seed);
	qsort(all, count, sizeof *all, order);
	for (size_t i = 1; i < count; i++)
		if (all[i] == all[i - 1])
			return 1;
}
