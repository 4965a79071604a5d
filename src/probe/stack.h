/* stack.h: walks a stack of this process without ever faulting. Async-signal-safe. */
#ifndef WICK_PROBE_STACK_H
#define WICK_PROBE_STACK_H

#include "probe/threads.h"
#include "unwind/unwind.h"

struct stack_walk {
    size_t n_frames;
    bool truncated;
    bool lost; /* The ring had no room to tell the agent of a module. */
};

/* Walks the calling thread's stack from `registers`, into room for ARENA_MAX_FRAMES. */
struct stack_walk stack_capture(const struct thread *thread,
                                const struct unwind_registers *registers, uint64_t *frames);

/* A stack of that one function, or of none for NULL. */
struct stack_walk stack_of_function(const void *function, uint64_t *frames);

#endif
