/* name.h: the calling thread's name, without a system call for every sample. */
#ifndef WICK_PROBE_THREAD_NAME_H
#define WICK_PROBE_THREAD_NAME_H

#include "arena/layout.h"

/* A zeroed one has yet to be read. */
struct thread_name {
    uint32_t uses_left;
    uint32_t renames_seen;
    char text[ARENA_NAME_BYTES];
};

/* Async-signal-safe. */
const char *thread_name_get(struct thread_name *name);

/* Call after any thread has been renamed. */
void thread_name_changed(void);

#endif
