/* deadline.h: ends a command after a time, as `timeout` does. That signals its process group, but
 * ours is shared with whoever started wick, so the descendants are signalled one by one. */
#ifndef WICK_LAUNCH_DEADLINE_H
#define WICK_LAUNCH_DEADLINE_H

#include "base/vec.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* A zeroed one never comes. */
struct deadline {
    int64_t at_ns; /* On the monotonic clock. */
    bool has_passed;
    VEC(int) descendants; /* Their pidfds. */
};

/* Sends SIGTERM to the command, once, when it is time. Returns `wait_ms`, which is as for poll, or
 * the time until then if that is shorter. */
int deadline_poll(struct deadline *deadline, pid_t command, int wait_ms);

/* Once the command has ended: sends SIGTERM to the descendants that it has left running. */
void deadline_end_descendants(struct deadline *deadline);

#endif
