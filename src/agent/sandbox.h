/* sandbox.h: finds out what an inherited seccomp filter forbids. No process can read its own
 * filter, so a child tries each call, with arguments that make it do nothing. */
#ifndef WICK_AGENT_SANDBOX_H
#define WICK_AGENT_SANDBOX_H

#include "base/error.h"

#include <stdbool.h>

/* Fails, naming the call, if the filter would kill a probe or the agent, or keep them apart. */
int sandbox_check(struct wick_error *err);

bool sandbox_kills_for_perf(void);

#endif
