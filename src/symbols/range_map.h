/* range_map.h: address ranges painted over one another, each with a name.
 *
 * They are kept in sorted layers without overlaps, oldest first. A layer is merged into the one
 * below once it is half as large, so painting takes O(log n) on average and a lookup O(log^2 n),
 * however often a JIT reuses an address. A zeroed overlay is empty. */
#ifndef WICK_SYMBOLS_RANGE_MAP_H
#define WICK_SYMBOLS_RANGE_MAP_H

#include "base/vec.h"

#include <stdint.h>

struct patch {
    uint64_t start;
    uint64_t end; /* Exclusive. */
    uint32_t name;
    bool contested; /* It was painted over another name. */
};

typedef VEC(struct patch) overlay_layer;

struct overlay {
    VEC(overlay_layer) layers;
};

/* Returns false if memory ran out; the overlay must then be freed. */
bool overlay_paint(struct overlay *overlay, uint64_t start, uint64_t end, uint32_t name);

/* Gives the newest name at `address` and whether there were others, or returns false. */
bool overlay_find(const struct overlay *overlay, uint64_t address, uint32_t *name, bool *contested);

size_t overlay_count(const struct overlay *overlay);

/* Leaves it empty. */
void overlay_free(struct overlay *overlay);

#endif
