/* steer.h: what the public calls that ask the agent have in common. */
#ifndef WICK_PROBE_CLIENT_STEER_H
#define WICK_PROBE_CLIENT_STEER_H

#include "probe/client/failure.h"
#include "probe/probe.h"

enum { STEER_MAX_STRUCT_BYTES = 4096 };

static inline bool steer_is_off(void)
{
    return __builtin_expect(!probe_is_active(), true);
}

/* Out of line, so that a call with profiling off needs no stack frame. */
int steer_explain_off(struct wick_error *err);

static inline int steer_fail_off(struct wick_error *err)
{
    return __builtin_expect(!err, true) ? WICK_ERR_NOT_RUNNING : steer_explain_off(err);
}

/* Copies the whole fields of size-prefixed options, which may be NULL, over a zeroed struct of
 * `size` bytes. `advice` is the message for a size that makes no sense. */
int steer_read_options(const void *given, void *options, size_t size, const char *advice,
                       struct wick_error *err);

#endif
