/* range_index.h: finds the address ranges that cover an address. Ranges may nest and overlap.
 * Add them all, sort once, then search. A zeroed index is empty. */
#ifndef WICK_SYMBOLS_RANGE_INDEX_H
#define WICK_SYMBOLS_RANGE_INDEX_H

#include "base/vec.h"

#include <stdint.h>

/* A search gives up after this many overlapping ranges. */
enum { RANGE_MAX_OVERLAP = 1 << 14 };

struct range {
    uint64_t start;
    uint64_t end;   /* Exclusive. */
    uint32_t value; /* The caller's. */
    uint32_t outer; /* 1 + the position of the last earlier range that covers `start`, or 0. */
};

struct range_index {
    VEC(struct range) ranges;
};

struct range_search {
    uint64_t address;
    uint32_t next; /* As `outer`. */
    uint32_t steps;
};

/* Ignores an empty range. Returns false if memory ran out. */
bool range_index_add(struct range_index *index, uint64_t start, uint64_t end, uint32_t value);
void range_index_sort(struct range_index *index);
void range_index_free(struct range_index *index);

/* The range with the greatest start at or before `address`, covering it or not; or NULL. */
const struct range *range_index_before(const struct range_index *index, uint64_t address);

/* `range_index_next` gives each covering range, latest start and then shortest first; then NULL. */
struct range_search range_index_search(const struct range_index *index, uint64_t address);
const struct range *range_index_next(const struct range_index *index, struct range_search *search);

/* The first range that a search would give. */
const struct range *range_index_find(const struct range_index *index, uint64_t address);

#endif
