/* malloc.c: the exported hooks for the functions that every allocator has. */
#include "probe/memory/entry_point.h"
#include "probe/real.h"

#define DEFINE(name, shape, ...)                                                      \
    static struct entry_point entry_##name = ENTRY_POINT(real_functions.name, shape); \
    HOOK void *hook_##name(word a, word b, word c) __asm__(#name);                    \
    ENTRY_HOOK(hook_##name, entry_##name, shape)

STANDARD_ENTRY_POINTS(DEFINE, )

HOOK void *hook_cfree(word a, word b, word c) __asm__("cfree") __attribute__((alias("free")));
