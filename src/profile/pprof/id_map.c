#include "profile/pprof/id_map.h"

bool id_map_add(struct id_map *map, uint64_t file_id)
{
    if (map->others.count == 0 && file_id == (uint64_t)map->n_dense + 1) {
        map->n_dense++;
        return true;
    }
    return vec_push(&map->others, file_id) &&
           hash_index_add(&map->index, hash_pair(file_id, 0), (uint32_t)map->others.count - 1);
}

wick_id id_map_find_other(const struct id_map *map, uint64_t file_id)
{
    struct hash_search search = hash_index_search(&map->index, hash_pair(file_id, 0));
    for (uint32_t at; hash_index_next(&map->index, &search, &at);)
        if (map->others.items[at] == file_id)
            return map->n_dense + at + 1;
    return 0;
}

void id_map_free(struct id_map *map)
{
    vec_free(&map->others);
    hash_index_free(&map->index);
}
