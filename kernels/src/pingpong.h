// Echoes each new ping as a pong, for at most a0 turns of its loop.
#include "duet.h"

AB_KERNEL {
	ab_store32(DUET_STARTED, 1u);
	u32 answered = 0u;
	for (u32 spin = 0u; spin < a0; spin++) {
		u32 ping = ab_load32(DUET_DATA);
		if (ping != answered) {
			ab_store32(DUET_DATA + DUET_LINE, ping);
			answered = ping;
		} else if ((spin & 255u) == 0u && ab_load32(DUET_ABORT) != 0u) {
			break;
		}
	}
	ab_store32(DUET_ENDED, 1u);
}
