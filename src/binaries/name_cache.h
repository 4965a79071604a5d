/* name_cache.h: the names found for earlier profiles, by binary and address. Opening a binary's
 * debug file costs far more than the rest of a take, and a steady program shows few new addresses.
 *
 * It has two halves of NAME_CACHE_HALF_BYTES. What is added or found goes to the young one; once
 * that is full, it replaces the old one. So what stays in use stays. A zeroed cache is empty. */
#ifndef WICK_BINARIES_NAME_CACHE_H
#define WICK_BINARIES_NAME_CACHE_H

#include "base/interner.h"
#include "symbols/symbols.h"

enum { NAME_CACHE_HALF_BYTES = 4 << 20 };

/* For all but code, the answer is the name of the one frame. */
enum name_subject { NAME_OF_CODE, NAME_OF_VARIABLE, NAME_OF_ALLOCATOR };

struct name_key {
    uint64_t address;
    uint32_t binary;  /* Its serial. */
    uint32_t subject; /* An `enum name_subject`. */
};

struct name_cache_half {
    struct interner keys;
    VEC(uint32_t) stack_of_key;
    struct interner stacks; /* Arrays of `struct symbol_frame`, which point into `texts`. */
    struct interner texts;
    size_t bytes;
};

struct name_cache {
    struct name_cache_half young, old;
};

/* Returns how many frames there are, or 0 for a miss. They last until `name_cache_trim`. */
size_t name_cache_find(struct name_cache *cache, struct name_key key,
                       const struct symbol_frame **frames);

/* Copies the frames in, if there is room. */
void name_cache_add(struct name_cache *cache, struct name_key key,
                    const struct symbol_frame *frames, size_t count);

/* Makes room if need be. Call before each profile. */
void name_cache_trim(struct name_cache *cache);

void name_cache_free(struct name_cache *cache);

#endif
