/* string_set.h: numbers some of one profile's strings 0, 1, 2... in order of first sight.
 *
 * It goes by their addresses, so a string that a million entries share costs the same however long
 * it is, and work on it can be done once. A zeroed set is empty. */
#ifndef WICK_PROFILE_STRING_SET_H
#define WICK_PROFILE_STRING_SET_H

#include "base/interner.h"

struct string_set {
    VEC(const char *) strings;
    struct hash_index index;
};

/* Gives the string's number, adding it if it is new. Returns false if memory ran out. */
bool string_set_add(struct string_set *set, const char *text, uint32_t *number);

void string_set_free(struct string_set *set);

/* Copies a profile's strings into one other interner, hashing the text of each only once. */
struct string_map {
    struct string_set originals;
    VEC(const char *) copies; /* By the original's number. */
};

/* Returns the interner's copy, or NULL if memory ran out. */
const char *string_map_intern(struct string_map *map, struct interner *interner, const char *text);

void string_map_free(struct string_map *map);

#endif
