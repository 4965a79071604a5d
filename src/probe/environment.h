/* environment.h: carries the probe into new programs, and keeps it out of those it would upset.
 * Everything here is async-signal-safe, and safe in the child of vfork.
 *
 * Where a program passes on an environment without our two variables, they are appended: the
 * loader takes the last LD_PRELOAD. The new probe cuts them off again before any other code runs,
 * so `env -i program` is profiled and still has an empty environment. */
#ifndef WICK_PROBE_ENVIRONMENT_H
#define WICK_PROBE_ENVIRONMENT_H

#include "arena/executable.h"
#include "arena/settings.h"

/* Reads the settings from a new program's environment, and removes what was appended to it. */
bool environment_take_settings(char **environment, struct settings *settings);

/* The value of a variable, or NULL. Of several, the last. */
const char *environment_value(char *const *environment, const char *name);

typedef int environment_user(char *const *environment, const void *context);

/* Calls `use` with the environment that a program of this kind should get. */
int environment_pass(char *const *environment, enum executable_kind kind, environment_user *use,
                     const void *context);

#endif
