/* string_set.h: numbers some of one profile's strings 0, 1, 2... in order of first sight.
 *
 * It goes by their addresses, so a string that a million entries share costs the same however long
 * it is, and work on it can be done once. A zeroed set is empty. */
#ifndef WICK_PROFILE_STRING_SET_H
#define WICK_PROFILE_STRING_SET_H

#include "base/hash_index.h"
#include "base/vec.h"

struct string_set {
    VEC(const char *) strings;
    struct hash_index index;
};

/* Gives the string's number, adding it if it is new. Returns false if memory ran out. */
bool string_set_add(struct string_set *set, const char *text, uint32_t *number);

void string_set_free(struct string_set *set);

#endif
