/* id_map.h: renumbers the ids of one of a file's tables 1, 2, 3... A zeroed map is empty.
 *
 * Most files already count that way, and then the map is one number. */
#ifndef WICK_PROFILE_PPROF_ID_MAP_H
#define WICK_PROFILE_PPROF_ID_MAP_H

#include "base/hash_index.h"
#include "base/vec.h"

#include <wick/profile.h>

struct id_map {
    uint32_t n_dense;     /* The table starts with this many ids that stay as they are. */
    VEC(uint64_t) others; /* The ids of the rest, in order. */
    struct hash_index index;
};

/* Gives the next number to an id that is not in the map. Returns false if memory ran out. */
bool id_map_add(struct id_map *map, uint64_t file_id);

wick_id id_map_find_other(const struct id_map *map, uint64_t file_id);

/* Returns 0 if the id was never added. */
static inline wick_id id_map_find(const struct id_map *map, uint64_t file_id)
{
    return file_id - 1 < map->n_dense ? (wick_id)file_id : id_map_find_other(map, file_id);
}

void id_map_free(struct id_map *map);

#endif
