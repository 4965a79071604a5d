/* request.h: asks the agent, and waits for its answer. Only for calls of the public API. */
#ifndef WICK_PROBE_REQUEST_H
#define WICK_PROBE_REQUEST_H

#include "arena/request.h"

#include <wick/capture.h>

/* Keeps no descriptor afterwards, keeps errno, is no cancellation point, and gives up if the agent
 * has died or takes too long. `answer` may be NULL. It needs only `probe.settings`. */
int request_ask(enum request_type type, const void *payload, size_t size, struct wick_bytes *answer,
                struct wick_error *err);

#endif
