#include "agent/scrape/endpoint.h"

#include "agent/plan.h"
#include "agent/scrape/metrics.h"
#include "agent/scrape/text.h"
#include "base/clock.h"
#include "base/loop.h"
#include "http/server.h"
#include "store/log.h"

#include <sys/param.h>

#define PPROF_PATH "/debug/pprof"
#define NEVER INT64_MAX

/* Requests with `seconds` cannot take every place, so snapshots always get through. */
enum { MAX_SCRAPES = 32, MAX_TIMED_SCRAPES = 16, DEFAULT_SECONDS = 30, MAX_SECONDS = 3600 };

/* A request for a profile. One is named at a time. */
struct scrape {
    struct exchange *exchange; /* NULL if the place is free. */
    struct offer offer;
    int64_t seconds; /* 0 for at once. */
    int64_t debug;
    int64_t due_ns;
    int64_t started_ns;
    struct capture *window;    /* Once it has begun, it has this... */
    struct wick_profile *base; /* ...or this, to subtract. */
    bool is_taking_base;
    struct answer answer;
};

static struct {
    const struct parts *parts;
    struct scrape scrapes[MAX_SCRAPES];
    struct alarm alarm;
    int64_t rested_ns;     /* No step starts before this. */
    int64_t step_began_ns; /* 0 unless one is under way. */
    bool is_finishing;
} endpoint;

static struct scrape *next_scrape(void)
{
    struct scrape *next = NULL;
    for (struct scrape *scrape = endpoint.scrapes; scrape < endpoint.scrapes + MAX_SCRAPES;
         scrape++)
        if (scrape->exchange && (!next || scrape->due_ns < next->due_ns))
            next = scrape;
    return next;
}

static void set_alarm(void)
{
    const struct scrape *scrape = next_scrape();
    const int64_t due_ns = scrape && endpoint.step_began_ns == 0 ? scrape->due_ns : NEVER;
    alarm_set(&endpoint.alarm, due_ns > endpoint.rested_ns ? due_ns : endpoint.rested_ns);
}

static void end_early(void *context)
{
    struct scrape *const scrape = context;
    scrape->due_ns = clock_ns(CLOCK_MONOTONIC);
    set_alarm();
}

static void print_text(struct answer *answer, const struct scrape *scrape,
                       const struct wick_profile *profile)
{
    FILE *const out = open_memstream((char **)&answer->bytes, &answer->size);
    if (out)
        (scrape->debug >= 2 && scrape->offer.kind == &kind_threads
             ? offered_print_tracebacks
             : offered_print_records)(out, &(struct offered){&scrape->offer, profile});
    if (!out || (ferror(out) | fclose(out)) != 0)
        error_set(&answer->err, WICK_ERR_MEMORY, "out of memory");
}

/* On the naming worker. */
static void encode(struct answer *answer, struct wick_profile *profile)
{
    struct scrape *const scrape = answer->context;
    if (scrape->is_taking_base) {
        scrape->base = profile;
        return;
    }
    if (scrape->base) {
        struct wick_profile *const later = profile;
        wick_profile_subtract(later, scrape->base, 0, &profile, &answer->err);
        wick_profile_set_number(profile, WICK_PROFILE_TIME_NS,
                                wick_profile_get_number(later, WICK_PROFILE_TIME_NS));
        wick_profile_set_number(profile, WICK_PROFILE_DURATION_NS,
                                endpoint.step_began_ns - scrape->started_ns);
        wick_profile_free(later);
    }
    if (answer->err.code != WICK_OK)
        return;
    symbols_remember(profile);
    if (scrape->debug == 0) {
        answer_encode(answer, profile);
        return;
    }
    print_text(answer, scrape, profile);
    wick_profile_free(profile);
}

static void respond(struct scrape *scrape)
{
    const struct answer *answer = &scrape->answer;
    char name[128];
    snprintf(name, sizeof name, "%s%s", scrape->offer.name, scrape->base ? "-delta" : "");
    if (answer->err.code == WICK_OK) {
        exchange_answer(scrape->exchange, scrape->debug ? HTTP_TEXT : "application/octet-stream",
                        scrape->debug ? NULL : name, answer->bytes, answer->size);
    } else {
        exchange_fail(scrape->exchange, HTTP_FAILED, "cannot make the profile: %s",
                      answer->err.message);
        free(answer->bytes);
    }
    wick_profile_free(scrape->base);
    *scrape = (struct scrape){0};
}

