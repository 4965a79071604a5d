/* tcmalloc.c: gperftools' own names. */
// clang-format off
#define FAMILY(X) \
    X(tc_malloc, MALLOC) X(tc_new, MALLOC) X(tc_newarray, MALLOC) X(tc_calloc, CALLOC) \
    X(tc_memalign, MEMALIGN) X(tc_posix_memalign, POSIX_MEMALIGN) X(tc_realloc, REALLOC) \
    X(tc_free, FREE) X(tc_free_sized, FREE) X(tc_cfree, FREE) X(tc_delete, FREE) \
    X(tc_deletearray, FREE)
// clang-format on

#include "wrap/family.h"
