/* entry_point.h: a way into an allocator, and the hook in front of it. A hook is a test and a tail
 * call, with the rest out of line. An exception from the allocator passes through.
 *
 * One entry point may call another, and so pass a second hook. Only the outer one must count. So an
 * entry point is watched for its first calls and whenever it is sampled, and for good once it has
 * been seen to do that. */
#ifndef WICK_PROBE_MEMORY_ENTRY_POINT_H
#define WICK_PROBE_MEMORY_ENTRY_POINT_H

#include "probe/memory/blocks.h"
#include "probe/memory/heap.h"

#include <string.h>

/* None takes more than three words, so one signature passes them all on. */
typedef uintptr_t word;
struct entry_point;
typedef void *entry_function(word a, word b, word c, struct entry_point *entry);

/* Named for a function that has it. */
enum entry_shape {
    LIKE_MALLOC,
    LIKE_CALLOC,
    LIKE_MEMALIGN,
    LIKE_POSIX_MEMALIGN,
    LIKE_REALLOC,
    LIKE_REALLOCARRAY,
    LIKE_FREE,
    LIKE_STRDUP,
    LIKE_STRNDUP
};

struct entry_point {
    entry_function *_Atomic next; /* The allocator's function, or `entry_watch`. */
    void *const
        *real; /* Where that function is found. If it is NULL there, `real_resolve` helps. */
    uint8_t shape;
    _Atomic uint8_t n_plain_calls, n_nested_calls;
};

#define ENTRY_POINT(real, shape)                         \
    {                                                    \
        entry_watch, (void *const *)&(real), shape, 0, 0 \
    }

/* A hook reaches these by a jump, so their return address is the host's. */
entry_function entry_watch, entry_allocate, entry_resize, entry_release;

/* A product that overflows is an allocation that fails. */
static inline size_t entry_size(enum entry_shape shape, word a, word b, word c)
{
    size_t bytes;
    if (shape == LIKE_STRDUP || shape == LIKE_STRNDUP) /* mimalloc's take NULL. */
        return a ? 1 + strnlen((const char *)a, shape == LIKE_STRDUP ? PTRDIFF_MAX : b) : 0;
    if (shape == LIKE_CALLOC || shape == LIKE_REALLOCARRAY)
        return __builtin_mul_overflow(shape == LIKE_CALLOC ? a : c, b, &bytes) ? SIZE_MAX : bytes;
    return shape == LIKE_MALLOC ? a : shape == LIKE_POSIX_MEMALIGN ? c : b;
}

/* The body of a hook. `shape` is a constant. */
__attribute__((always_inline)) static inline void *
entry_pass(word a, word b, word c, struct entry_point *entry, enum entry_shape shape)
{
    const size_t size = entry_size(shape, a, b, c);
    if (shape == LIKE_FREE) {
        if (__builtin_expect(block_may_be_sampled((void *)a), 0))
            return entry_release(a, b, c, entry);
    } else if (shape == LIKE_REALLOC || shape == LIKE_REALLOCARRAY) {
        if (__builtin_expect(size >= heap_thread.bytes_to_sample || block_may_be_sampled((void *)a),
                             0))
            return entry_resize(a, b, c, entry);
        heap_thread.bytes_to_sample -= size;
    } else if (heap_is_due(size)) {
        return entry_allocate(a, b, c, entry);
    }
    return atomic_load_explicit(&entry->next, memory_order_relaxed)(a, b, c, entry);
}

// NOLINTBEGIN(bugprone-macro-parentheses): it defines a function
#define ENTRY_HOOK(hook, entry, shape)               \
    void *hook(word a, word b, word c)               \
    {                                                \
        return entry_pass(a, b, c, &(entry), shape); \
    }
// NOLINTEND(bugprone-macro-parentheses)

/* What every allocator has. glibc's other ways in, such as reallocarray and strdup, and libstdc++'s
 * new and delete, call these. */
// clang-format off
#define STANDARD_ENTRY_POINTS(X, ...) \
    X(malloc, LIKE_MALLOC, __VA_ARGS__) X(free, LIKE_FREE, __VA_ARGS__) \
    X(calloc, LIKE_CALLOC, __VA_ARGS__) X(realloc, LIKE_REALLOC, __VA_ARGS__) \
    X(aligned_alloc, LIKE_MEMALIGN, __VA_ARGS__) X(memalign, LIKE_MEMALIGN, __VA_ARGS__) \
    X(posix_memalign, LIKE_POSIX_MEMALIGN, __VA_ARGS__) X(valloc, LIKE_MALLOC, __VA_ARGS__) \
    X(pvalloc, LIKE_MALLOC, __VA_ARGS__)
// clang-format on

#endif
