// The workloads whose order of operations is fixed, and which need only what every language has.
#include "runs.h"

// The product of one CSR row and the vector that starts at element x.
AB_FN REAL row_times(AB_MEM, u32 row, u32 x) {
	u32 values = AT_A;
	u32 columns = AT_COLUMNS;
	u32 end = W32(AT_ROWS + row + 1u);
	REAL sum = REAL_OF(0.0);
	for (u32 k = W32(AT_ROWS + row); k < end; k++)
		sum += REAL_AT(values + k) * REAL_AT(x + W32(columns + k));
	return sum;
}

AB_KERNEL {
	u32 results = AT_OUTPUT;
	FOR_EACH_RESULT(i) {
		if (a0 == OP_SUM) {
			// One level of the tree: runs of a3 start at a2, and their sums go right after them.
			REAL sum = sum_of_run(ab_mem, a2 + i * a3, a3);
			REAL_AT(a2 + a1 * a3 + i) = sum;
		} else if (a0 == OP_PRODUCT) {
			REAL sum = row_times(ab_mem, i, AT_B);
			REAL_AT(results + i) = sum;
		} else if (a0 == OP_SOLVE) {
			// Each work-item solves a3 rows in turn, and none needs a row of another's.
			for (u32 k = 0u; k < a3; k++) {
				u32 row = W32(AT_ORDER + a2 + i * a3 + k);
				REAL known = row_times(ab_mem, row, results);
				REAL_AT(results + row) = (REAL_AT(AT_B + row) - known) / REAL_AT(AT_C + row);
			}
		} else if (a0 == OP_MULTIPLY_ADD) {
			AB_PRECISE REAL value = REAL_AT(AT_A + i) * REAL_AT(AT_B + i) + REAL_AT(AT_C + i);
			REAL_AT(results + i) = value;
		} else if (a0 == OP_FMA) {
			REAL_AT(results + i) = fma(REAL_AT(AT_A + i), REAL_AT(AT_B + i), REAL_AT(AT_C + i));
		} else if (a0 == OP_SQRT) {
			REAL_AT(results + i) = sqrt(REAL_AT(AT_A + i));
		} else if (a0 == OP_DIVIDE) {
			REAL_AT(results + i) = REAL_AT(AT_A + i) / REAL_AT(AT_B + i);
		}
	}
}
