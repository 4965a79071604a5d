/* http.h: HTTP in the agent's loop. It never waits for a client, and passes on only whole
 * requests that are allowed. A connection carries one request. */
#ifndef WICK_AGENT_SCRAPE_HTTP_H
#define WICK_AGENT_SCRAPE_HTTP_H

#include "agent/scrape/endpoint.h"

#include <stdio.h>

#define HTTP_TEXT "text/plain; charset=utf-8"

enum http_status {
    HTTP_OK = 200,
    HTTP_BAD_REQUEST = 400,
    HTTP_UNAUTHORIZED = 401,
    HTTP_FORBIDDEN = 403,
    HTTP_NOT_FOUND = 404,
    HTTP_BAD_METHOD = 405,
    HTTP_TOO_LARGE = 413,
    HTTP_FAILED = 500,
    HTTP_BUSY = 503,
};

/* A request and its answer. It lasts until it is answered. */
struct exchange;

/* Must answer, now or later. `path` lasts for the call. */
typedef void http_handler(struct exchange *exchange, const char *path);

int http_start(const struct parts *parts, http_handler *handler, struct wick_error *err);

/* Sends the answers that have been given, for a second at most. */
void http_finish(void);

struct http_counts {
    uint64_t n_answers, n_errors; /* The second is part of the first. */
    uint64_t n_cut;               /* Connections closed for being slow. */
};

struct http_counts http_get_counts(void);

/* NULL if the query does not have it. */
const char *exchange_parameter(const struct exchange *exchange, const char *name);

/* The body of a POST, or else the query as it was sent. */
const char *exchange_input(const struct exchange *exchange);

/* Calls back once if the client hangs up before the answer, which must still be given. */
void exchange_watch(struct exchange *exchange, void (*hung_up)(void *context), void *context);

/* Takes over `body`, which is from malloc. `file_name` may be NULL. */
void exchange_answer(struct exchange *exchange, const char *type, const char *file_name, void *body,
                     size_t size);

/* Answers with what `print` writes. */
void exchange_print(struct exchange *exchange, const char *type,
                    void (*print)(FILE *out, const void *subject), const void *subject);

/* Answers with one line, marked so that `go tool pprof` shows it. */
void exchange_fail(struct exchange *exchange, enum http_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
