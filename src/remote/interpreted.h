/* interpreted.h: adds an interpreter's frames to a stack of another process. */
#ifndef WICK_REMOTE_INTERPRETED_H
#define WICK_REMOTE_INTERPRETED_H

#include "remote/modules.h"
#include "remote/process.h"

/* Where the native walk is to leave them. */
uint64_t *interpreted_stack_pointers(void);

struct interpreted_thread {
    pid_t pid, tid;
    const struct remote_module *module; /* The interpreter's. */
    const struct stack_top *top;        /* That the native frames are from, or NULL. */
    uint64_t futex;                     /* That it waits for, or 0. */
};

/* What is remembered of one process's threads. Release it with `free`. */
struct interpreted_threads;

/* Returns false if the stack stays native because the thread had moved on. */
bool interpreted_add_frames(struct interpreted_threads **threads, struct interpreted_thread *thread,
                            uint64_t frames[static REMOTE_MAX_FRAMES], struct unwind_result *stack);

#endif
