/* server.c: passes the requests of `wick view` to workers. web/source_server.js makes them:
 *
 *   catalog    timeline?kind=&type=    profile?kind=[&since=&until=][&tid=]    base?kind=
 *   version    history?kind=[&since=&until=]
 *
 * Any failure is a line of plain text. */
#include "base/clock.h"
#include "input/live.h"
#include "viewer/access.h"
#include "viewer/html.h"
#include "viewer/viewer.h"
#include "viewer/worker.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/queue.h>
#include <sys/signalfd.h>

#define HOUR_NS (3600 * NS_PER_SECOND)

/* Catalogs and timelines each have a lane, so that they never wait for a capture. */
enum { CATALOG_LANE, TIMELINE_LANE, FIRST_LOAD_LANE, N_LANES = FIRST_LOAD_LANE + 4 };

static const struct route {
    const char *path, *content_type;
    size_t first_lane, last_lane;
} routes[] = {
    [VIEW_CATALOG] = {"catalog", "application/json", CATALOG_LANE, CATALOG_LANE},
    [VIEW_TIMELINE] = {"timeline", "application/json", TIMELINE_LANE, TIMELINE_LANE},
    [VIEW_PROFILE] = {"profile", "application/octet-stream", FIRST_LOAD_LANE, N_LANES - 1},
    [VIEW_HISTORY] = {"history", "application/octet-stream", FIRST_LOAD_LANE, N_LANES - 1},
    [VIEW_BASE] = {"base", "application/octet-stream", FIRST_LOAD_LANE, N_LANES - 1},
};

/* A request that needs a worker. */
struct job {
    struct exchange *exchange;
    struct view_question question;
    struct lane *lane; /* NULL until one is free. */
    TAILQ_ENTRY(job) link;
};

struct lane {
    struct view_worker worker;
    bool is_busy;
    struct watch answer; /* While it is busy. */
    struct job *job;     /* NULL if nobody wants the answer any more. */
};

static struct {
    struct viewer viewer;
    struct view_access access;
    byte_vec page;
    struct loop loop;
    struct watch stops;
    int64_t started_ns;
    bool must_stop;
    struct lane lanes[N_LANES];
    TAILQ_HEAD(, job) jobs; /* Oldest first. */
} server;

static void fail(struct exchange *exchange, const struct wick_error *err)
{
    exchange_fail(exchange,
                  err->code == WICK_ERR_ARGUMENT    ? HTTP_BAD_REQUEST
                  : err->code == WICK_ERR_NOT_FOUND ? HTTP_NOT_FOUND
                                                    : HTTP_FAILED,
                  "%s", err->message);
}

static void answer(struct exchange *exchange, const char *type, const byte_vec *bytes)
{
    void *const copy = malloc(bytes->count + 1);
    if (copy && bytes->count > 0)
        memcpy(copy, bytes->items, bytes->count);
    exchange_answer(exchange, type, NULL, copy, bytes->count);
}

/* Once it is answered. */
static void forget(struct job *job)
{
    TAILQ_REMOVE(&server.jobs, job, link);
    if (job->lane)
        job->lane->job = NULL;
    free(job);
}

/* The timelines' worker stays, since it remembers each window's totals. */
static bool is_kept(const struct lane *lane)
{
    return lane == &server.lanes[TIMELINE_LANE];
}

static void release(struct lane *lane)
{
    loop_remove(&server.loop, &lane->answer);
    if (!is_kept(lane))
        view_worker_stop(&lane->worker);
    lane->is_busy = false;
}

static void collect(void *context)
{
    struct lane *const lane = context;
    struct job *const job = lane->job;
    struct wick_error err;
    byte_vec bytes = {0};
    const int status = view_worker_collect(&lane->worker, &bytes, &err);
    if (job && status == WICK_OK)
        answer(job->exchange, routes[job->question.subject].content_type, &bytes);
    else if (job)
        fail(job->exchange, &err);
    if (job)
        forget(job);
    vec_free(&bytes);
    release(lane);
}

static void abandon(void *context)
{
    struct job *const job = context;
    if (job->lane && !is_kept(job->lane))
        release(job->lane);
    exchange_fail(job->exchange, HTTP_FAILED, "the request was cancelled");
    forget(job);
}

