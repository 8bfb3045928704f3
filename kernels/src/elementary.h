// The functions that come from the driver's math library.
#include "real.h"

AB_KERNEL {
	FOR_EACH_RESULT(i) {
		REAL x = REAL_AT(AT_A + i);
		if (a0 == OP_SIN)
			REAL_AT(AT_OUTPUT + i) = sin(x);
		else if (a0 == OP_EXP)
			REAL_AT(AT_OUTPUT + i) = exp(x);
		else if (a0 == OP_LOG)
			REAL_AT(AT_OUTPUT + i) = log(x);
		else if (a0 == OP_POW)
			REAL_AT(AT_OUTPUT + i) = pow(x, REAL_AT(AT_B + i));
		else if (a0 == OP_TANH)
			REAL_AT(AT_OUTPUT + i) = tanh(x);
	}
}
