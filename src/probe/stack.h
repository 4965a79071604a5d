/* stack.h: walks a stack of this process without ever faulting. Async-signal-safe. */
#ifndef WICK_PROBE_STACK_H
#define WICK_PROBE_STACK_H

#include "probe/threads.h"
#include "unwind/unwind.h"

struct stack_walk {
    size_t n_frames; /* 0 if the ring had no room to tell the agent of a module. */
    bool truncated;
};

/* Walks the calling thread's stack from `registers`, into room for ARENA_MAX_FRAMES. */
struct stack_walk stack_capture(const struct thread *thread,
                                const struct unwind_registers *registers, uint64_t *frames);

#endif
