/* client.h: one request at a time, through libcurl. TLS is verified, no redirect is followed,
 * and each request has a time limit. */
#ifndef WICK_HTTP_CLIENT_H
#define WICK_HTTP_CLIENT_H

#include "base/file.h"

#include <wick/error.h>

enum { HTTP_LIMIT_S = 15 };

/* How a destination is reached. Any of these may be NULL, and all outlive the client. */
struct http_settings {
    const char *ca_file; /* Trusted in place of the system's authorities. */
    const char *proxy;   /* In place of http_proxy and https_proxy. May hold a password. */
    const char *basic;   /* USER:PASSWORD. */
    const char *token;   /* For Bearer. */
    const char *headers; /* Lines of "Name: value". */
};

struct http_client;

/* Checks the settings, without any use of the network. Errors quote no secret. */
int http_open(const struct http_settings *settings, struct http_client **client,
              struct wick_error *err);
void http_close(struct http_client *client);

struct http_request {
    const char *method;
    const char *url;
    const char *const *headers; /* "Name: value". Ends with NULL. */
    const void *body;
    size_t size;
    /* Also sends the destination's Authorization and extra headers. */
    bool is_authorized;
    const char *secret; /* Something in the body that a refusal must not repeat. May be NULL. */
};

struct http_response {
    long status;            /* 0 if no answer came. */
    char failure[256];      /* Then why, with no secret in it. */
    int64_t retry_after_ns; /* From Retry-After, or 0. */
    byte_vec body;          /* Followed by a NUL that is not counted. Cut at 4 MiB. */
};

/* The response is the client's, and lasts until its next request. Where its body repeats a secret
 * of the request, that is overwritten with asterisks. */
const struct http_response *http_send(struct http_client *client,
                                      const struct http_request *request);

/* Whether the last request failed before any of it could be sent. */
bool http_was_unreachable(const struct http_client *client);

#endif
