#include "symbols/range_map.h"

/* Moves `*next` to the first range that ends after `at`, and returns it if it covers `at`.
 * Lowers `*limit` to the next address at which that answer changes. */
static const struct named_range *advance(const range_map_layer *layer, size_t *next, uint64_t at,
                                         uint64_t *limit)
{
    while (*next < layer->count && layer->items[*next].end <= at)
        ++*next;
    if (*next == layer->count)
        return NULL;

    const struct named_range *const range = &layer->items[*next];
    const bool covers = range->start <= at;
    const uint64_t change = covers ? range->end : range->start;
    if (change < *limit)
        *limit = change;
    return covers ? range : NULL;
}

static bool append_range(range_map_layer *layer, struct named_range range)
{
    struct named_range *const last = layer->count > 0 ? &layer->items[layer->count - 1] : NULL;

    if (!last || last->end != range.start || last->name != range.name ||
        last->contested != range.contested)
        return vec_push(layer, range);
    last->end = range.end;
    return true;
}

static bool merge(const range_map_layer *older, const range_map_layer *newer,
                  range_map_layer *merged)
{
    size_t next_older = 0;
    size_t next_newer = 0;

    if (!vec_reserve(merged, older->count + newer->count))
        return false;
    for (uint64_t at = 0, limit; at < UINT64_MAX; at = limit) {
        limit = UINT64_MAX;
        const struct named_range *const below = advance(older, &next_older, at, &limit);
        const struct named_range *const above = advance(newer, &next_newer, at, &limit);
        const struct named_range *const top = above ?: below;
        if (!top)
            continue;
        const bool contested =
            top->contested || (below && (below->contested || below->name != top->name));
        if (!append_range(merged, (struct named_range){at, limit, top->name, contested}))
            return false;
    }
    return true;
}

static bool merge_top_layers(struct range_map *map)
{
    while (map->layers.count >= 2) {
        range_map_layer *const newer = &map->layers.items[map->layers.count - 1];
        range_map_layer *const older = newer - 1;
        range_map_layer merged = {0};

        if (older->count > 2 * newer->count)
            break;
        const bool ok = merge(older, newer, &merged);
        vec_free(older);
        vec_free(newer);
        *older = merged;
        map->layers.count--;
        if (!ok)
            return false;
    }
    return true;
}

/* A JIT mostly works upwards, which extends the top layer. */
static bool extends_top_layer(const struct range_map *map, uint64_t start)
{
    if (map->layers.count == 0)
        return false;
    const range_map_layer *const top = &map->layers.items[map->layers.count - 1];
    return top->items[top->count - 1].end <= start;
}

bool range_map_set(struct range_map *map, uint64_t start, uint64_t end, uint32_t name)
{
    if (start >= end)
        return true;
    if (!extends_top_layer(map, start) && !vec_push(&map->layers, (range_map_layer){0}))
        return false;
    return append_range(&map->layers.items[map->layers.count - 1],
                        (struct named_range){start, end, name, false}) &&
           merge_top_layers(map);
}

static int compare_address(const void *key, const void *item)
{
    const uint64_t address = *(const uint64_t *)key;
    const struct named_range *const range = item;
    return (address >= range->end) - (address < range->start);
}

bool range_map_find(const struct range_map *map, uint64_t address, uint32_t *name, bool *contested)
{
    bool found = false;

    *contested = false;
    for (size_t i = 0; i < map->layers.count; i++) {
        const range_map_layer *const layer = &map->layers.items[i];
        const struct named_range *const range =
            bsearch(&address, layer->items, layer->count, sizeof *range, compare_address);
        if (!range)
            continue;
        *contested |= range->contested || (found && range->name != *name);
        *name = range->name;
        found = true;
    }
    return found;
}

size_t range_map_count(const struct range_map *map)
{
    size_t count = 0;

    for (size_t i = 0; i < map->layers.count; i++)
        count += map->layers.items[i].count;
    return count;
}

void range_map_free(struct range_map *map)
{
    vec_for_each (layer, &map->layers)
        vec_free(layer);
    vec_free(&map->layers);
}
