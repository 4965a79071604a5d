/* hook_shapes.h: the two shapes of nearly every allocator hook. Each is a test and a tail call,
 * with the rest out of line. `real` is the function to go on to; `PARAMETERS` and `ARGUMENTS` are
 * in parentheses. An exception from `real` passes through, with nothing left half done. */
#ifndef WICK_PROBE_MEMORY_HOOK_SHAPES_H
#define WICK_PROBE_MEMORY_HOOK_SHAPES_H

#include "probe/memory/heap.h"

// NOLINTBEGIN(bugprone-macro-parentheses): these are lists and specifiers

/* The slow half is reached by a jump, so its return address is the host's. */
#define ALLOCATING_HOOK(linkage, name, real, PARAMETERS, ARGUMENTS, size)               \
    __attribute__((noinline)) static void *name##_due PARAMETERS                        \
    {                                                                                   \
        const uint32_t multiple = heap_choose(size, __builtin_return_address(0));       \
        return multiple ? heap_record(real ARGUMENTS, size, multiple) : real ARGUMENTS; \
    }                                                                                   \
    linkage void *name PARAMETERS                                                       \
    {                                                                                   \
        return heap_is_due(size) ? name##_due ARGUMENTS : real ARGUMENTS;               \
    }

/* The first parameter must be called `block`. */
#define FREEING_HOOK(linkage, name, real, PARAMETERS, ARGUMENTS)    \
    __attribute__((noinline)) static void name##_sampled PARAMETERS \
    {                                                               \
        heap_forget(block);                                         \
        real ARGUMENTS;                                             \
    }                                                               \
    linkage void name PARAMETERS                                    \
    {                                                               \
        if (__builtin_expect(block_may_be_sampled(block), 0))       \
            name##_sampled ARGUMENTS;                               \
        else                                                        \
            real ARGUMENTS;                                         \
    }

/* A resized block counts as freed and newly allocated. NULL means failure, unless the size is 0. */
#define RESIZING_HOOK(linkage, name, real, PARAMETERS, ARGUMENTS, size)                         \
    __attribute__((noinline)) static void *name##_slowly PARAMETERS                             \
    {                                                                                           \
        const uint32_t multiple =                                                               \
            heap_is_due(size) ? heap_choose(size, __builtin_return_address(0)) : 0;             \
        const struct block old = heap_forget(block_may_be_sampled(block) ? block : NULL);       \
        if (multiple == 0 && old.address == 0)                                                  \
            return real ARGUMENTS;                                                              \
        void *const resized = real ARGUMENTS;                                                   \
        if (!resized && (size) != 0)                                                            \
            heap_restore(&old);                                                                 \
        return heap_record(resized, size, multiple);                                            \
    }                                                                                           \
    linkage void *name PARAMETERS                                                               \
    {                                                                                           \
        if (__builtin_expect((size) >= heap_bytes_to_sample || block_may_be_sampled(block), 0)) \
            return name##_slowly ARGUMENTS;                                                     \
        heap_bytes_to_sample -= (size);                                                         \
        return real ARGUMENTS;                                                                  \
    }

// NOLINTEND(bugprone-macro-parentheses)

/* A product that overflows is an allocation that fails. */
static inline size_t array_bytes(size_t count, size_t size)
{
    size_t bytes;
    return __builtin_mul_overflow(count, size, &bytes) ? SIZE_MAX : bytes;
}

#endif
