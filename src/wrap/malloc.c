/* malloc.c: what libc has too. */
// clang-format off
#define FAMILY(X) \
    X(malloc, MALLOC) X(valloc, MALLOC) X(pvalloc, MALLOC) X(calloc, CALLOC) \
    X(aligned_alloc, MEMALIGN) X(memalign, MEMALIGN) X(posix_memalign, POSIX_MEMALIGN) \
    X(realloc, REALLOC) X(reallocarray, REALLOCARRAY) X(free, FREE) \
    X(strdup, STRDUP) X(strndup, STRNDUP)
// clang-format on

#include "wrap/family.h"
