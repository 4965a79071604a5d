/* mallocx.c: jemalloc's own functions. */
// clang-format off
#define FAMILY(X) \
    X(mallocx, MALLOC) X(rallocx, REALLOC) X(dallocx, FREE) X(sdallocx, FREE)
// clang-format on

#include "wrap/family.h"
