/* wick/control.h: starts and stops profiling. See wick.h for what holds for every call. */
#ifndef WICK_CONTROL_H
#define WICK_CONTROL_H

#include <stdbool.h>
#include <stddef.h>

#include <wick/api.h>
#include <wick/error.h>

WICK_API_BEGIN

/* A field left zero is taken from its WICK_ variable, or else has the default of `wick run`. A
 * setuid, setgid or capable program ignores the variables, and must give an absolute `output`. */
struct wick_options {
    size_t size;
    const char *output;   /* The directory for profiles. */
    const char *profiles; /* Kinds, with commas between. */
    long hz;              /* Samples per second of CPU time. */
    /* Any other options of `wick run`, ending with NULL: {"--heap-interval", "64KiB", NULL}. Up to
     * 1,024 words. They override the fields above. */
    const char *const *arguments;
};

/* Starts an agent, and profiles every thread of this process and its later children. Under
 * `wick run`, or if profiling runs already, it joins that agent and the options are not used.
 * The process gets no child, thread or lasting descriptor. It reads the environment, as getenv
 * does.
 *
 * Fails with WICK_ERR_ARGUMENT for a bad option or variable, WICK_ERR_NOT_FOUND if there is no wick
 * command, and WICK_ERR_SYSTEM for the likes of an unwritable directory. */
int wick_start(const struct wick_options *options, struct wick_error *err);

/* Stops profiling this process, even if it fails; `wick_start` may follow. If this process started
 * the agent, it waits up to 10 s for the profiles to be written, and `exit` does the same.
 * Otherwise they are written with the rest of the tree's. With no profiling running, it does
 * nothing. */
int wick_stop(struct wick_error *err);

/* Whether this process is recording. It does not ask whether the agent still lives. */
bool wick_is_running(void);

WICK_API_END

#endif
