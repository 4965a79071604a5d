/* standby.h: what must outlive an agent, so that `wick run` can start another if it is killed.
 *
 * The two share the sockets that probes connect to, and a page of state. The agent also sends each
 * arena, which `wick run` maps, and now and then the profiles of a window that has no end planned.
 * A new agent is forked from `wick run`, and so has them all. */
#ifndef WICK_AGENT_STANDBY_H
#define WICK_AGENT_STANDBY_H

#include "arena/layout.h"
#include "arena/settings.h"
#include "base/vec.h"
#include "collect/kinds/kind.h"
#include "proc/usage.h"
#include "protocol/request.h"

#include <sys/types.h>
#include <wick/error.h>

enum { RECENT_WINDOWS = 100 };

/* For the summary, since times cannot find a run's files once the clock has been set. */
struct recent_window {
    uint64_t number;
    int64_t duration_ns;
    int64_t file_times_ns[MAX_KINDS]; /* As in their names, by the kind's place; or 0. */
};

struct run_state {
    uint64_t id;
    _Atomic uint64_t n_windows; /* That have ended. */
    _Atomic uint64_t n_written; /* The number of the last whose files were written. */
    _Atomic bool is_enabled;
    unsigned n_restarts;
    _Atomic pid_t command; /* Of `wick run`, once it has started. */
    struct control_name control;
    struct usage usage; /* Of processes that were attached to, once that has ended. */
    struct recent_window recent[RECENT_WINDOWS]; /* By the remainder of their numbers. */
};

struct kept_arena {
    pid_t pid, inner_pid;
    uid_t user;
    char name[ARENA_NAME_BYTES];
    int64_t started_ns;
    int fd; /* Only until it is sent. */
    struct arena *arena;
    size_t size;
};

struct standby {
    int hellos, requests; /* Listening sockets. */
    int sender, receiver; /* -1 if nobody stands by. */
    struct run_state *state;
    /* In `wick run`, those that it has mapped. In an agent, those that it has yet to send. */
    VEC(struct kept_arena) arenas;
    int checkpoint; /* A file, or -1. */
    uint64_t checkpoint_window;
};

int standby_open(struct standby *standby, const struct settings *settings, bool stands_by,
                 struct wick_error *err);

/* For the starter, once it will start no other agent. */
void standby_close(struct standby *standby);

/* For `wick run`: takes what the agent has sent, and lets go of the arenas that it is done with.
 * Returns whether anything had been sent. */
bool standby_receive(struct standby *standby, const struct settings *settings);

/* For an agent. Neither waits. What the first cannot send now, the second sends later. */
void standby_send_arena(struct standby *standby, struct kept_arena arena);
void standby_send_waiting(struct standby *standby);

/* Any of an agent's threads may call it. */
void standby_send_checkpoint(const struct standby *standby, uint64_t window, int fd);

#endif
