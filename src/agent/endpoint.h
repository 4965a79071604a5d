/* endpoint.h: serves Go's /debug/pprof/ and /metrics over HTTP. */
#ifndef WICK_AGENT_ENDPOINT_H
#define WICK_AGENT_ENDPOINT_H

#include "agent/parts.h"

#include <wick/error.h>

/* What the user asked for. */
struct endpoint_plan {
    const char *address; /* NULL for no endpoint. */
};

/* In the agent, before the command starts. Does nothing if the plan has no address. */
int endpoint_start(const struct parts *parts, struct wick_error *err);

/* Answers the requests that are waiting, with what there is, as the agent ends. */
void endpoint_finish(void);

#endif
