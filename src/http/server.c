#include "http/server.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/library.h"
#include "base/text.h"
#include "base/vec.h"

#include <fcntl.h>
#include <microhttpd.h>
#include <poll.h>
#include <stdarg.h>
#include <sys/epoll.h>
#include <unistd.h>

// clang-format off
#define MHD_FUNCTIONS(X)                                                                          \
    X(add_response_header) X(basic_auth_get_username_password) X(create_response_from_buffer)     \
    X(destroy_response) X(get_connection_info) X(get_daemon_info) X(get_timeout)                  \
    X(lookup_connection_value) X(queue_response) X(resume_connection) X(run) X(start_daemon)      \
    X(stop_daemon) X(suspend_connection)
// clang-format on
#define AS_POINTER(name) __typeof__(MHD_##name) *(name);
#define AS_ROW(name) {"MHD_" #name, &mhd.name},

/* libmicrohttpd is loaded on first use, since it brings a TLS library with it. */
static struct {
    MHD_FUNCTIONS(AS_POINTER)
} mhd;

enum { MAX_CONNECTIONS = 64, CONNECTION_BYTES = 32 * 1024, MAX_BODY_BYTES = 1 << 20 };
#define REQUEST_NS (10 * NS_PER_SECOND)
#define FINISH_NS NS_PER_SECOND
#define NEVER INT64_MAX

