#include "cli/view/server.h"

#include "cli/view/http.h"

#include <errno.h>
#include <poll.h>
#include <sys/queue.h>
#include <unistd.h>

enum { MAX_CONNECTIONS = 128, IDLE_SECONDS = 60 };

/* Catalogs and timelines each have a lane, so that they never wait for a capture. */
enum { CATALOG_LANE, TIMELINE_LANE, FIRST_LOAD_LANE, N_LANES = FIRST_LOAD_LANE + 4 };

/* A request. Its connection is suspended from when it is asked until it is done. */
struct exchange {
    struct MHD_Connection *connection;
    struct view_question question;
    enum { EXCHANGE_NEW, EXCHANGE_WAITING, EXCHANGE_DONE } stage;
    struct lane *lane; /* NULL until one is free. */
    byte_vec answer;
    struct wick_error err;
    TAILQ_ENTRY(exchange) link;
};

struct lane {
    struct view_worker worker;
    bool is_busy;
    struct exchange *exchange; /* NULL if nobody wants the answer any more. */
};

struct server {
    const struct view_site *site;
    struct MHD_Daemon *daemon;
    struct lane lanes[N_LANES];
    TAILQ_HEAD(, exchange) waiting; /* Oldest first. */
    bool must_run;                  /* The library has work that none of its descriptors shows. */
};

static void finish(struct server *server, struct exchange *exchange)
{
    TAILQ_REMOVE(&server->waiting, exchange, link);
    exchange->stage = EXCHANGE_DONE;
    mhd.resume_connection(exchange->connection);
    server->must_run = true;
}

/* The timelines' worker stays, since it remembers each window's totals. */
static bool is_kept(const struct server *server, const struct lane *lane)
{
    return lane == &server->lanes[TIMELINE_LANE];
}

static void release(const struct server *server, struct lane *lane)
{
    if (!is_kept(server, lane))
        view_worker_stop(&lane->worker);
    lane->is_busy = false;
    lane->exchange = NULL;
}

static void collect(struct server *server, struct lane *lane)
{
    struct exchange unwanted = {0};
    struct exchange *const exchange = lane->exchange ?: &unwanted;
    exchange->err.code = view_worker_collect(&lane->worker, &exchange->answer, &exchange->err);
    if (lane->exchange)
        finish(server, lane->exchange);
    vec_free(&unwanted.answer);
    release(server, lane);
}

static void abandon(struct server *server, struct exchange *exchange)
{
    if (exchange->lane && is_kept(server, exchange->lane))
        exchange->lane->exchange = NULL;
    else if (exchange->lane)
        release(server, exchange->lane);
    error_set(&exchange->err, WICK_ERR_SYSTEM, "the request was cancelled");
    finish(server, exchange);
}

static struct lane *find_lane(struct server *server, enum view_subject subject)
{
    const bool is_load = subject == VIEW_PROFILE || subject == VIEW_BASE;
    const size_t first = is_load                   ? FIRST_LOAD_LANE
                         : subject == VIEW_CATALOG ? CATALOG_LANE
                                                   : TIMELINE_LANE;
    for (size_t i = first; i < (is_load ? N_LANES : first + 1); i++)
        if (!server->lanes[i].is_busy)
            return &server->lanes[i];
    return NULL;
}

static void dispatch(struct server *server)
{
    for (struct exchange *each = TAILQ_FIRST(&server->waiting), *next; each; each = next) {
        next = TAILQ_NEXT(each, link);
        struct lane *const lane = each->lane ? NULL : find_lane(server, each->question.subject);
        if (!lane)
            continue;
        if (view_worker_ask(&lane->worker, server->site->data, &each->question, &each->err)) {
            finish(server, each);
            continue;
        }
        lane->is_busy = true;
        lane->exchange = each;
        each->lane = lane;
    }
}

static bool is_fixed(const struct view_site *site, const struct view_question *question)
{
    return site->fixed_profile.count > 0 && question->subject == VIEW_PROFILE &&
           strcmp(question->kind, site->fixed_kind) == 0;
}

static enum MHD_Result admit(const struct server *server, struct MHD_Connection *connection,
                             const char *path, const char *method, void **context)
{
    const char *const refusal = view_access_refusal(&server->site->access, connection, path);
    if (refusal)
        return view_http_refuse(connection, MHD_HTTP_FORBIDDEN, refusal);
    if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0)
        return view_http_refuse(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "use GET");
    *context = calloc(1, sizeof(struct exchange));
    return *context ? MHD_YES : MHD_NO;
}