/* Then rests for as long as it worked, so that no client gets more than half of a core. */
static void end_step(struct answer *answer)
{
    struct scrape *const scrape = answer->context;
    const int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    if (!scrape->is_taking_base || answer->err.code != WICK_OK)
        respond(scrape);
    endpoint.rested_ns = now_ns + MIN(now_ns - endpoint.step_began_ns, NS_PER_SECOND);
    endpoint.step_began_ns = 0;
    set_alarm();
}

static void step(struct scrape *scrape)
{
    const int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    const bool begins = scrape->seconds > 0 && scrape->started_ns == 0;
    if (begins) {
        scrape->started_ns = now_ns;
        scrape->due_ns = now_ns + scrape->seconds * NS_PER_SECOND;
        exchange_watch(scrape->exchange, end_early, scrape);
    }
    scrape->answer = (struct answer){.encode = encode, .done = end_step, .context = scrape};
    scrape->is_taking_base = begins;
    if (begins && scrape->offer.shape == OFFER_WINDOW) {
        scrape->window =
            capture_open(endpoint.parts->collector, scrape->offer.kind, CAPTURE_WHOLE_TREE, 0);
        if (scrape->window)
            return;
    } else {
        offer_take(&scrape->offer, scrape->window, &scrape->answer);
        capture_close(scrape->window);
    }
    endpoint.step_began_ns = now_ns;
    answer_start(&scrape->answer, endpoint.parts);
}

static void run_next_step(void *unused)
{
    (void)unused;
    struct scrape *const scrape = next_scrape();
    if (scrape && endpoint.step_began_ns == 0 && scrape->due_ns <= clock_ns(CLOCK_MONOTONIC))
        step(scrape);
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
static const char *read_parameters(struct scrape *scrape)
{
    const char *const seconds = exchange_parameter(scrape->exchange, "seconds");
    scrape->seconds = number_of(seconds);
    if (scrape->seconds > MAX_SECONDS)
        return "\"seconds\" may be 3600 at most";
    if (scrape->offer.shape == OFFER_WINDOW) {
        scrape->seconds = scrape->seconds > 0 ? scrape->seconds : DEFAULT_SECONDS;
        return NULL;
    }
    scrape->debug = number_of(exchange_parameter(scrape->exchange, "debug"));
    if (scrape->debug >= 2 && scrape->offer.shape == OFFER_GOROUTINE)
        scrape->offer.shape = OFFER_SNAPSHOT;
    if (scrape->offer.shape == OFFER_GROWTH) { /* Its time is that since the last request. */
        scrape->seconds = 0;
        return NULL;
    }
    if (seconds && *seconds && scrape->seconds <= 0)
        return "invalid value for \"seconds\" - must be a positive integer";
    return scrape->seconds > 0 && scrape->debug != 0 ? "seconds and debug params are incompatible"
                                                     : NULL;
}

static bool enqueue(struct scrape scrape)
{
    struct scrape *place = NULL;
    size_t n_timed = 0;
    for (struct scrape *other = endpoint.scrapes; other < endpoint.scrapes + MAX_SCRAPES; other++) {
        place = other->exchange ? place : other;
        n_timed += other->seconds > 0;
    }
    if (!place || (scrape.seconds > 0 && n_timed == MAX_TIMED_SCRAPES))
        return false;
    *place = scrape;
    set_alarm();
    return true;
}

static void request_profile(struct exchange *exchange, const char *name)
{
    struct wick_error err;
    struct scrape scrape = {.exchange = exchange, .due_ns = clock_ns(CLOCK_MONOTONIC)};
    if (offers_find(name, &scrape.offer, &err) != WICK_OK) {
        exchange_fail(exchange, HTTP_NOT_FOUND, "%s", err.message);
        return;
    }
    const char *const problem = read_parameters(&scrape);
    if (!offer_is_recorded(&scrape.offer))
        scrape.seconds = 0;
    if (problem)
        exchange_fail(exchange, HTTP_BAD_REQUEST, "%s", problem);
    else if (!enqueue(scrape))
        exchange_fail(exchange, HTTP_BUSY,
                      "too many requests: %d may wait for a profile, %d of them with \"seconds\"",
                      MAX_SCRAPES, MAX_TIMED_SCRAPES);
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
    worker_finish(endpoint.parts->naming_worker);
    for (struct scrape *scrape; (scrape = next_scrape());) {
        step(scrape);
        worker_finish(endpoint.parts->naming_worker);
    }
    http_finish();
}
