#include "profile/string_set.h"

bool string_set_add(struct string_set *set, const char *text, uint32_t *number)
{
    const uint64_t hash = hash_pair((uintptr_t)text, 0);
    struct hash_search search = hash_index_search(&set->index, hash);
    while (hash_index_next(&set->index, &search, number))
        if (set->strings.items[*number] == text)
            return true;
    *number = (uint32_t)set->strings.count;
    return vec_push(&set->strings, text) && hash_index_add(&set->index, hash, *number);
}

void string_set_free(struct string_set *set)
{
    vec_free(&set->strings);
    hash_index_free(&set->index);
}

const char *string_map_intern(struct string_map *map, struct interner *interner, const char *text)
{
    uint32_t at;
    if (!vec_reserve(&map->copies, 1) || !string_set_add(&map->originals, text, &at))
        return NULL;
    if (at == map->copies.count) {
        const uint32_t number = interner_add_text(interner, text);
        map->copies.items[map->copies.count++] =
            number == INTERNER_NONE ? NULL : interner_text(interner, number);
    }
    return at < map->copies.count ? map->copies.items[at] : NULL;
}

void string_map_free(struct string_map *map)
{
    string_set_free(&map->originals);
    vec_free(&map->copies);
}
