/* failure.h: how calls of the public API fail. */
#ifndef WICK_PROBE_CLIENT_FAILURE_H
#define WICK_PROBE_CLIENT_FAILURE_H

#include <string.h>
#include <wick/error.h>

/* Fills `err`, unless it is NULL, and returns `code`. */
static inline int probe_fail(struct wick_error *err, int code, const char *message)
{
    if (err) {
        const size_t whole = strlen(message);
        const size_t length = whole < sizeof err->message ? whole : sizeof err->message - 1;
        err->code = code;
        *(char *)mempcpy(err->message, message, length) = '\0';
    }
    return code;
}

/* The same, with `cause` appended. */
static inline int probe_fail_because(struct wick_error *err, int code, const char *message,
                                     const char *cause)
{
    probe_fail(err, code, message);
    if (err) {
        const size_t used = strlen(err->message);
        const size_t length = strnlen(cause, sizeof err->message - 1 - used);
        *(char *)mempcpy(err->message + used, cause, length) = '\0';
    }
    return code;
}

static inline int probe_fail_not_running(struct wick_error *err)
{
    return probe_fail(err, WICK_ERR_NOT_RUNNING, "no profiling runs: call wick_start first");
}

static inline int probe_fail_confined(struct wick_error *err)
{
    return probe_fail(err, WICK_ERR_NOT_RUNNING,
                      "profiling has stopped: a seccomp filter forbids wick's system calls");
}

#endif
