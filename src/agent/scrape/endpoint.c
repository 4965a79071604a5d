#include "agent/scrape/endpoint.h"

#include "agent/plan.h"
#include "agent/scrape/metrics.h"
#include "agent/scrape/text.h"
#include "base/clock.h"
#include "base/loop.h"
#include "http/server.h"
#include "store/log.h"

#define PPROF_PATH "/debug/pprof"
#define NEVER INT64_MAX

/* Requests with `seconds` cannot take every place, so snapshots always get through. */
enum { MAX_JOBS = 32, MAX_TIMED_JOBS = 16, DEFAULT_SECONDS = 30, MAX_SECONDS = 3600 };

/* A request for a profile. One step is run at a time, so that the loop reads the arenas between. */
struct job {
    struct exchange *exchange; /* NULL if the place is free. */
    struct offer offer;
    int64_t seconds; /* 0 for at once. */
    int64_t debug;
    int64_t due_ns;
    int64_t started_ns;
    struct capture *window;    /* Once it has begun, it has this... */
    struct wick_profile *base; /* ...or this, to subtract. */
};

static struct {
    const struct parts *parts;
    struct job jobs[MAX_JOBS];
    struct alarm alarm;
    int64_t rested_ns; /* No step starts before this. */
    bool is_finishing;
} endpoint;

static struct job *next_job(void)
{
    struct job *next = NULL;
    for (struct job *job = endpoint.jobs; job < endpoint.jobs + MAX_JOBS; job++)
        if (job->exchange && (!next || job->due_ns < next->due_ns))
            next = job;
    return next;
}

static void set_alarm(void)
{
    const struct job *job = next_job();
    const int64_t due_ns = job ? job->due_ns : NEVER;
    alarm_set(&endpoint.alarm, due_ns > endpoint.rested_ns ? due_ns : endpoint.rested_ns);
}

static void end_early(void *context)
{
    struct job *const job = context;
    job->due_ns = clock_ns(CLOCK_MONOTONIC);
    set_alarm();
}

static bool begin(struct job *job)
{
    if (job->offer.shape == OFFER_WINDOW)
        job->window = capture_open(endpoint.parts->collector, job->offer.kind, CAPTURE_WHOLE_TREE);
    else
        job->base = offer_take(&job->offer, NULL);
    job->started_ns = clock_ns(CLOCK_MONOTONIC);
    job->due_ns = job->started_ns + job->seconds * NS_PER_SECOND;
    exchange_watch(job->exchange, end_early, job);
    return job->window || job->base;
}

static int take(const struct job *job, struct wick_profile **profile, struct wick_error *err)
{
    const bool has_failed = job->seconds > 0 && !job->window && !job->base;
    struct wick_profile *const taken = has_failed ? NULL : offer_take(&job->offer, job->window);
    *profile = taken;
    if (!taken)
        return wick_fail_memory(err);
    if (!job->base)
        return WICK_OK;
    const int code = wick_profile_subtract(taken, job->base, 0, profile, err);
    wick_profile_set_number(*profile, WICK_PROFILE_TIME_NS,
                            wick_profile_get_number(taken, WICK_PROFILE_TIME_NS));
    wick_profile_set_number(*profile, WICK_PROFILE_DURATION_NS,
                            clock_ns(CLOCK_MONOTONIC) - job->started_ns);
    wick_profile_free(taken);
    return code;
}

static int send_profile(const struct job *job, const struct wick_profile *profile,
                        struct wick_error *err)
{
    symbols_remember(profile);
    if (job->debug != 0) {
        exchange_print(job->exchange, HTTP_TEXT,
                       job->debug >= 2 && job->offer.kind == &kind_threads
                           ? offered_print_tracebacks
                           : offered_print_records,
                       &(struct offered){&job->offer, profile});
        return WICK_OK;
    }
    void *bytes;
    size_t size;
    char name[128];
    snprintf(name, sizeof name, "%s%s", job->offer.name, job->base ? "-delta" : "");
    const int code = wick_profile_serialize(profile, WICK_ENCODING_GZIP, &bytes, &size, err);
    if (code == WICK_OK)
        exchange_answer(job->exchange, "application/octet-stream", name, bytes, size);
    return code;
}

static void step(struct job *job)
{
    if (job->seconds > 0 && job->started_ns == 0 && begin(job))
        return;
    struct wick_error err;
    struct wick_profile *profile;
    if (take(job, &profile, &err) != WICK_OK || send_profile(job, profile, &err) != WICK_OK)
        exchange_fail(job->exchange, HTTP_FAILED, "cannot make the profile: %s", err.message);
    wick_profile_free(profile);
    wick_profile_free(job->base);
    if (job->window)
        capture_close(job->window);
    *job = (struct job){0};
}

/* Then rests for as long as it worked, so that no client gets more than half of a core. */
static void run_next_step(void *unused)
{
    (void)unused;
    struct job *const job = next_job();
    const int64_t cpu_before_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    if (job && job->due_ns <= clock_ns(CLOCK_MONOTONIC))
        step(job);
    endpoint.rested_ns =
        clock_ns(CLOCK_MONOTONIC) + clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before_ns;
    set_alarm();
}

