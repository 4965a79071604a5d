/* walk.h: walks a stack of this process without ever faulting. Async-signal-safe. */
#ifndef WICK_PROBE_STACK_WALK_H
#define WICK_PROBE_STACK_WALK_H

#include "probe/thread/threads.h"
#include "unwind/unwind.h"

struct stack_walk {
    size_t n_frames;
    bool truncated;
    bool lost; /* The ring had no room to tell the agent of a module. */
};

/* Walks the calling thread's stack from `registers`, into room for ARENA_MAX_FRAMES. */
struct stack_walk stack_capture(const struct thread *thread,
                                const struct unwind_registers *registers, uint64_t *frames);

/* The same from a hook. With a `copy`, it walks that instead, and no further. */
struct stack_walk stack_capture_from(const struct thread *thread, const struct stack_origin *origin,
                                     const struct stack_copy *copy, uint64_t *frames);

/* Returns false if the origin is not on the thread's own stack. */
bool stack_copy(const struct thread *thread, const struct stack_origin *origin,
                struct stack_copy *copy);

/* As `unwind_find_callee`. */
struct unwind_function stack_find_callee(const struct thread *thread, uintptr_t return_address);

/* Copies memory that may be gone. */
bool stack_read(const struct thread *thread, const void *from, void *out, size_t size);

/* A stack of that one function or variable, or of none if it is in no module. */
struct stack_walk stack_of_function(const void *function, uint64_t *frames);

#endif
