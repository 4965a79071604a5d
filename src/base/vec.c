#include "base/vec.h"

enum { FIRST_CAPACITY = 8 };

void *vec_grow(void *items, size_t *capacity, size_t count, size_t extra, size_t item_size)
{
    size_t wanted;
    if (__builtin_add_overflow(count, extra, &wanted))
        return NULL;
    if (wanted < *capacity + *capacity / 2)
        wanted = *capacity + *capacity / 2;
    if (wanted < FIRST_CAPACITY)
        wanted = FIRST_CAPACITY;

    void *const grown = reallocarray(items, wanted, item_size);
    if (grown)
        *capacity = wanted;
    return grown;
}
