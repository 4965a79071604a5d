/* free_sized.c: C23's, which few allocators have yet. */
// clang-format off
#define FAMILY(X) \
    X(free_sized, FREE) X(free_aligned_sized, FREE)
// clang-format on

#include "wrap/family.h"
