/* mimalloc.c: mimalloc's own names. */
// clang-format off
#define FAMILY(X) \
    X(mi_malloc, MALLOC) X(mi_zalloc, MALLOC) X(mi_malloc_small, MALLOC) \
    X(mi_zalloc_small, MALLOC) X(mi_malloc_aligned, MALLOC) X(mi_zalloc_aligned, MALLOC) \
    X(mi_new, MALLOC) X(mi_new_nothrow, MALLOC) X(mi_new_aligned, MALLOC) \
    X(mi_new_aligned_nothrow, MALLOC) X(mi_calloc, CALLOC) X(mi_mallocn, CALLOC) \
    X(mi_calloc_aligned, CALLOC) X(mi_new_n, CALLOC) X(mi_aligned_alloc, MEMALIGN) \
    X(mi_memalign, MEMALIGN) X(mi_posix_memalign, POSIX_MEMALIGN) X(mi_realloc, REALLOC) \
    X(mi_rezalloc, REALLOC) X(mi_realloc_aligned, REALLOC) X(mi_reallocn, REALLOCARRAY) \
    X(mi_recalloc, REALLOCARRAY) X(mi_reallocarray, REALLOCARRAY) X(mi_free, FREE) \
    X(mi_free_size, FREE) X(mi_free_aligned, FREE) X(mi_free_size_aligned, FREE) X(mi_cfree, FREE) \
    X(mi_strdup, STRDUP) X(mi_strndup, STRNDUP)
// clang-format on

#include "wrap/family.h"
