/* wick/wrap.h: how libwick-wrap.a presents a linked-in allocator to libwick.so. A program only
 * links the archive, and has no use for this header. */
#ifndef WICK_WRAP_H
#define WICK_WRAP_H

#include <stddef.h>
#include <stdint.h>

#include <wick/api.h>

WICK_API_BEGIN

/* Where the sizes and the block are among a function's arguments. Named for one that has it. */
enum wick_wrap_shape {
    WICK_LIKE_MALLOC,
    WICK_LIKE_CALLOC,
    WICK_LIKE_MEMALIGN,
    WICK_LIKE_POSIX_MEMALIGN,
    WICK_LIKE_REALLOC,
    WICK_LIKE_REALLOCARRAY,
    WICK_LIKE_FREE,
    WICK_LIKE_STRDUP,
    WICK_LIKE_STRNDUP
};

struct wick_wrapped;
typedef void *wick_wrap_function(uintptr_t a, uintptr_t b, uintptr_t c, struct wick_wrapped *self);

/* A function of up to three arguments. `wrapper` jumps to `hook`, or to `next` for a call that
 * `struct wick_heap_thread` shows to be of no interest. Both start as `real`. */
struct wick_wrapped {
    wick_wrap_function *next;
    uint64_t opaque[3];
    wick_wrap_function *hook, *real;
    intptr_t thread_offset; /* From the thread pointer to `wick_heap_thread`; 0 with no hook. */
    void *(*wrapper)(uintptr_t a, uintptr_t b, uintptr_t c);
    const char *name;
    enum wick_wrap_shape shape;
};

/* For a constructor. Gives each its hook, if the heap may be recorded. */
void wick_heap_wrap(struct wick_wrapped *const *functions, size_t count);

WICK_API_END

#endif
