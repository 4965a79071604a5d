/* http_client.h: one request at a time, through libcurl. TLS is verified, no redirect is followed,
 * and each request has a time limit. */
#ifndef WICK_EXPORT_HTTP_CLIENT_H
#define WICK_EXPORT_HTTP_CLIENT_H

#include "base/file.h"

struct http_client;

struct http_request {
    const char *method;
    const char *url;
    const char *const *headers; /* "Name: value". Ends with NULL. */
    const void *body;
    size_t size;
    /* Also sends the destination's Authorization and extra headers. */
    bool is_authorized;
};

struct http_response {
    long status;            /* 0 if no answer came. */
    char failure[256];      /* Then why, with no secret in it. */
    int64_t retry_after_ns; /* From Retry-After, or 0. */
    byte_vec body;          /* Followed by a NUL that is not counted. Cut at 4 MiB. */
};

/* The response is the client's, and lasts until its next request. */
const struct http_response *http_send(struct http_client *client,
                                      const struct http_request *request);

#endif
