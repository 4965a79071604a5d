/* malloc.c: hooks for the functions that every allocator has. glibc's other ways in, such as
 * reallocarray and strdup, and libstdc++'s new and delete, call these. */
#include "probe/memory/hook_shapes.h"
#include "probe/real.h"

#include <malloc.h>
#include <stdlib.h>

ALLOCATING_HOOK(HOOK, malloc, real_functions.malloc, (size_t size), (size), size)
ALLOCATING_HOOK(HOOK, calloc, REAL(calloc), (size_t count, size_t size), (count, size),
                array_bytes(count, size))
ALLOCATING_HOOK(HOOK, aligned_alloc, REAL(aligned_alloc), (size_t alignment, size_t size),
                (alignment, size), size)
ALLOCATING_HOOK(HOOK, memalign, REAL(memalign), (size_t alignment, size_t size), (alignment, size),
                size)
ALLOCATING_HOOK(HOOK, valloc, REAL(valloc), (size_t size), (size), size)
ALLOCATING_HOOK(HOOK, pvalloc, REAL(pvalloc), (size_t size), (size), size)
RESIZING_HOOK(HOOK, realloc, REAL(realloc), (void *block, size_t size), (block, size), size)
FREEING_HOOK(HOOK, free, real_functions.free, (void *block), (block))

HOOK void cfree(void *) __THROW __attribute__((alias("free")));

HOOK int posix_memalign(void **block, size_t alignment, size_t size)
{
    if (!heap_is_due(size))
        return REAL(posix_memalign)(block, alignment, size);
    const uint32_t multiple = heap_choose(size, __builtin_return_address(0));
    const int error = REAL(posix_memalign)(block, alignment, size);
    if (error == 0)
        heap_record(*block, size, multiple);
    return error;
}
