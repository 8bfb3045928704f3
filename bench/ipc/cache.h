// A cache of opened handles as MPI libraries keep one: keyed by the exporter's
// address, and guarded by comparing handles, since an address can be freed and reused.
#include <stdbool.h>

#include "timing.h"

enum { CACHE_SLOTS = 64 };
enum { CACHE_HIT, CACHE_MISS, CACHE_STALE };

typedef struct cache_entry {
	uint64_t address; // 0 for an empty slot
	ab_handle handle;
	ab_buffer opened;
	bool mapped;
} cache_entry;

typedef struct cache {
	cache_entry slots[CACHE_SLOTS];
} cache;

static inline cache_entry *cache_slot(cache *c, uint64_t address) {
	return &c->slots[(address * 0x9e3779b97f4a7c15u >> 32) % CACHE_SLOTS];
}

static inline ab_timed cache_unmap(const ab_ops *ops, cache_entry *entry) {
	if (entry->mapped) {
		entry->mapped = false;
		AB_TRY("close handle", ops->close_handle(ops->context, &entry->opened));
	}
	return (ab_timed){0};
}

// Makes the address's slot hold a mapping for handle. It observes CACHE_HIT, _MISS or _STALE.
static inline ab_timed cache_get(const ab_ops *ops, cache *c, uint64_t address, const ab_handle *handle) {
	cache_entry *entry = cache_slot(c, address);
	bool known = entry->address == address;
	if (known && ops->compare(&entry->handle, handle) == 0)
		return (ab_timed){.observed = CACHE_HIT};
	ab_timed evicted = cache_unmap(ops, entry);
	if (evicted.status != 0)
		return evicted;
	entry->address = 0;
	AB_TRY("open handle", ops->open_handle(ops->context, handle, &entry->opened));
	entry->address = address, entry->handle = *handle, entry->mapped = true;
	return (ab_timed){.observed = known ? CACHE_STALE : CACHE_MISS};
}
