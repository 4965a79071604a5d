/* endpoint.h: serves Go's /debug/pprof/ and /metrics over HTTP. */
#ifndef WICK_AGENT_SCRAPE_ENDPOINT_H
#define WICK_AGENT_SCRAPE_ENDPOINT_H

#include "base/secret.h"
#include "http/listen.h"

#include <wick/error.h>

struct parts;

/* What the user asked for. */
struct endpoint_plan {
    const char *address; /* As a URL has it, with the port chosen. NULL for no endpoint. */
    struct listen_address socket_address;
    struct secret token;      /* Has no text if none is needed. */
    const char *command_line; /* From `cmdline_mask`. */
    size_t command_line_size;
};

/* In the agent, before the command starts. Does nothing if the plan has no address. */
int endpoint_start(const struct parts *parts, struct wick_error *err);

/* Answers the requests that are waiting, with what there is, as the agent ends. */
void endpoint_finish(void);

#endif
