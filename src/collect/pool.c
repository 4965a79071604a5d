#include "collect/pool.h"

uint32_t pool_add(struct pool *pool, const void *bytes, size_t size)
{
    const uint64_t hash = hash_bytes(bytes, size);
    struct hash_search search = hash_index_search(&pool->index, hash);
    for (uint32_t at; hash_index_next(&pool->index, &search, &at);) {
        const struct pool_entry *const entry = &pool->entries.items[at];
        if (entry->size == size && memcmp(entry->bytes, bytes, size) == 0)
            return at;
    }
    while (pool->first_free < pool->entries.count && pool->entries.items[pool->first_free].bytes)
        pool->first_free++;
    const uint32_t number = (uint32_t)pool->first_free;
    if (number == pool->entries.count &&
        (number == POOL_MAX_ENTRIES || !vec_push(&pool->entries, (struct pool_entry){0})))
        return POOL_NONE;
    char *const copy = calloc(1, size + 1);
    if (!copy || !hash_index_add(&pool->index, hash, number)) {
        free(copy);
        return POOL_NONE;
    }
    pool->entries.items[number] =
        (struct pool_entry){memcpy(copy, bytes, size), (uint32_t)size, false};
    return number;
}

void pool_sweep(struct pool *pool)
{
    hash_index_free(&pool->index);
    pool->index = (struct hash_index){0};
    pool->first_free = 0;
    for (uint32_t i = 0; i < pool->entries.count; i++) {
        struct pool_entry *const entry = &pool->entries.items[i];
        if (entry->is_marked) { /* Should this fail, the string merely gets a second number. */
            (void)hash_index_add(&pool->index, hash_bytes(entry->bytes, entry->size), i);
        } else {
            free(entry->bytes);
            entry->bytes = NULL;
        }
        entry->is_marked = false;
    }
}

void pool_free(struct pool *pool)
{
    vec_for_each (entry, &pool->entries)
        free(entry->bytes);
    vec_free(&pool->entries);
    hash_index_free(&pool->index);
    *pool = (struct pool){0};
}
