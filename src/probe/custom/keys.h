/* keys.h: what one custom profile holds, by key. All of it needs the ledger's lock. */
#ifndef WICK_PROBE_CUSTOM_KEYS_H
#define WICK_PROBE_CUSTOM_KEYS_H

#include "probe/ledger.h"

struct holding {
    uintptr_t key;
    uint64_t amount; /* As the program gave it. */
    site_id site;    /* 0 in a free slot. */
};

/* A zeroed one is empty. It is probed linearly, and is at most half full. */
struct custom_keys {
    struct holding *slots;
    size_t n_slots, count;
};

/* The top bits are the best. */
static inline uint64_t custom_key_hash(uintptr_t key)
{
    const uint64_t mixed = key * UINT64_C(0x9e3779b97f4a7c15);
    return (mixed ^ mixed >> 32) * UINT64_C(0xbf58476d1ce4e5b9);
}

/* Makes room for one more. Fails at CUSTOM_MAX_KEYS, or if memory ran out. */
bool custom_keys_reserve(struct custom_keys *keys);

/* Room must have been made, and the key must not be held. */
void custom_keys_add(struct custom_keys *keys, struct holding holding);

/* Returns what was held, with a site of 0 if nothing was. */
struct holding custom_keys_remove(struct custom_keys *keys, uintptr_t key);

void custom_keys_free(struct custom_keys *keys);

#endif
