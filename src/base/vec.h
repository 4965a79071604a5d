/* vec.h: growable arrays. A zeroed one is empty. Growing moves the items, and on failure returns
 * false and leaves the array as it was. The macros evaluate `vec` more than once. */
#ifndef WICK_BASE_VEC_H
#define WICK_BASE_VEC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#define ARRAY_COUNT(array) (sizeof(array) / sizeof((array)[0]))

// NOLINTBEGIN(bugprone-macro-parentheses,bugprone-sizeof-expression): types, and arrays of pointers
#define VEC(type)        \
    struct {             \
        type *items;     \
        size_t count;    \
        size_t capacity; \
    }

/* Makes room for `extra` more items. */
#define vec_reserve(vec, extra)                                                                   \
    ((vec)->capacity - (vec)->count >= (size_t)(extra) || ({                                      \
         void *const grown_ =                                                                     \
             vec_grow((vec)->items, &(vec)->capacity, (vec)->count, extra, sizeof *(vec)->items); \
         if (grown_)                                                                              \
             (vec)->items = grown_;                                                               \
         grown_ != NULL;                                                                          \
     }))

#define vec_push(vec, ...) \
    (vec_reserve(vec, 1) && ((vec)->items[(vec)->count] = (__VA_ARGS__), (vec)->count++, true))

#define vec_append(vec, source, n)                                                          \
    ((n) == 0 || (vec_reserve(vec, n) &&                                                    \
                  (memcpy((vec)->items + (vec)->count, source, (n) * sizeof *(vec)->items), \
                   (vec)->count += (n), true)))

#define vec_free(vec) (free((vec)->items), (vec)->items = NULL, (vec)->count = (vec)->capacity = 0)

/* Declares `item`, a pointer to each item in turn. The array must not grow meanwhile. */
#define vec_for_each(item, vec)                          \
    for (__typeof__(&*(vec)->items) item = (vec)->items; \
         item && item < (vec)->items + (vec)->count; item++)
// NOLINTEND(bugprone-macro-parentheses,bugprone-sizeof-expression)

/* For the macros: returns the moved items and updates `capacity`, or returns NULL. */
void *vec_grow(void *items, size_t *capacity, size_t count, size_t extra, size_t item_size);

#endif
