/* pool.h: numbers distinct byte strings, as an interner does, but can forget those that are no
 * longer used. The others keep their numbers. A zeroed pool is empty. */
#ifndef WICK_COLLECT_POOL_H
#define WICK_COLLECT_POOL_H

#include "base/hash_index.h"
#include "base/vec.h"

#define POOL_NONE UINT32_MAX

enum { POOL_MAX_ENTRIES = 1 << 20 };

struct pool_entry {
    char *bytes; /* Followed by a NUL. NULL if the number is free. */
    uint32_t size;
    bool is_marked;
};

struct pool {
    VEC(struct pool_entry) entries;
    struct hash_index index;
    size_t first_free; /* No lower number is. */
};

/* Returns POOL_NONE if the string is new and there is no room. */
uint32_t pool_add(struct pool *pool, const void *bytes, size_t size);

static inline const char *pool_text(const struct pool *pool, uint32_t number)
{
    return pool->entries.items[number].bytes;
}

static inline void pool_mark(struct pool *pool, uint32_t number)
{
    pool->entries.items[number].is_marked = true;
}

/* Forgets what has not been marked since the last sweep. */
void pool_sweep(struct pool *pool);

void pool_free(struct pool *pool);

#endif
