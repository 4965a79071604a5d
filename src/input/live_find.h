/* live_find.h: what /proc says of agents. Anyone can forge a socket's name, so these are only
 * candidates until the kernel has named the holder. */
#ifndef WICK_INPUT_LIVE_FIND_H
#define WICK_INPUT_LIVE_FIND_H

#include "base/vec.h"
#include "protocol/request.h"

typedef VEC(struct control_name) control_name_vec;

/* Every control socket of this network namespace, in order of pid. The caller frees `names`. */
int live_find_all(control_name_vec *names, struct wick_error *err);

/* The pid of an agent that writes to this directory, or 0. It asks none of them. */
pid_t live_find_writer(const char *directory);

struct live_target {
    pid_t member;                /* The process itself, or the command if it is `wick run`. */
    bool is_tree;                /* It is `wick run`. */
    bool has_arena;              /* False also if its maps cannot be read. */
    uid_t user;                  /* The pid's real one. */
    control_name_vec candidates; /* The caller's to free. */
};

int live_find(pid_t pid, struct live_target *target, struct wick_error *err);

/* Explains why no candidate was the process's agent. */
int live_fail_no_agent(pid_t pid, const struct live_target *target, struct wick_error *err);

#endif
