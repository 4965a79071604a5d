/* name.h: the calling thread's name, with no system call in a sample. */
#ifndef WICK_PROBE_THREAD_NAME_H
#define WICK_PROBE_THREAD_NAME_H

#include "probe/probe.h"

struct thread_name {
    _Atomic uint32_t version; /* Grows with each change. 0 until it has been read. */
    uint32_t n_renames;       /* The agent's count, as last heeded. */
    char text[ARENA_NAME_BYTES];
};

extern __attribute__((visibility("hidden"))) PROBE_LOCAL struct thread_name own_name;

/* Async-signal-safe. It asks the kernel only the first time, which for a followed thread is as it
 * starts, and when the agent has found that a name was written through /proc. */
const char *thread_name_get(void);

/* Call after the calling thread has been renamed. */
void thread_name_reread(void);

#endif
