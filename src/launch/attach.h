/* attach.h: what must hold before attaching to a process, and an agent for one request. */
#ifndef WICK_LAUNCH_ATTACH_H
#define WICK_LAUNCH_ATTACH_H

#include "agent/plan.h"
#include "arena/layout.h"
#include "input/live.h"

/* Gives the process's name. A refusal has its cause and its cure. */
int attach_check(pid_t pid, char name[static ARENA_NAME_BYTES], struct wick_error *err);

/* A `start_agent` for a `struct live_wait`. */
int attach_for_request(const struct live_request *request, struct control_name *name, int *link,
                       struct wick_error *err);

#endif
