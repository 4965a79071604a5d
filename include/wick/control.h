/* wick/control.h: starts and stops profiling. See wick.h for what holds for every call. */
#ifndef WICK_CONTROL_H
#define WICK_CONTROL_H

#include <stdbool.h>
#include <stddef.h>

#include <wick/api.h>
#include <wick/error.h>

WICK_API_BEGIN

/* A field left zero is taken from its WICK_ variable, or else has the default of `wick run`. */
struct wick_options {
    size_t size;
    const char *output;   /* The directory for profiles. */
    const char *profiles; /* Kinds, with commas between. */
    long hz;
    /* Any other options of `wick run`, ending with NULL: {"--heap-interval", "64KiB", NULL}. */
    const char *const *arguments;
};

/* Starts an agent and profiles this process and its later children. Under `wick run`, or if
 * profiling runs already, it joins that agent and the options are not used. */
int wick_start(const struct wick_options *options, struct wick_error *err);

/* Stops profiling this process, and waits until its profiles are written. */
int wick_stop(struct wick_error *err);

bool wick_is_running(void);

WICK_API_END

#endif
