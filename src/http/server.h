/* server.h: a process's one HTTP server, in its loop. It never waits for a client, and passes on
 * only whole requests that are allowed. A connection carries one request. */
#ifndef WICK_HTTP_SERVER_H
#define WICK_HTTP_SERVER_H

#include "base/loop.h"
#include "base/secret.h"
#include "http/listen.h"
#include "http/status.h"

#include <stdio.h>

#define HTTP_TEXT "text/plain; charset=utf-8"

/* A request and its answer. It lasts until it is answered. */
struct exchange;

struct http_site {
    /* Must answer, now or later. `path` lasts for the call. */
    void (*handle)(struct exchange *exchange, const char *path);

    /* If there is one, each request needs it, as its file has it then. If not, a server on loopback
     * takes only a loopback Host. The server takes over the text. */
    struct secret token;
    /* May be NULL. Gives a further reason to forbid a request by its headers, or NULL. */
    const char *(*forbid)(const struct exchange *exchange, const char *path);
    const char *post_path; /* The one that takes POST as well as GET and HEAD, or NULL. */
    int64_t answer_ns;     /* How long a client may take to read an answer. */
};

/* Takes over `listener`, which is from `listen_open`. SIGPIPE must be blocked. */
int http_start(const struct loop *loop, int listener, const struct http_site *site,
               struct wick_error *err);

/* Sends the answers that have been given, for a second at most. All must have been. */
void http_finish(void);

struct http_counts {
    uint64_t n_answers, n_errors; /* The second is part of the first. */
    uint64_t n_cut;               /* Connections closed for being slow. */
};

struct http_counts http_get_counts(void);

/* Each gives NULL if the request does not have it. */
const char *exchange_header(const struct exchange *exchange, const char *name);
const char *exchange_parameter(const struct exchange *exchange, const char *name);

const struct listen_address *exchange_client(const struct exchange *exchange);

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
