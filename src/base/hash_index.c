#include "base/hash_index.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { FIRST_SLOTS = 16, MAX_COUNT = 1 << 30 };

uint64_t hash_bytes(const void *bytes, size_t size)
{
    return XXH3_64bits(bytes, size);
}

static void place(struct hash_slot *slots, uint32_t mask, struct hash_slot slot)
{
    uint32_t at = slot.hash & mask;
    while (slots[at].position_plus_one != 0)
        at = (at + 1) & mask;
    slots[at] = slot;
}

static bool grow(struct hash_index *index)
{
    const size_t old_slots = index->slots ? (size_t)index->mask + 1 : 0;
    const size_t new_slots = old_slots ? 2 * old_slots : FIRST_SLOTS;
    struct hash_slot *const slots = calloc(new_slots, sizeof *slots);
    if (!slots)
        return false;
    for (size_t i = 0; i < old_slots; i++)
        if (index->slots[i].position_plus_one != 0)
            place(slots, (uint32_t)(new_slots - 1), index->slots[i]);
    free(index->slots);
    index->slots = slots;
    index->mask = (uint32_t)(new_slots - 1);
    return true;
}

bool hash_index_add(struct hash_index *index, uint64_t hash, uint32_t position)
{
    if (index->count >= MAX_COUNT)
        return false;
    /* At most 5/8 full, so that a search soon meets a free slot. */
    if (index->count >= index->mask / 8 * 5 && !grow(index))
        return false;
    place(index->slots, index->mask, (struct hash_slot){(uint32_t)hash, position + 1});
    index->count++;
    return true;
}

void hash_index_free(struct hash_index *index)
{
    free(index->slots);
    *index = (struct hash_index){0};
}
