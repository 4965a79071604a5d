/* request.h: asks the agent, and waits for its answer. Only for calls of the public API. */
#ifndef WICK_PROBE_CLIENT_REQUEST_H
#define WICK_PROBE_CLIENT_REQUEST_H

#include "protocol/request.h"

#include <wick/capture.h>

/* Keeps no descriptor afterwards, keeps errno, and is no cancellation point. It needs only
 * `probe.settings`. What is attached may have up to ATTACHMENT_MAX_BYTES. `answer` may be NULL;
 * else it is for `wick_bytes_free`, and empty after a failure.
 *
 * Gives WICK_ERR_NOT_RUNNING at once if the agent has ended or the probe is confined, and
 * WICK_ERR_SYSTEM after 10 seconds without a reply, or 30 if there is an `answer` to wait for. */
int request_ask(struct request *request, struct wick_bytes attached, struct wick_bytes *answer,
                struct wick_error *err);

static inline int request_command(enum request_command command, struct wick_bytes *answer,
                                  struct wick_error *err)
{
    return request_ask(&(struct request){.command = command}, (struct wick_bytes){0}, answer, err);
}

#endif
