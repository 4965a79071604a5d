/* sandbox.h: finds out what an inherited seccomp filter forbids. No process can read its own
 * filter, so a child tries each call, with arguments that make it do nothing. */
#ifndef WICK_AGENT_SANDBOX_H
#define WICK_AGENT_SANDBOX_H

#include "arena/settings.h"
#include "sys/probe_calls.h"

#include <stdbool.h>
#include <wick/error.h>

/* Fails, naming the call, if the filter would kill a probe or the agent, or keep them apart. */
int sandbox_check(struct wick_error *err);

/* Sets `n_filters` and `forbidden`. */
void sandbox_describe(struct settings *settings);

/* Whether the filter would kill for one of these calls, which is a CALLS_ value. */
bool sandbox_kills_for(enum call_purpose purpose);

#endif