/* Called for the headers, at the request's end, and after being resumed. */
static enum MHD_Result advance(void *subject, struct MHD_Connection *connection, const char *path,
                               const char *method, const char *version, const char *body,
                               size_t *body_size, // NOLINT(readability-non-const-parameter)
                               void **context)
{
    (void)version, (void)body;
    struct server *const server = subject;
    struct exchange *const exchange = *context;
    if (!exchange)
        return admit(server, connection, path, method, context);
    if (*body_size > 0)
        return MHD_NO;
    if (exchange->stage == EXCHANGE_NEW) {
        const char *const root = server->site->access.root;
        if (strcmp(path, root) == 0)
            return view_http_page(connection, &server->site->page);
        path += strnlen(path, strlen(root));
        if (view_http_read(connection, path, &exchange->question, &exchange->err) != WICK_OK)
            return view_http_fail(connection, &exchange->err);
        if (is_fixed(server->site, &exchange->question))
            return view_http_answer(connection, VIEW_PROFILE, &server->site->fixed_profile);
        exchange->connection = connection;
        exchange->stage = EXCHANGE_WAITING;
        TAILQ_INSERT_TAIL(&server->waiting, exchange, link);
        mhd.suspend_connection(connection);
        return MHD_YES;
    }
    return exchange->err.code == WICK_OK
               ? view_http_answer(connection, exchange->question.subject, &exchange->answer)
               : view_http_fail(connection, &exchange->err);
}

static void forget(void *unused, struct MHD_Connection *connection, void **context,
                   enum MHD_RequestTerminationCode code)
{
    (void)unused, (void)connection, (void)code;
    struct exchange *const exchange = *context;
    if (exchange)
        vec_free(&exchange->answer);
    free(exchange);
    *context = NULL;
}

enum { STOP_WATCH, LIBRARY_WATCH, LANE_WATCHES, CLIENT_WATCHES = LANE_WATCHES + N_LANES };

/* Waits for something to happen, and sees to it. The library ignores suspended connections, so
 * their hanging up is watched for here. */
static int take_turn(struct server *server, int stop_fd, bool *must_stop, struct wick_error *err)
{
    struct pollfd watches[CLIENT_WATCHES + MAX_CONNECTIONS] = {
        [STOP_WATCH] = {stop_fd, POLLIN, 0},
        [LIBRARY_WATCH] = {mhd.get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd,
                           POLLIN, 0}};
    for (size_t i = 0; i < N_LANES; i++)
        watches[LANE_WATCHES + i] = (struct pollfd){
            .fd = server->lanes[i].is_busy ? server->lanes[i].worker.fd : -1, .events = POLLIN};
    struct exchange *clients[MAX_CONNECTIONS];
    size_t n_clients = 0;
    for (struct exchange *each = TAILQ_FIRST(&server->waiting); each && n_clients < MAX_CONNECTIONS;
         each = TAILQ_NEXT(each, link)) {
        const int fd = mhd.get_connection_info(each->connection, MHD_CONNECTION_INFO_CONNECTION_FD)
                           ->connect_fd;
        watches[CLIENT_WATCHES + n_clients] = (struct pollfd){.fd = fd, .events = POLLRDHUP};
        clients[n_clients++] = each;
    }

    MHD_UNSIGNED_LONG_LONG wait_ms = 0;
    const bool has_limit = server->must_run || mhd.get_timeout(server->daemon, &wait_ms);
    if (poll(watches, CLIENT_WATCHES + n_clients, has_limit ? (int)wait_ms : -1) < 0)
        return errno == EINTR ? WICK_OK : wick_fail_errno(err, "cannot wait for requests");
    *must_stop = watches[STOP_WATCH].revents != 0;
    for (size_t i = 0; i < N_LANES; i++)
        if (watches[LANE_WATCHES + i].revents)
            collect(server, &server->lanes[i]);
    for (size_t i = 0; i < n_clients; i++)
        if (watches[CLIENT_WATCHES + i].revents && clients[i]->stage == EXCHANGE_WAITING)
            abandon(server, clients[i]);
    server->must_run = false;
    mhd.run(server->daemon);
    dispatch(server);
    return WICK_OK;
}

/* If the library was full, it takes up listening only in its next run. */
static void note_connection(void *subject, struct MHD_Connection *connection, void **context,
                            enum MHD_ConnectionNotificationCode code)
{
    (void)connection, (void)context;
    struct server *const server = subject;
    server->must_run |= code == MHD_CONNECTION_NOTIFY_CLOSED;
}

int view_serve(const struct view_site *site, int listener, int stop_fd, struct wick_error *err)
{
    struct server server = {.site = site};
    TAILQ_INIT(&server.waiting);
    server.daemon = mhd.start_daemon(
        MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL, advance, &server,
        MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_CONNECTION_LIMIT, (unsigned)MAX_CONNECTIONS,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS, MHD_OPTION_NOTIFY_COMPLETED, forget,
        NULL, MHD_OPTION_NOTIFY_CONNECTION, note_connection, &server, MHD_OPTION_END);
    if (!server.daemon)
        return wick_fail_errno(err, "cannot serve HTTP");
    int status = WICK_OK;
    for (bool must_stop = false; status == WICK_OK && !must_stop;)
        status = take_turn(&server, stop_fd, &must_stop, err);
    while (!TAILQ_EMPTY(&server.waiting))
        abandon(&server, TAILQ_FIRST(&server.waiting));
    for (size_t i = 0; i < N_LANES; i++)
        view_worker_stop(&server.lanes[i].worker);
    mhd.run(server.daemon);
    mhd.stop_daemon(server.daemon);
    return status;
}
