/* index.h: numbers the names, stacks and paths of spans, and finds their totals in the arena.
 *
 * What any thread has seen before is found with no lock and no system call. Nothing is removed, and
 * an index lasts as long as its arena. */
#ifndef WICK_PROBE_SPAN_INDEX_H
#define WICK_PROBE_SPAN_INDEX_H

#include "arena/spans.h"
#include "probe/ledger.h"

enum { SPAN_INDEX_SLOTS = 1 << 17 };

enum span_item { SPAN_TEXT, SPAN_STACK, SPAN_LABELS, SPAN_PATH, SPAN_TOTAL };

/* Texts, stacks and label sets are known by a 64-bit hash, and the rest by their contents. */
struct span_index_key {
    uint64_t first;
    uint32_t second;
    uint16_t third;
    uint16_t item;
};

struct span_index_slot {
    struct span_index_key key;
    _Atomic site_id site; /* Stored last. */
};

struct span_index {
    uint32_t generation;
    _Atomic uint32_t holders;
    _Atomic size_t used_bytes; /* Of the store. */
    char *store;               /* A mapping of its own, which unlike the ledger's never moves. */
    size_t store_bytes;
    struct span_index_slot slots[SPAN_INDEX_SLOTS];
};

/* Takes a hold on the present arena's index. Returns NULL if there can be none. */
struct span_index *span_index_hold(void);
void span_index_release(struct span_index *index);

static inline uint64_t span_hash(uint64_t hash, uint64_t word)
{
    const unsigned __int128 product =
        (unsigned __int128)(hash ^ word ^ UINT64_C(0x2545f4914f6cdd1d)) *
        UINT64_C(0x9e3779b97f4a7c15);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* The key's slot, or the empty one where it would go. `site` gets what the slot held. */
static inline struct span_index_slot *span_index_seek(struct span_index *index,
                                                      struct span_index_key key, site_id *site)
{
    const uint64_t rest = key.second | (uint64_t)key.third << 32 | (uint64_t)key.item << 48;
    for (uint64_t at = span_hash(key.first, rest * UINT64_C(0xff51afd7ed558ccd));; at++) {
        struct span_index_slot *const slot = &index->slots[at % SPAN_INDEX_SLOTS];
        *site = atomic_load_explicit(&slot->site, memory_order_acquire);
        if (*site == 0 || (slot->key.first == key.first && slot->key.second == key.second &&
                           slot->key.third == key.third && slot->key.item == key.item))
            return slot;
    }
}

/* Stores what a key stands for. The contents are, by item: the bytes; a `struct span_frames`;
 * nothing, for the thread's labels; a `struct span_path`; a `struct span_key`. */
site_id span_index_add(struct span_index *index, struct span_index_key key, const void *contents);

struct span_frames {
    const uint64_t *frames;
    size_t count;
    bool truncated;
};

/* These return 0 if it is new and there is no room. */

static inline site_id span_index_get(struct span_index *index, struct span_index_key key,
                                     const void *contents)
{
    site_id site;
    span_index_seek(index, key, &site);
    return __builtin_expect(site != 0, 1) ? site : span_index_add(index, key, contents);
}

/* Cuts the text to SPAN_MAX_NAME_BYTES. */
site_id span_index_text(struct span_index *index, const char *text);

site_id span_index_stack(struct span_index *index, const struct span_frames *stack);

static inline site_id span_index_path(struct span_index *index, const struct span_path *path)
{
    const struct span_index_key key = {(uint64_t)path->parent << 32 | path->name, path->stack, 0,
                                       SPAN_PATH};
    return span_index_get(index, key, path);
}

static inline site_id span_index_total(struct span_index *index, const struct span_key *total)
{
    const struct span_index_key key = {(uint64_t)total->path << 32 | total->labels,
                                       total->thread_name, (uint16_t)total->shard, SPAN_TOTAL};
    return span_index_get(index, key, total);
}

/* Site 0 stands for the spans that found no room. */
static inline struct site_amount *span_index_amount(struct span_index *index, site_id total)
{
    const size_t lost = sizeof(struct site_store) + SITE_SPAN * site_bytes(0);
    return &((struct site *)(index->store + (total ?: lost)))->allocated;
}

#endif
