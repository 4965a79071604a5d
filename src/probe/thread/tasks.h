/* tasks.h: the process's threads as /proc lists them, followed or not. Async-signal-safe. */
#ifndef WICK_PROBE_THREAD_TASKS_H
#define WICK_PROBE_THREAD_TASKS_H

#include "sys/thread_status.h"

#include <sys/types.h>

struct task {
    pid_t tid;
    int directory; /* With the path, for `thread_status_read`. */
    char status_path[sizeof "2147483647/status"];
};

/* Returns false if there is no list. */
bool tasks_visit(void (*visit)(const struct task *task, void *context), void *context);

/* libc lets no program block the signal that it uses for setuid. So a mask that has it is libc's or
 * ours, and lasts a moment. */
static inline bool tasks_mask_is_brief(uint64_t mask)
{
    enum { LIBC_SETXID_SIGNAL = 33 };
    return mask >> (LIBC_SETXID_SIGNAL - 1) & 1;
}

/* Waits until every other thread has been seen outside the probe's code, with no signal on its way
 * in. From then on each heeds what the caller stored before. It gives up after about a second.
 * Without `may_list`, or without /proc, it can only give them time. */
void tasks_wait_outside_probe(bool may_list);

#endif
