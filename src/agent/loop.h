/* loop.h: the agent's one thread waits here, and calls back for each readable descriptor. */
#ifndef WICK_AGENT_LOOP_H
#define WICK_AGENT_LOOP_H

#include <stdbool.h>
#include <stdint.h>

/* Must not move while it is in the loop. */
struct watch {
    int fd; /* -1 once removed. */
    void (*ready)(void *context);
    void *context;
};

struct loop {
    int epoll;
};

bool loop_open(struct loop *loop);

/* Takes over the descriptor. On failure it is closed. */
bool loop_add(const struct loop *loop, struct watch *watch);

/* Closes the descriptor, if there is one. */
void loop_remove(const struct loop *loop, struct watch *watch);

/* Handles one event, so that a callback may remove any watch, or returns at `deadline_ns` on the
 * monotonic clock. */
void loop_wait(const struct loop *loop, int64_t deadline_ns);

#endif
