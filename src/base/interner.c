#include "base/interner.h"

enum { FIRST_BLOCK_BYTES = 1024, MAX_BLOCK_BYTES = 256 * 1024 };

/* Strings are packed into blocks that never move. */
struct interner_block {
    struct interner_block *previous;
    size_t used;
    size_t size;
    _Alignas(8) char bytes[];
};

static const char *store(struct interner *interner, const void *bytes, size_t size)
{
    const size_t needed = (size + 8) & ~(size_t)7;
    struct interner_block *block = interner->blocks;

    if (!block || block->size - block->used < needed) {
        size_t block_size = block ? 2 * block->size : FIRST_BLOCK_BYTES;
        if (block_size > MAX_BLOCK_BYTES)
            block_size = MAX_BLOCK_BYTES;
        if (block_size < needed)
            block_size = needed;
        block = malloc(sizeof *block + block_size);
        if (!block)
            return NULL;
        *block = (struct interner_block){.previous = interner->blocks, .size = block_size};
        interner->blocks = block;
    }
    char *const copy = block->bytes + block->used;
    block->used += needed;
    if (size > 0)
        memcpy(copy, bytes, size);
    copy[size] = '\0';
    return copy;
}

static uint32_t find(const struct interner *interner, uint64_t hash, const void *bytes, size_t size)
{
    struct hash_search search = hash_index_search(&interner->index, hash);
    for (uint32_t at; hash_index_next(&interner->index, &search, &at);) {
        const struct interned *entry = &interner->entries.items[at];
        if (entry->size == size && (size == 0 || memcmp(entry->bytes, bytes, size) == 0))
            return at;
    }
    return INTERNER_NONE;
}

uint32_t interner_find(const struct interner *interner, const void *bytes, size_t size)
{
    return find(interner, hash_bytes(bytes, size), bytes, size);
}

uint32_t interner_add(struct interner *interner, const void *bytes, size_t size)
{
    const uint64_t hash = hash_bytes(bytes, size);
    const uint32_t known = find(interner, hash, bytes, size);
    if (known != INTERNER_NONE)
        return known;

    const uint32_t number = (uint32_t)interner->entries.count;
    if (!vec_reserve(&interner->entries, 1))
        return INTERNER_NONE;
    const char *const copy = store(interner, bytes, size);
    if (!copy || !hash_index_add(&interner->index, hash, number))
        return INTERNER_NONE;
    interner->entries.items[interner->entries.count++] = (struct interned){copy, size};
    return number;
}

void interner_free(struct interner *interner)
{
    while (interner->blocks) {
        struct interner_block *const block = interner->blocks;
        interner->blocks = block->previous;
        free(block);
    }
    vec_free(&interner->entries);
    hash_index_free(&interner->index);
}
