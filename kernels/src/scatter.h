// The workloads that add atomically, in whatever order the work-items arrive.
#include "runs.h"

#if REAL_BITS == 32
#define WORD u32
#define WORD_PEEK(i) ab_peek32(i)
#define WORD_CAS(i, expected, desired) ab_cas32(i, expected, desired)
#define WORD_PLUS(word, term) ab_bits32(ab_float32(word) + (term))
#else
#define WORD u64
#define WORD_PEEK(i) ab_peek64(i)
#define WORD_CAS(i, expected, desired) ab_cas64(i, expected, desired)
#define WORD_PLUS(word, term) ab_bits64(ab_float64(word) + (term))
#endif

// Compare-exchange is the one floating-point atomic that every API has. It is relaxed, as a native
// add is. The loop waits for nobody: it goes round again only when another work-item has got through.
AB_FN void add_atomically(AB_MEM, u32 at, REAL term) {
	WORD seen = WORD_PEEK(at);
	WORD expected;
	do {
		expected = seen;
		seen = WORD_CAS(at, expected, WORD_PLUS(expected, term));
	} while (seen != expected);
}

AB_KERNEL {
	FOR_EACH_RESULT(i) {
		if (a0 == OP_SUM)
			add_atomically(ab_mem, AT_OUTPUT, sum_of_run(ab_mem, a2 + i * a3, a3));
		else if (a0 == OP_PRODUCT)
			add_atomically(ab_mem, AT_OUTPUT + W32(AT_ROWS + i), REAL_AT(AT_A + i) * REAL_AT(AT_B + W32(AT_COLUMNS + i)));
	}
}
