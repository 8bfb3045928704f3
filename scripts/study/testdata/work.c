// A program whose time is in proportion to the variable STEPS.
#include <stdlib.h>

int main(void) {
	unsigned long x = 1;
	for (long i = atol(getenv("STEPS")); i > 0; i--)
		x = (x ^ x >> 29) * 0x9e3779b97f4a7c15 + 1;
	return x == 0;
}