/* As in Go, what is no number counts as 0. */
static int64_t number_of(const char *text)
{
    char *end;
    const int64_t number = strtoll(text ?: "", &end, 10);
    return *end ? 0 : number;
}

/* Returns what is wrong with them, or NULL. */
static const char *read_parameters(struct job *job)
{
    const char *const seconds = exchange_parameter(job->exchange, "seconds");
    job->seconds = number_of(seconds);
    if (job->seconds > MAX_SECONDS)
        return "\"seconds\" may be 3600 at most";
    if (job->offer.shape == OFFER_WINDOW) {
        job->seconds = job->seconds > 0 ? job->seconds : DEFAULT_SECONDS;
        return NULL;
    }
    job->debug = number_of(exchange_parameter(job->exchange, "debug"));
    if (job->debug >= 2 && job->offer.shape == OFFER_GOROUTINE)
        job->offer.shape = OFFER_SNAPSHOT;
    if (job->offer.shape == OFFER_GROWTH) { /* Its time is that since the last request. */
        job->seconds = 0;
        return NULL;
    }
    if (seconds && *seconds && job->seconds <= 0)
        return "invalid value for \"seconds\" - must be a positive integer";
    return job->seconds > 0 && job->debug != 0 ? "seconds and debug params are incompatible" : NULL;
}

static bool enqueue(struct job job)
{
    struct job *place = NULL;
    size_t n_timed = 0;
    for (struct job *other = endpoint.jobs; other < endpoint.jobs + MAX_JOBS; other++) {
        place = other->exchange ? place : other;
        n_timed += other->seconds > 0;
    }
    if (!place || (job.seconds > 0 && n_timed == MAX_TIMED_JOBS))
        return false;
    *place = job;
    set_alarm();
    return true;
}

static void request_profile(struct exchange *exchange, const char *name)
{
    struct wick_error err;
    struct job job = {.exchange = exchange, .due_ns = clock_ns(CLOCK_MONOTONIC)};
    if (offers_find(name, &job.offer, &err) != WICK_OK) {
        exchange_fail(exchange, HTTP_NOT_FOUND, "%s", err.message);
        return;
    }
    const char *const problem = read_parameters(&job);
    if (problem)
        exchange_fail(exchange, HTTP_BAD_REQUEST, "%s", problem);
    else if (!enqueue(job))
        exchange_fail(exchange, HTTP_BUSY,
                      "too many requests: %d may wait for a profile, %d of them with \"seconds\"",
                      MAX_JOBS, MAX_TIMED_JOBS);
}

static void print_command_line(FILE *out, const void *subject)
{
    const struct endpoint_plan *plan = subject;
    fwrite(plan->command_line, 1, plan->command_line_size, out);
}

static void route(struct exchange *exchange, const char *path)
{
    static const char folder[] = PPROF_PATH "/";
    if (endpoint.is_finishing)
        exchange_fail(exchange, HTTP_BUSY, "the profiled command has ended");
    else if (strcmp(path, "/metrics") == 0)
        exchange_print(exchange, METRICS_TYPE, metrics_print, endpoint.parts);
    else if (strcmp(path, folder) == 0 || strcmp(path, PPROF_PATH) == 0 || strcmp(path, "/") == 0)
        exchange_print(exchange, "text/html; charset=utf-8", offers_print_index, NULL);
    else if (strcmp(path, PPROF_PATH "/cmdline") == 0)
        exchange_print(exchange, HTTP_TEXT, print_command_line, &endpoint.parts->plan->endpoint);
    else if (strcmp(path, PPROF_PATH "/symbol") == 0)
        exchange_print(exchange, HTTP_TEXT, symbols_print, exchange_input(exchange));
    else if (strcmp(path, "/debug/fgprof") == 0)
        request_profile(exchange, kind_wall.name);
    else if (strncmp(path, folder, strlen(folder)) == 0)
        request_profile(exchange, path + strlen(folder));
    else
        exchange_fail(exchange, HTTP_NOT_FOUND, "no such page; wick serves %s and /metrics",
                      folder);
}

int endpoint_start(const struct parts *parts, struct wick_error *err)
{
    if (!parts->plan->endpoint.address)
        return WICK_OK;
    endpoint.parts = parts;
    if (!offers_start(parts) || !loop_add_alarm(parts->loop, &endpoint.alarm, run_next_step, NULL))
        return wick_fail_errno(err, "cannot start the endpoint");
    const struct http_site site = {.handle = route,
                                   .token = parts->plan->endpoint.token,
                                   .post_path = PPROF_PATH "/symbol",
                                   .answer_ns = 60 * NS_PER_SECOND};
    struct listen_address address = parts->plan->endpoint.socket_address;
    int listener;
    const int code =
        listen_open(&address, &listener, err) ?: http_start(parts->loop, listener, &site, err);
    if (code == WICK_OK && parts->plan->settings.starter_pid != 0) /* No terminal has been told. */
        log_line("serving http://%s" PPROF_PATH "/ to %s", parts->plan->endpoint.address,
                 parts->plan->endpoint.token.text ? "those with the token"
                                                  : "anyone who can connect");
    return code;
}

void endpoint_finish(void)
{
    if (!endpoint.parts)
        return;
    endpoint.is_finishing = true;
    for (struct job *job; (job = next_job());)
        step(job);
    http_finish();
}