/* A page's own policy says what it may run and load. These are what a page cannot set. */
static const char *const fixed_headers[][2] = {
    {"Cache-Control", "no-store"},
    {"Connection", "close"},
    {"Content-Security-Policy", "frame-ancestors 'none'"},
    {"Cross-Origin-Opener-Policy", "same-origin"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Referrer-Policy", "no-referrer"},
    {"X-Content-Type-Options", "nosniff"},
};

enum stage { STAGE_FREE, STAGE_NEW, STAGE_READING, STAGE_WAITING, STAGE_ANSWERED };

struct exchange {
    enum stage stage;
    struct MHD_Connection *connection;
    int fd;
    bool is_post, is_suspended;
    int64_t cut_at_ns; /* A whole stage has a limit, so a trickle of bytes buys no time. */
    VEC(char) input;
    struct watch hangup;
    void (*hung_up)(void *context);
    void *context;
    enum http_status status;
    struct MHD_Response *response; /* NULL in STAGE_ANSWERED if memory ran out. */
};

static struct {
    const struct loop *loop;
    struct http_site site;
    bool is_on_loopback;
    struct MHD_Daemon *daemon;
    struct watch events;
    struct alarm alarm;
    struct exchange exchanges[MAX_CONNECTIONS];
    size_t n_open;
    struct http_counts counts;
} http;

/* The library then finds the connection closed, and frees it. */
static void cut(struct exchange *exchange)
{
    shutdown(exchange->fd, SHUT_RDWR);
    exchange->cut_at_ns = NEVER;
    http.counts.n_cut++;
}

/* Keeps a place free, so that idle clients cannot shut a scraper out. */
static void make_room(const struct exchange *newcomer)
{
    struct exchange *first = NULL;
    for (struct exchange *other = http.exchanges; other < http.exchanges + MAX_CONNECTIONS; other++)
        if (other != newcomer && other->cut_at_ns < (first ? first->cut_at_ns : NEVER))
            first = other;
    if (first)
        cut(first);
}

static void note_connection(void *unused, struct MHD_Connection *connection, void **context,
                            enum MHD_ConnectionNotificationCode code)
{
    (void)unused;
    struct exchange *exchange = *context;
    if (code == MHD_CONNECTION_NOTIFY_CLOSED && exchange) {
        if (exchange->response)
            mhd.destroy_response(exchange->response);
        vec_free(&exchange->input);
        exchange->stage = STAGE_FREE;
        http.n_open--;
    } else if (code == MHD_CONNECTION_NOTIFY_STARTED && http.n_open < MAX_CONNECTIONS) {
        for (exchange = http.exchanges; exchange->stage != STAGE_FREE;)
            exchange++;
        *exchange = (struct exchange){
            .stage = STAGE_NEW,
            .connection = connection,
            .fd =
                mhd.get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
            .cut_at_ns = clock_ns(CLOCK_MONOTONIC) + REQUEST_NS,
            .hangup.fd = -1};
        *context = exchange;
        if (++http.n_open == MAX_CONNECTIONS)
            make_room(exchange);
    }
}

/* Only here is the query seen as it was sent. The result is the request's context. */
static void *note_request(void *unused, const char *target, struct MHD_Connection *connection)
{
    (void)unused;
    struct exchange *const exchange =
        mhd.get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    const char *const mark = target ? strchr(target, '?') : NULL;
    const char *const query = mark ? mark + 1 : "";
    return exchange && exchange->stage == STAGE_NEW &&
                   vec_append(&exchange->input, query, strlen(query))
               ? exchange
               : NULL;
}

static bool has_token(const struct exchange *exchange)
{
    static const char bearer[] = "Bearer ";
    secret_refresh(&http.site.token, NULL);
    const char *const authorization = exchange_header(exchange, "Authorization") ?: "";
    if (strncasecmp(authorization, bearer, strlen(bearer)) == 0)
        return secret_matches(http.site.token.text, authorization + strlen(bearer));
    char *password = NULL;
    free(mhd.basic_auth_get_username_password(exchange->connection, &password));
    const bool matches = password && secret_matches(http.site.token.text, password);
    secret_free(password);
    return matches;
}

/* Refuses the request, unless its headers allow it. */
static void read_headers(struct exchange *exchange, const char *method, const char *path)
{
    const struct http_site *const site = &http.site;
    const char *const host = exchange_header(exchange, "Host");
    const char *const reason = site->forbid ? site->forbid(exchange, path) : NULL;
    exchange->stage = STAGE_READING;
    exchange->is_post =
        strcmp(method, "POST") == 0 && site->post_path && strcmp(path, site->post_path) == 0;
    if (exchange->is_post)
        exchange->input.count = 0;

    if (site->token.text && !has_token(exchange))
        exchange_fail(exchange, HTTP_UNAUTHORIZED,
                      "send the token, as a Bearer token or as the password of Basic "
                      "authentication");
    else if (!site->token.text && http.is_on_loopback && host && !listen_host_is_loopback(host))
        exchange_fail(exchange, HTTP_FORBIDDEN,
                      "the Host header must be localhost or a loopback address");
    else if (reason)
        exchange_fail(exchange, HTTP_FORBIDDEN, "%s", reason);
    else if (!exchange->is_post && strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0)
        exchange_fail(exchange, HTTP_BAD_METHOD, "use GET; %s%s takes POST",
                      site->post_path ? "only " : "no page", site->post_path ?: "");
    else if (strtoull(exchange_header(exchange, "Content-Length") ?: "0", NULL, 10) >
             MAX_BODY_BYTES)
        exchange_fail(exchange, HTTP_TOO_LARGE, "a request's body may have 1 MiB at most");
}

/* Called for the headers, for each piece of the body, at its end, and after being resumed. */
static enum MHD_Result advance(void *unused, struct MHD_Connection *connection, const char *path,
                               const char *method, const char *version, const char *piece,
                               size_t *piece_size, void **context)
{
    (void)unused, (void)version;
    struct exchange *const exchange = *context;
    if (!exchange)
        return MHD_NO;
    if (exchange->stage == STAGE_NEW) {
        read_headers(exchange, method, path);
    } else if (exchange->stage == STAGE_READING && *piece_size > 0) {
        if (!exchange->is_post || exchange->input.count + *piece_size > MAX_BODY_BYTES ||
            !vec_append(&exchange->input, piece, *piece_size))
            return MHD_NO;
        *piece_size = 0;
    } else if (exchange->stage == STAGE_READING) {
        if (!vec_push(&exchange->input, '\0'))
            return MHD_NO;
        exchange->stage = STAGE_WAITING;
        exchange->cut_at_ns = NEVER;
        http.site.handle(exchange, path);
    }
    if (exchange->stage == STAGE_WAITING) {
        exchange->is_suspended = true;
        mhd.suspend_connection(connection);
    }
    if (exchange->stage != STAGE_ANSWERED)
        return MHD_YES;
    return exchange->response ? mhd.queue_response(connection, exchange->status, exchange->response)
                              : MHD_NO;
}

static void serve(void *unused)
{
    (void)unused;
    const size_t n_open = http.n_open;
    mhd.run(http.daemon);
    const int64_t now = clock_ns(CLOCK_MONOTONIC);
    MHD_UNSIGNED_LONG_LONG wait_ms;
    int64_t next_ns = NEVER;
    if (http.n_open < n_open) /* If it was full, it takes up listening only in the next run. */
        next_ns = now;
    else if (mhd.get_timeout(http.daemon, &wait_ms) == MHD_YES)
        next_ns = now + (int64_t)wait_ms * NS_PER_MS;
    for (struct exchange *each = http.exchanges; each < http.exchanges + MAX_CONNECTIONS; each++) {
        if (each->stage != STAGE_FREE && each->cut_at_ns <= now)
            cut(each);
        if (each->stage != STAGE_FREE && each->cut_at_ns < next_ns)
            next_ns = each->cut_at_ns;
    }
    alarm_set(&http.alarm, next_ns);
}

int http_start(const struct loop *loop, int listener, const struct http_site *site,
               struct wick_error *err)
{
    const struct library_function functions[] = {MHD_FUNCTIONS(AS_ROW)};
    const int code = library_load((const char *[]){"libmicrohttpd.so.12", NULL}, "libmicrohttpd12",
                                  functions, ARRAY_COUNT(functions), err);
    if (code != WICK_OK) {
        close(listener);
        return code;
    }
    struct listen_address address = {0};
    getsockname(listener, &address.any, &(socklen_t){sizeof address});
    http.loop = loop;
    http.site = *site;
    http.is_on_loopback = listen_is_loopback(&address);
    http.daemon = mhd.start_daemon(
        MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL, advance, NULL,
        MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_CONNECTION_LIMIT, (unsigned)MAX_CONNECTIONS,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CONNECTION_BYTES, MHD_OPTION_NOTIFY_CONNECTION,
        note_connection, NULL, MHD_OPTION_URI_LOG_CALLBACK, note_request, NULL, MHD_OPTION_END);
    if (http.daemon)
        http.events = (struct watch){
            mhd.get_daemon_info(http.daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd, serve, NULL};
    if (!http.daemon || !loop_add(loop, &http.events) ||
        !loop_add_alarm(loop, &http.alarm, serve, NULL))
        return wick_fail_errno(err, "cannot serve HTTP on %s", listen_format(&address).text);
    return WICK_OK;
}

static bool is_sending(void)
{
    for (size_t i = 0; i < MAX_CONNECTIONS; i++)
        if (http.exchanges[i].stage == STAGE_ANSWERED)
            return true;
    return false;
}

void http_finish(void)
{
    const int64_t deadline_ns = clock_ns(CLOCK_MONOTONIC) + FINISH_NS;
    do
        mhd.run(http.daemon);
    while (is_sending() && clock_ns(CLOCK_MONOTONIC) < deadline_ns &&
           poll(&(struct pollfd){.fd = http.events.fd, .events = POLLIN}, 1, 1) >= 0);
    loop_remove(http.loop, &http.alarm.watch);
    mhd.stop_daemon(http.daemon);
}

struct http_counts http_get_counts(void)
{
    return http.counts;
}

const char *exchange_header(const struct exchange *exchange, const char *name)
{
    return mhd.lookup_connection_value(exchange->connection, MHD_HEADER_KIND, name);
}

const struct listen_address *exchange_client(const struct exchange *exchange)
{
    return (const void *)mhd
        .get_connection_info(exchange->connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)
        ->client_addr;
}

const char *exchange_parameter(const struct exchange *exchange, const char *name)
{
    return mhd.lookup_connection_value(exchange->connection, MHD_GET_ARGUMENT_KIND, name);
}

const char *exchange_input(const struct exchange *exchange)
{
    return exchange->input.items;
}

static void note_hangup(void *context)
{
    struct exchange *const exchange = context;
    loop_remove(http.loop, &exchange->hangup);
    exchange->hung_up(exchange->context);
}

/* The library does not watch a suspended connection. */
void exchange_watch(struct exchange *exchange, void (*hung_up)(void *context), void *context)
{
    struct watch *const watch = &exchange->hangup;
    exchange->hung_up = hung_up;
    exchange->context = context;
    *watch = (struct watch){fcntl(exchange->fd, F_DUPFD_CLOEXEC, 0), note_hangup, exchange};
    if (loop_add(http.loop, watch))
        epoll_ctl(http.loop->epoll, EPOLL_CTL_MOD, watch->fd,
                  &(struct epoll_event){.events = EPOLLRDHUP, .data.ptr = watch});
}

static void add_header(const struct exchange *exchange, const char *name, const char *value)
{
    if (exchange->response)
        mhd.add_response_header(exchange->response, name, value);
}

static void respond(struct exchange *exchange, enum http_status status, const char *type,
                    void *body, size_t size)
{
    exchange->response =
        body ? mhd.create_response_from_buffer(size, body, MHD_RESPMEM_MUST_FREE) : NULL;
    if (!exchange->response)
        free(body);
    exchange->stage = STAGE_ANSWERED;
    exchange->status = status;
    exchange->cut_at_ns = clock_ns(CLOCK_MONOTONIC) + http.site.answer_ns;
    add_header(exchange, "Content-Type", type);
    for (size_t i = 0; i < ARRAY_COUNT(fixed_headers); i++)
        add_header(exchange, fixed_headers[i][0], fixed_headers[i][1]);
    http.counts.n_answers++;
    http.counts.n_errors += status != HTTP_OK;
    loop_remove(http.loop, &exchange->hangup);
    if (exchange->is_suspended) {
        exchange->is_suspended = false;
        mhd.resume_connection(exchange->connection);
        alarm_set(&http.alarm, 0);
    }
}

void exchange_answer(struct exchange *exchange, const char *type, const char *file_name, void *body,
                     size_t size)
{
    respond(exchange, HTTP_OK, type, body, size);
    if (!file_name)
        return;
    char disposition[256];
    snprintf(disposition, sizeof disposition, "attachment; filename=\"%s\"", file_name);
    add_header(exchange, "Content-Disposition", disposition);
}

void exchange_print(struct exchange *exchange, const char *type,
                    void (*print)(FILE *out, const void *subject), const void *subject)
{
    char *text = NULL;
    size_t size = 0;
    FILE *const out = open_memstream(&text, &size);
    if (out)
        print(out, subject);
    if (out && (ferror(out) | fclose(out)) == 0) {
        exchange_answer(exchange, type, NULL, text, size);
        return;
    }
    free(text);
    exchange_fail(exchange, HTTP_FAILED, "out of memory");
}

void exchange_fail(struct exchange *exchange, enum http_status status, const char *format, ...)
{
    char message[sizeof((struct wick_error){0}).message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    char *const line = text_escape(message);
    const size_t length = line ? strlen(line) : 0;
    if (line)
        line[length] = '\n';
    respond(exchange, status, HTTP_TEXT, line, length + 1);
    add_header(exchange, "X-Go-Pprof", "1");
    if (status == HTTP_UNAUTHORIZED)
        add_header(exchange, "WWW-Authenticate", "Basic realm=\"wick\"");
    else if (status == HTTP_BAD_METHOD)
        add_header(exchange, "Allow", "GET, HEAD");
    else if (status == HTTP_BUSY)
        add_header(exchange, "Retry-After", "1");
}
