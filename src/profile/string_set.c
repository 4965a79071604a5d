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
