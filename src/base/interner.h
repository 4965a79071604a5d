/* interner.h: numbers distinct byte strings 0, 1, 2... in order of first sight.
 * A zeroed interner is empty. */
#ifndef WICK_BASE_INTERNER_H
#define WICK_BASE_INTERNER_H

#include "base/hash_index.h"
#include "base/vec.h"

#define INTERNER_NONE UINT32_MAX

struct interned {
    const char *bytes; /* Followed by a NUL and 8-byte aligned. Valid until `interner_free`. */
    size_t size;
};

struct interner {
    VEC(struct interned) entries;
    struct hash_index index;
    struct interner_block *blocks;
};

/* Returns the number of the string, copying it if it is new; INTERNER_NONE if memory ran out. */
uint32_t interner_add(struct interner *interner, const void *bytes, size_t size);

/* Returns INTERNER_NONE if the string was never added. */
uint32_t interner_find(const struct interner *interner, const void *bytes, size_t size);

static inline uint32_t interner_add_text(struct interner *interner, const char *text)
{
    return interner_add(interner, text, strlen(text));
}

static inline const char *interner_text(const struct interner *interner, uint32_t number)
{
    return interner->entries.items[number].bytes;
}

void interner_free(struct interner *interner);

#endif
