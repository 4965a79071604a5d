/* jemalloc.c: jemalloc, as built with the prefix je_. */
// clang-format off
#define FAMILY(X) \
    X(je_malloc, MALLOC) X(je_mallocx, MALLOC) X(je_calloc, CALLOC) X(je_aligned_alloc, MEMALIGN) \
    X(je_posix_memalign, POSIX_MEMALIGN) X(je_realloc, REALLOC) X(je_rallocx, REALLOC) \
    X(je_free, FREE) X(je_dallocx, FREE) X(je_sdallocx, FREE)
// clang-format on

#include "wrap/family.h"