static int ask(struct lane *lane, const struct job *job, struct wick_error *err)
{
    const int status = view_worker_ask(&lane->worker, &server.viewer, &job->question, err);
    if (status != WICK_OK)
        return status;
    lane->answer = (struct watch){fcntl(lane->worker.fd, F_DUPFD_CLOEXEC, 0), collect, lane};
    lane->is_busy = loop_add(&server.loop, &lane->answer);
    return lane->is_busy ? WICK_OK : wick_fail_errno(err, "cannot start loading");
}

/* Gives the job to a lane, if it has none and one is free. */
static void dispatch(struct job *job)
{
    const struct route *const route = &routes[job->question.subject];
    struct lane *lane = &server.lanes[route->first_lane];
    while (lane->is_busy && lane < &server.lanes[route->last_lane])
        lane++;
    if (job->lane || lane->is_busy)
        return;
    struct wick_error err;
    job->lane = lane;
    lane->job = job;
    if (ask(lane, job, &err) != WICK_OK) {
        view_worker_stop(&lane->worker);
        fail(job->exchange, &err);
        forget(job);
    }
}

static int read_name(const struct exchange *exchange, const char *key, char name[VIEW_NAME_BYTES],
                     struct wick_error *err)
{
    if (memccpy(name, exchange_parameter(exchange, key) ?: "", '\0', VIEW_NAME_BYTES))
        return WICK_OK;
    return wick_fail(err, WICK_ERR_ARGUMENT, "%s may have %d bytes at most", key,
                     VIEW_NAME_BYTES - 1);
}

static bool parse_time(const char *text, int64_t *time_ns)
{
    return text && *text && !text[strspn(text, "0123456789")] &&
           !__builtin_mul_overflow(strtoll(text, NULL, 10), NS_PER_MS, time_ns);
}

static int read_range(const struct exchange *exchange, struct view_question *question,
                      struct wick_error *err)
{
    const char *const since = exchange_parameter(exchange, "since");
    const char *const until = exchange_parameter(exchange, "until");
    struct period *const range = &question->range;
    question->has_range = since || until;
    if (!question->has_range ||
        (parse_time(since, &range->since_ns) && parse_time(until, &range->until_ns) &&
         range->since_ns < range->until_ns))
        return WICK_OK;
    return wick_fail(err, WICK_ERR_ARGUMENT,
                     "a range needs since and a later until, in Unix milliseconds");
}

static int read_tid(const struct exchange *exchange, int32_t *tid, struct wick_error *err)
{
    const char *const text = exchange_parameter(exchange, "tid") ?: "0";
    if (!*text || text[strspn(text, "0123456789")] ||
        __builtin_add_overflow(strtoll(text, NULL, 10), 0, tid))
        return wick_fail(err, WICK_ERR_ARGUMENT, "tid must be a thread's id");
    return WICK_OK;
}

static int read_question(const struct exchange *exchange, const char *page,
                         struct view_question *question, struct wick_error *err)
{
    for (enum view_subject subject = 0; subject < ARRAY_COUNT(routes); subject++) {
        if (strcmp(page, routes[subject].path) != 0)
            continue;
        *question = (struct view_question){.subject = subject};
        return read_name(exchange, "kind", question->kind, err)
                   ?: read_name(exchange, "type", question->type, err)
                      ?: read_range(exchange, question, err)
                         ?: read_tid(exchange, &question->tid, err);
    }
    return wick_fail(err, WICK_ERR_NOT_FOUND, "there is no such page");
}

static void handle(struct exchange *exchange, const char *path)
{
    struct view_question question;
    struct wick_error err;
    const char *const page = path + strnlen(path, strlen(server.access.root));
    if (strcmp(path, server.access.root) == 0) {
        answer(exchange, "text/html; charset=utf-8", &server.page);
    } else if (strcmp(page, "version") == 0) {
        char text[sizeof "0123456789abcdef 0123456789abcdef"];
        snprintf(text, sizeof text, "%" PRIx64 " %" PRIx64, (uint64_t)server.started_ns,
                 viewer_version(&server.viewer));
        answer(exchange, "text/plain", &(byte_vec){(uint8_t *)text, strlen(text), 0});
    } else if (read_question(exchange, page, &question, &err) != WICK_OK) {
        fail(exchange, &err);
    } else {
        struct job *const job = malloc(sizeof *job);
        if (!job) {
            exchange_fail(exchange, HTTP_FAILED, "out of memory");
            return;
        }
        *job = (struct job){.exchange = exchange, .question = question};
        TAILQ_INSERT_TAIL(&server.jobs, job, link);
        exchange_watch(exchange, abandon, job);
    }
}

