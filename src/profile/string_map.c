#include "profile/string_map.h"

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
