/* client.h: one request at a time, through libcurl. It speaks only http and https, verifies TLS,
 * raises no signal, and gives each request a time limit. */
#ifndef WICK_HTTP_CLIENT_H
#define WICK_HTTP_CLIENT_H

#include "base/file.h"
#include "base/secret.h"
#include "http/status.h"

#include <wick/error.h>

/* How a server is reached. Any of these may be missing, and all outlive the client. A secret's file
 * is read again for each request. */
struct http_settings {
    const char *ca_file;   /* Trusted in place of the system's authorities. */
    const char *proxy;     /* In place of http_proxy and https_proxy. May hold a password. */
    struct secret basic;   /* USER:PASSWORD. */
    struct secret token;   /* For Bearer. */
    struct secret headers; /* Lines of "Name: value". */
};

struct http_client;

/* Checks the settings, without any use of the network. Errors quote no secret. Before libcurl
 * 7.84, the first call must not race with another. */
int http_open(const struct http_settings *settings, struct http_client **client,
              struct wick_error *err);
void http_close(struct http_client *client);

/* For a request whose answer is a file. Only then are redirects followed. */
struct http_download {
    long limit_s;
    size_t max_bytes;
    bool (*is_cancelled)(const void *context); /* Asked at least once a second. May be NULL. */
    const void *context;
};

struct http_request {
    const char *method;
    const char *url;
    const char *const *headers; /* "Name: value". Ends with NULL. */
    const void *body;
    size_t size;
    /* Also sends the destination's Authorization and extra headers. */
    bool is_authorized;
    const char *secret; /* Something in the body that a refusal must not repeat. May be NULL. */
    const struct http_download *download; /* If NULL, the limits are 15 s and 4 MiB. */
};

struct http_response {
    long status;               /* 0 if no answer came. */
    struct wick_error failure; /* Why none did, or why the body is cut short. Has no secret. */
    int64_t retry_after_ns;    /* From Retry-After, or 0. */
    bool is_plain_text;
    byte_vec body; /* Followed by a NUL that is not counted. */
};

/* The response is the client's, and lasts until its next request. Where its body repeats a secret
 * of the request, that is overwritten with asterisks. */
const struct http_response *http_send(struct http_client *client,
                                      const struct http_request *request);

/* Gives the last response's body to the caller. The client can then only be closed. */
byte_vec http_take_body(struct http_client *client);

/* Whether the last request failed before any of it could be sent. */
bool http_was_unreachable(const struct http_client *client);

/* Why the last request had older secrets than their files do, or "". */
const char *http_secrets_problem(const struct http_client *client);

#endif