static const char *forbid(const struct exchange *exchange, const char *path)
{
    return view_access_refusal(&server.access, exchange, path);
}

static void note_stop(void *unused)
{
    (void)unused;
    server.must_stop = true;
}

/* Reads what the page will first ask for, so that bad input shows in the terminal. Of a timeline,
 * one window is enough, and workers inherit the totals of all. */
static int check_inputs(struct viewer *viewer, struct wick_error *err)
{
    if (viewer->kinds.entries.count == 0)
        return WICK_OK;
    byte_vec bytes = {0};
    int status = viewer_choose_kind(viewer, interner_text(&viewer->kinds, 0), err);
    if (status == WICK_OK && viewer->mode == VIEWER_DIRECTORY) {
        json_t *timeline;
        status = timeline_describe(&viewer->selection, NULL, &viewer->cache, &timeline, err);
        const json_t *const first = json_array_get(json_object_get(timeline, "windows"), 0);
        const int64_t start_ms = json_integer_value(json_object_get(first, "start"));
        const int64_t length_ms = json_integer_value(json_object_get(first, "duration"));
        const struct period range = {start_ms * NS_PER_MS,
                                     (start_ms + (length_ms ?: 1)) * NS_PER_MS};
        status = status ?: viewer_profile(viewer, first ? &range : NULL, true, &bytes, err);
        json_decref(timeline);
        vec_free(&bytes);
    }
    if (status == WICK_OK && selection_has_base(&viewer->selection))
        status = viewer_base(viewer, &bytes, err);
    vec_free(&bytes);
    return status;
}

/* Takes over `listener`. */
static int start(int listener, struct wick_error *err)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    server.stops = (struct watch){signalfd(-1, &signals, SFD_CLOEXEC), note_stop, NULL};
    sigaddset(&signals, SIGPIPE);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    TAILQ_INIT(&server.jobs);
    server.started_ns = clock_ns(CLOCK_REALTIME);
    if (!loop_open(&server.loop) || !loop_add(&server.loop, &server.stops))
        return wick_fail_errno(err, "cannot wait for requests");
    /* A large profile may have to go through a slow tunnel. */
    const struct http_site rules = {.handle = handle, .forbid = forbid, .answer_ns = HOUR_NS};
    return http_start(&server.loop, listener, &rules, err);
}

static void serve(void)
{
    while (!server.must_stop) {
        loop_wait(&server.loop, clock_ns(CLOCK_MONOTONIC) + HOUR_NS);
        for (struct job *job = TAILQ_FIRST(&server.jobs), *next; job; job = next) {
            next = TAILQ_NEXT(job, link);
            if (server.must_stop)
                abandon(job);
            else
                dispatch(job);
        }
    }
    view_worker_stop(&server.lanes[TIMELINE_LANE].worker);
    http_finish();
}

int viewer_serve(const struct selection *selection, const struct viewer_service *service,
                 struct wick_error *err)
{
    /* A server's signals and terminal are its own. */
    struct selection own = *selection;
    own.options.progress = NULL;
    own.options.finished = NULL;
    const struct live_wait silent = {.start_agent = own.options.live_wait->start_agent};
    own.options.live_wait = &silent;

    struct listen_address address = {.v4 = {.sin_family = AF_INET,
                                            .sin_port = htons(service->port),
                                            .sin_addr = {htonl(INADDR_LOOPBACK)}}};
    int listener = -1;
    const int status = viewer_open(&server.viewer, &own, true, err)
                           ?: listen_open(&address, &listener, err)
                           ?: view_access_init(&server.access, &address, service->wants_secret, err)
                           ?: check_inputs(&server.viewer, err)
                           ?: page_write(NULL, &server.page, err)
                           ?: start(listener, err);
    if (status == WICK_OK) {
        char url[sizeof "http://" + sizeof(struct listen_text) + sizeof server.access.root];
        snprintf(url, sizeof url, "http://%s%s", listen_format(&address).text, server.access.root);
        service->announce(service->context, url, ntohs(address.v4.sin_port));
        serve();
    }
    vec_free(&server.page);
    viewer_free(&server.viewer);
    return status;
}
