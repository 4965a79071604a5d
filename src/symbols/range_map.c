#include "symbols/range_map.h"

/* Moves `*next` to the first patch that ends after `at`, and returns it if it covers `at`.
 * Lowers `*limit` to the next address at which that answer changes. */
static const struct patch *advance(const overlay_layer *layer, size_t *next, uint64_t at,
                                   uint64_t *limit)
{
    while (*next < layer->count && layer->items[*next].end <= at)
        ++*next;
    if (*next == layer->count)
        return NULL;

    const struct patch *const patch = &layer->items[*next];
    const bool covers = patch->start <= at;
    const uint64_t change = covers ? patch->end : patch->start;
    if (change < *limit)
        *limit = change;
    return covers ? patch : NULL;
}

static bool append_patch(overlay_layer *layer, struct patch patch)
{
    struct patch *const last = layer->count > 0 ? &layer->items[layer->count - 1] : NULL;

    if (!last || last->end != patch.start || last->name != patch.name ||
        last->contested != patch.contested)
        return vec_push(layer, patch);
    last->end = patch.end;
    return true;
}

static bool merge(const overlay_layer *older, const overlay_layer *newer, overlay_layer *merged)
{
    size_t next_older = 0;
    size_t next_newer = 0;

    if (!vec_reserve(merged, older->count + newer->count))
        return false;
    for (uint64_t at = 0, limit; at < UINT64_MAX; at = limit) {
        limit = UINT64_MAX;
        const struct patch *const below = advance(older, &next_older, at, &limit);
        const struct patch *const above = advance(newer, &next_newer, at, &limit);
        const struct patch *const top = above ?: below;
        if (!top)
            continue;
        const bool contested =
            top->contested || (below && (below->contested || below->name != top->name));
        if (!append_patch(merged, (struct patch){at, limit, top->name, contested}))
            return false;
    }
    return true;
}

static bool merge_top_layers(struct overlay *overlay)
{
    while (overlay->layers.count >= 2) {
        overlay_layer *const newer = &overlay->layers.items[overlay->layers.count - 1];
        overlay_layer *const older = newer - 1;
        overlay_layer merged = {0};

        if (older->count > 2 * newer->count)
            break;
        const bool ok = merge(older, newer, &merged);
        vec_free(older);
        vec_free(newer);
        *older = merged;
        overlay->layers.count--;
        if (!ok)
            return false;
    }
    return true;
}

/* A JIT mostly works upwards, which extends the top layer. */
static bool extends_top_layer(const struct overlay *overlay, uint64_t start)
{
    if (overlay->layers.count == 0)
        return false;
    const overlay_layer *const top = &overlay->layers.items[overlay->layers.count - 1];
    return top->items[top->count - 1].end <= start;
}

bool overlay_paint(struct overlay *overlay, uint64_t start, uint64_t end, uint32_t name)
{
    if (start >= end)
        return true;
    if (!extends_top_layer(overlay, start) && !vec_push(&overlay->layers, (overlay_layer){0}))
        return false;
    return append_patch(&overlay->layers.items[overlay->layers.count - 1],
                        (struct patch){start, end, name, false}) &&
           merge_top_layers(overlay);
}

static int compare_address(const void *key, const void *item)
{
    const uint64_t address = *(const uint64_t *)key;
    const struct patch *const patch = item;
    return (address >= patch->end) - (address < patch->start);
}

bool overlay_find(const struct overlay *overlay, uint64_t address, uint32_t *name, bool *contested)
{
    bool found = false;

    *contested = false;
    for (size_t i = 0; i < overlay->layers.count; i++) {
        const overlay_layer *const layer = &overlay->layers.items[i];
        const struct patch *const patch =
            bsearch(&address, layer->items, layer->count, sizeof *patch, compare_address);
        if (!patch)
            continue;
        *contested |= patch->contested || (found && patch->name != *name);
        *name = patch->name;
        found = true;
    }
    return found;
}

size_t overlay_count(const struct overlay *overlay)
{
    size_t count = 0;

    for (size_t i = 0; i < overlay->layers.count; i++)
        count += overlay->layers.items[i].count;
    return count;
}

void overlay_free(struct overlay *overlay)
{
    vec_for_each (layer, &overlay->layers)
        vec_free(layer);
    vec_free(&overlay->layers);
}
