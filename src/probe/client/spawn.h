/* spawn.h: runs `wick agent` without the host noticing.
 *
 * A helper does the work. It is a clone that shares the host's memory, so no page table is
 * copied, but has descriptors of its own. It has no exit signal, so the host gets no SIGCHLD and
 * wait() passes it over. exec would bring that signal back, so the command is its child.
 *
 * All of it works before libc's constructor, and leaves errno alone. */
#ifndef WICK_PROBE_CLIENT_SPAWN_H
#define WICK_PROBE_CLIENT_SPAWN_H

#include "arena/settings.h"

#include <wick/control.h>

enum { SPAWN_MAX_ARGUMENTS = 1024 };

/* Starts an agent for this process, and gives its settings. `options` is of the current size, or
 * NULL if the program has not asked. Then `err` may get a warning, with WICK_OK. */
int spawn_agent(const struct wick_options *options, char *const *environment, const char *program,
                struct settings *settings, struct wick_error *err);

/* Has a helper write a line to the standard error, for a failure that no caller can be told of.
 * A closed pipe then costs the host no SIGPIPE. */
void spawn_complaint(const char *consequence, const struct wick_error *err);

#endif
