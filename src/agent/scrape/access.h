/* access.h: which requests the endpoint takes, judged by their headers alone. */
#ifndef WICK_AGENT_SCRAPE_ACCESS_H
#define WICK_AGENT_SCRAPE_ACCESS_H

#include "agent/scrape/http.h"

enum { ACCESS_MAX_BODY_BYTES = 1 << 20 };

struct MHD_Connection;

struct admission {
    enum http_status status;
    const char *reason; /* NULL with HTTP_OK. */
};

struct admission access_judge(const struct endpoint_plan *plan, struct MHD_Connection *connection,
                              const char *method, const char *path);

#endif
