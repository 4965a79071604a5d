/* request.h: asks the agent, and waits for its answer. Only for calls of the public API. */
#ifndef WICK_PROBE_CLIENT_REQUEST_H
#define WICK_PROBE_CLIENT_REQUEST_H

#include "protocol/request.h"

#include <wick/capture.h>

/* Keeps no descriptor afterwards, keeps errno, and is no cancellation point. It needs only
 * `probe.settings`. The payload may have up to PARCEL_MAX_BYTES. `answer` may be NULL; else it is
 * for `wick_bytes_free`, and empty after a failure.
 *
 * Gives WICK_ERR_NOT_RUNNING at once if the agent has ended or the probe is confined, and
 * WICK_ERR_SYSTEM after 10 seconds without a reply, or 30 if there is an `answer` to wait for. */
int request_ask(enum request_type type, const void *payload, size_t size, struct wick_bytes *answer,
                struct wick_error *err);

#endif
