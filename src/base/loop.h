/* loop.h: the agent's one thread waits here, and calls back for each readable descriptor. */
#ifndef WICK_BASE_LOOP_H
#define WICK_BASE_LOOP_H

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

/* Stops watching, and leaves the descriptor open for `loop_remove`. */
void loop_pause(const struct loop *loop, const struct watch *watch);

/* Closes the descriptor, if there is one. */
void loop_remove(const struct loop *loop, struct watch *watch);

/* Calls back once, at a time on the monotonic clock. Must not move while it is in the loop. */
struct alarm {
    struct watch watch;
    void (*ring)(void *context);
    void *context;
};

/* Takes a descriptor, until `loop_remove` is given its watch. It starts unset. */
bool loop_add_alarm(const struct loop *loop, struct alarm *alarm, void (*ring)(void *context),
                    void *context);

/* Replaces any earlier time. INT64_MAX unsets it. */
void alarm_set(const struct alarm *alarm, int64_t deadline_ns);

/* Handles one event, so that a callback may remove any watch, or returns at `deadline_ns` on the
 * monotonic clock. */
void loop_wait(const struct loop *loop, int64_t deadline_ns);

#endif
