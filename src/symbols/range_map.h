/* range_map.h: names for address ranges, where a newer range hides what it overlaps.
 *
 * They are kept in sorted layers without overlaps, oldest first. A layer is merged into the one
 * below once it is half as large, so setting takes O(log n) on average and a lookup O(log^2 n),
 * however often a JIT reuses an address. A zeroed map is empty. */
#ifndef WICK_SYMBOLS_RANGE_MAP_H
#define WICK_SYMBOLS_RANGE_MAP_H

#include "base/vec.h"

#include <stdint.h>

struct named_range {
    uint64_t start;
    uint64_t end; /* Exclusive. */
    uint32_t name;
    bool contested; /* It hides another name. */
};

typedef VEC(struct named_range) range_map_layer;

struct range_map {
    VEC(range_map_layer) layers;
};

/* Returns false if memory ran out; the map must then be freed. */
bool range_map_set(struct range_map *map, uint64_t start, uint64_t end, uint32_t name);

/* Gives the newest name at `address` and whether there were others, or returns false. */
bool range_map_find(const struct range_map *map, uint64_t address, uint32_t *name, bool *contested);

size_t range_map_count(const struct range_map *map);

/* Leaves it empty. */
void range_map_free(struct range_map *map);

#endif
