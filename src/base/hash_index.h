/* hash_index.h: finds items by hash in an array that the caller owns.
 *
 * The index holds only positions and hashes, so one kind of table serves any kind of key:
 *
 *     struct hash_search search = hash_index_search(&index, hash);
 *     for (uint32_t at; hash_index_next(&index, &search, &at);)
 *         if (equal(&items[at], key))
 *             return at;
 *     hash_index_add(&index, hash, n_items++);
 *
 * A zeroed index is empty. Nothing is ever removed. */
#ifndef WICK_BASE_HASH_INDEX_H
#define WICK_BASE_HASH_INDEX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct hash_slot {
    uint32_t hash;
    uint32_t position_plus_one; /* 0: the slot is free. */
};

struct hash_index {
    struct hash_slot *slots;
    uint32_t mask; /* The number of slots, less one. */
    uint32_t count;
};

struct hash_search {
    uint32_t hash;
    uint32_t slot;
};

uint64_t hash_bytes(const void *bytes, size_t size);

static inline uint64_t hash_text(const char *text)
{
    return hash_bytes(text, strlen(text));
}

/* Hashes two words; chain it for more. */
static inline uint64_t hash_pair(uint64_t a, uint64_t b)
{
    const unsigned __int128 product =
        (unsigned __int128)(a ^ 0x9e3779b97f4a7c15) * (b ^ 0xd1b54a32d192ed03);
    const uint64_t folded = ((uint64_t)product ^ (uint64_t)(product >> 64)) * 0xbf58476d1ce4e5b9;
    return folded ^ (folded >> 32);
}

static inline struct hash_search hash_index_search(const struct hash_index *index, uint64_t hash)
{
    return (struct hash_search){(uint32_t)hash, (uint32_t)hash & index->mask};
}

/* Gives the next position that was added with the search's hash, or returns false. */
static inline bool hash_index_next(const struct hash_index *index, struct hash_search *search,
                                   uint32_t *position)
{
    while (index->slots) {
        const struct hash_slot slot = index->slots[search->slot];
        if (slot.position_plus_one == 0)
            break;
        search->slot = (search->slot + 1) & index->mask;
        if (slot.hash == search->hash) {
            *position = slot.position_plus_one - 1;
            return true;
        }
    }
    return false;
}

/* Returns false if memory ran out, or the index holds 2^30 positions. */
bool hash_index_add(struct hash_index *index, uint64_t hash, uint32_t position);

void hash_index_free(struct hash_index *index);

#endif
