/* stack.h: the call stack at a span's beginning. */
#ifndef WICK_PROBE_SPAN_STACK_H
#define WICK_PROBE_SPAN_STACK_H

#include "probe/span/index.h"
#include "unwind/unwind.h"

/* Where the API was called from. */
struct span_caller {
    uint64_t return_address, sp, fp;
};

/* For the API's functions themselves. It makes them keep a frame pointer. */
#define SPAN_CALLER()                                                                   \
    ((struct span_caller){(uintptr_t)__builtin_return_address(0),                       \
                          (uintptr_t)__builtin_frame_address(0) + 2 * sizeof(uint64_t), \
                          *(const uint64_t *)__builtin_frame_address(0)})

/* Walks into room for ARENA_MAX_FRAMES, and drops `skipped` frames but never the last. It makes no
 * system call if the stack is the thread's own, and its functions have been seen before. */
struct span_frames span_stack_walk(const struct span_caller *caller, size_t skipped,
                                   struct unwind_places *places, uint64_t *frames);

#endif
