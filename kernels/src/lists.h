// Each work-item has a linked list, whose first node is its own number and whose others lie scattered among
// everyone's. A node is a value and the next node's number. With a0 set it builds the list, with values from a1;
// otherwise it walks it, and leaves a digest of the values after the last node of all.
#include "sharing.h"

AB_KERNEL {
	u32 node = AB_ID;
	u32 digest = 0u;
	for (u32 step = 1u; step <= SHARE_LIST_LENGTH && node < AB_COUNT * SHARE_LIST_LENGTH; step++) {
		if (a0 != 0u) {
			W32(2u * node) = (a1 + node) * SHARE_SCATTER;
			W32(2u * node + 1u) = step * AB_COUNT + (node * 5u + step) % AB_COUNT;
		}
		digest = digest * 31u + W32(2u * node);
		node = W32(2u * node + 1u);
	}
	W32(2u * AB_COUNT * SHARE_LIST_LENGTH + AB_ID) = digest;
}
