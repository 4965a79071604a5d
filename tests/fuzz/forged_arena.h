/* forged_arena.h: an arena in this process, and plausible contents for it. */
#ifndef WICK_FUZZ_FORGED_ARENA_H
#define WICK_FUZZ_FORGED_ARENA_H

#include "target.h"

#include "arena/sites.h"
#include "arena/spans.h"

/* Every kind that lives in an arena is on. */
extern const struct settings forged_settings;

/* Then come the ring's words, and the rest is the sites. */
struct forged_header {
    uint32_t ring_words;
    uint32_t options; /* For the target. */
    uint64_t counters[ARENA_COUNTERS];
};

/* Returns the arena's descriptor. There must be a whole header. */
int forged_arena_open(const uint8_t *bytes, size_t size);

/* Appends what an honest process might have written, and gives a row that refers to its span. */
struct span_row forged_arena_describe(byte_vec *seed, uint32_t options, uint64_t amount);

#endif
