/* string_map.h: copies one profile's strings into another interner, hashing the text of each only
 * once. A zeroed map is empty. */
#ifndef WICK_PROFILE_STRING_MAP_H
#define WICK_PROFILE_STRING_MAP_H

#include "base/interner.h"
#include "profile/string_set.h"

struct string_map {
    struct string_set originals;
    VEC(const char *) copies; /* By the original's number. */
};

/* Returns the interner's copy, or NULL if memory ran out. A map serves one interner. */
const char *string_map_intern(struct string_map *map, struct interner *interner, const char *text);

void string_map_free(struct string_map *map);

#endif
