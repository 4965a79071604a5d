/* environment.h: carries the probe into new programs, and keeps it out of those it would upset.
 * Everything here is async-signal-safe, and safe in the child of vfork.
 *
 * Where a program passes on an environment without our two variables, they are appended: the
 * loader takes the last LD_PRELOAD. The new probe cuts them off again before any other code runs,
 * so `env -i program` is profiled and still has an empty environment. */
#ifndef WICK_PROBE_PROCESS_ENVIRONMENT_H
#define WICK_PROBE_PROCESS_ENVIRONMENT_H

#include "arena/settings.h"
#include "sys/executable.h"

enum environment_wish {
    ENVIRONMENT_SILENT,        /* The library is merely linked. */
    ENVIRONMENT_START,         /* It is preloaded, and no agent watches. */
    ENVIRONMENT_JOIN,          /* An agent does. */
    ENVIRONMENT_KEEP_OUT,      /* WICK_AGENT is empty, or makes no sense. */
    ENVIRONMENT_OTHER_VERSION, /* Only the settings that keep their place were read. */
};

/* Reads the settings from a new program's environment, and removes what was appended to it. */
enum environment_wish environment_take_settings(char **environment, struct settings *settings);

/* Once a new agent has started: the settings in this environment are no longer to be passed on. */
void environment_supersede(char *const *environment);

/* From the constructor: has WICK_AGENT set before `main`, as under `wick run`, so that children
 * start no agents of their own, however they are made. For NULL it is set to be empty. */
void environment_publish_before_main(const struct settings *settings);
bool environment_was_published(void);

/* Whether this "NAME=value" would bring the probe or its settings into a program. */
bool environment_carries_probe(const char *variable);

size_t environment_count(char *const *environment);

/* The value of a variable, or NULL. Of several, the last. */
const char *environment_value(char *const *environment, const char *name);

/* Whether a program given this environment would load the probe, or is meant not to. */
bool environment_needs_nothing(char *const *environment);

/* Blanks the probe's entry in the LD_PRELOAD that this program started with, for good. */
void environment_withdraw_probe(void);

/* Whether the probe would upset such a program, or its loader. */
static inline bool environment_must_lack_probe(enum executable_kind kind)
{
    return kind == EXECUTABLE_FOREIGN || kind == EXECUTABLE_PROBE_UNREADABLE ||
           kind == EXECUTABLE_FILTERED;
}

typedef int environment_user(char *const *environment, const void *context);

/* Calls `use` with the environment that a program of this kind should get. */
int environment_pass(char *const *environment, enum executable_kind kind, environment_user *use,
                     const void *context);

#endif
