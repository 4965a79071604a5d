#include "collect/capture.h"

#include "base/clock.h"
#include "collect/caveats.h"
#include "collect/cpu_account.h"
#include "collect/kinds/custom.h"
#include "collect/sources/source.h"

#include <sys/param.h>
#include <wick/profile_edit.h>

/* What times are rounded to. Samples are no more exact than this, but waits and spans are. */
enum { SAMPLE_TICK_NS = 100000, INTERVAL_TICK_NS = 1000 };

struct capture {
    struct collector *collector;
    const struct kind *kind;
    pid_t pid;
    bool paused;
    unsigned flags;
    bool is_prepared; /* Its window has just been brought up to date, for a take. */
    struct stack_table table;
    struct time_log log;
    int64_t log_start_ns;  /* The window's start, on the monotonic clock. */
    binary_views suspects; /* Of the processes that have ended in the window. */
    struct caveat_baseline baseline;
    struct custom_baseline custom_baseline;
    int64_t resident_bytes;  /* Of the processes whose state is in the table. */
    int64_t window_start_ns; /* Unix time. */
    int64_t counted_ns;      /* The window's length up to `counted_until_ns`, less pauses. */
    int64_t counted_until_ns;
    int64_t caught_up_ns; /* The same moment in Unix time. */
};

static bool covers(const struct capture *capture, pid_t pid)
{
    return capture->pid == CAPTURE_WHOLE_TREE || capture->pid == pid;
}

static bool is_snapshot(const struct capture *capture)
{
    return (capture->kind->traits & KIND_SNAPSHOT) || (capture->flags & CAPTURE_OF_TOTALS);
}

static void add_state(const struct capture *capture, struct process *process,
                      struct stack_table *table)
{
    SOURCES_CALL(read, process, capture->kind,
                 capture->flags & CAPTURE_OF_TOTALS ? READ_TOTALS
                 : capture->flags & CAPTURE_THRIFTY ? READ_RECENT_STATE
                                                    : READ_STATE,
                 stack_table_sink(table));
}

static void add_news(struct process *process, const struct kind *kind)
{
    if (!(kind->traits & KIND_SNAPSHOT))
        SOURCES_CALL(read, process, kind, READ_NEWS, process->collector->sink);
}

void captures_discover_kinds(struct collector *collector)
{
    vec_for_each (process, &collector->processes)
        add_news(*process, &kind_custom);
    custom_tell_listener();
}

void captures_add_last_state(struct process *process, enum process_end end)
{
    for (const struct kind *const *kind = kinds; *kind; kind++)
        add_news(process, *kind);
    custom_tell_listener();
    vec_for_each (slot, &process->collector->captures) {
        struct capture *const capture = *slot;
        if (!covers(capture, process->pid) ||
            (capture->paused && !(capture->flags & CAPTURE_OUTLASTS_PAUSES)) ||
            (end == PROCESS_CALLED_EXEC && (capture->kind->traits & KIND_ENDS_AT_EXEC)))
            continue;
        if (is_snapshot(capture)) {
            add_state(capture, process, &capture->table);
            capture->resident_bytes += (int64_t)process->sizes.resident_bytes;
        }
        if (kind_draws_on(capture->kind) & RECORDS_HEAP)
            suspects_add(&capture->suspects, process->may_hide_heap);
    }
}

static void read_news(const struct capture *capture)
{
    vec_for_each (slot, &capture->collector->processes) {
        struct process *const process = *slot;
        const int64_t drained_cpu_ns = process->cpu_ns;
        if (!covers(capture, process->pid))
            continue;
        add_news(process, capture->kind);
        if (capture->kind == &kind_cpu)
            cpu_account_settle(process, drained_cpu_ns);
    }
}

struct instant {
    int64_t monotonic_ns, unix_ns;
};

static struct instant instant_now(void)
{
    return (struct instant){clock_ns(CLOCK_MONOTONIC), clock_ns(CLOCK_REALTIME)};
}

static void count_until(struct capture *capture, struct instant now)
{
    if (!capture->paused)
        capture->counted_ns += now.monotonic_ns - capture->counted_until_ns;
    capture->counted_until_ns = now.monotonic_ns;
    capture->caught_up_ns = now.unix_ns;
}

/* Brings the window up to this moment. */
static void catch_up(struct capture *capture)
{
    sources_drain(capture->collector);
    read_news(capture);
    count_until(capture, instant_now());
    capture->is_prepared = false;
}

void captures_prepare_takes(struct capture *const *captures, size_t count)
{
    bool has_drained = false;
    for (size_t i = 0; i < count; i++) {
        if (!captures[i])
            continue;
        if (!has_drained)
            sources_drain(captures[i]->collector);
        has_drained = true;
        read_news(captures[i]);
    }
    const struct instant now = instant_now();
    for (size_t i = 0; i < count; i++) {
        if (captures[i]) {
            count_until(captures[i], now);
            captures[i]->is_prepared = true;
        }
    }
}

static void forget_contents(struct capture *capture)
{
    stack_table_free(&capture->table);
    suspects_free(&capture->suspects);
    capture->resident_bytes = 0;
}

static void start_window(struct capture *capture)
{
    forget_contents(capture);
    capture->window_start_ns = capture->caught_up_ns;
    time_log_free(&capture->log);
    capture->log_start_ns = capture->counted_until_ns;
    capture->baseline = caveats_baseline(capture->collector);
    capture->counted_ns = 0;
}

static struct capture *add_capture(const struct capture *fields)
{
    struct capture *const capture = malloc(sizeof *capture);
    if (!capture || !vec_push(&fields->collector->captures, capture)) {
        free(capture);
        return NULL;
    }
    *capture = *fields;
    capture->table = (struct stack_table){.is_lasting = fields->flags & CAPTURE_LASTING};
    capture->log = (struct time_log){
        .tick_ns = fields->kind->traits & KIND_OF_INTERVALS ? INTERVAL_TICK_NS : SAMPLE_TICK_NS};
    capture->suspects = (binary_views){0};
    return capture;
}

struct capture *capture_open(struct collector *collector, const struct kind *kind, pid_t pid,
                             unsigned flags)
{
    struct capture *const capture = add_capture(&(struct capture){
        .collector = collector, .kind = kind, .pid = pid, .paused = true, .flags = flags});
    if (capture) {
        capture_resume(capture);
        start_window(capture);
    }
    return capture;
}

struct capture *capture_open_next(const struct capture *capture)
{
    struct capture *const next = add_capture(capture);
    if (next) {
        start_window(next);
        next->custom_baseline = custom_baseline(capture->kind);
    }
    return next;
}

void capture_close(struct capture *capture)
{
    if (!capture)
        return;
    struct collector *const collector = capture->collector;
    vec_for_each (slot, &collector->captures)
        if (*slot == capture)
            *slot = collector->captures.items[--collector->captures.count];
    forget_contents(capture);
    time_log_free(&capture->log);
    free(capture);
}

void capture_pause(struct capture *capture)
{
    catch_up(capture);
    capture->paused = true;
}

void capture_resume(struct capture *capture)
{
    catch_up(capture);
    capture->paused = false;
    if (capture->kind == &kind_wall)
        wall_sampler_hurry(capture->collector);
}

void captures_pause(struct capture *const *captures, size_t count)
{
    captures_prepare_takes(captures, count);
    for (size_t i = 0; i < count; i++) {
        captures[i]->paused = true;
        captures[i]->is_prepared = false;
    }
}

void captures_restart(struct capture *const *captures, size_t count)
{
    captures_prepare_takes(captures, count);
    for (size_t i = 0; i < count; i++) {
        start_window(captures[i]);
        captures[i]->paused = captures[i]->is_prepared = false;
    }
}

void capture_forget_ended(struct capture *capture)
{
    if (!(capture->kind->traits & KIND_SNAPSHOT))
        return;
    forget_contents(capture);
    capture->baseline.n_deaths = caveats_baseline(capture->collector).n_deaths;
}

void capture_reset(struct capture *capture)
{
    catch_up(capture);
    start_window(capture);
}

struct take *capture_peek(struct capture *capture)
{
    const struct kind *kind = capture->kind;
    struct collector *const collector = capture->collector;
    if (!capture->is_prepared)
        catch_up(capture);
    capture->is_prepared = false;

    struct stack_table living = {0};
    int64_t resident_bytes = capture->resident_bytes;
    for (size_t i = 0; is_snapshot(capture) && i < collector->processes.count; i++) {
        struct process *const process = collector->processes.items[i];
        if (!covers(capture, process->pid))
            continue;
        add_state(capture, process, &living);
        resident_bytes += (int64_t)process->sizes.resident_bytes;
    }

    struct take *const take =
        is_snapshot(capture)
            ? take_new(collector, kind, capture->caught_up_ns, 0)
            : take_new(collector, kind, capture->window_start_ns, capture->counted_ns);
    if (take) {
        caveats_add_window(collector, kind, &capture->baseline, capture->pid, resident_bytes,
                           take->header);
        if (kind->traits & KIND_CUSTOM)
            custom_explain(kind, take->header);
        custom_explain_events(kind, &capture->custom_baseline, take->header);
        suspects_add_all(&take->suspects, &capture->suspects);
        vec_for_each (process, &collector->processes)
            if ((kind_draws_on(kind) & RECORDS_HEAP) && covers(capture, (*process)->pid))
                suspects_add(&take->suspects, (*process)->may_hide_heap);
        take_add_table(take, collector, &capture->table);
        if (is_snapshot(capture))
            take_add_table(take, collector, &living);
    }
    stack_table_free(&living);
    return take;
}

static uint64_t count_untimed(const struct capture *capture)
{
    const uint64_t records = capture->kind->records;
    const enum arena_counter counter = records == RECORDS_WAITS   ? COUNTER_UNTIMED_WAITS
                                       : records == RECORDS_HOLDS ? COUNTER_UNTIMED_HOLDS
                                                                  : COUNTER_UNTIMED_SPANS;
    return records & (RECORDS_WAITS | RECORDS_HOLDS | RECORDS_SPANS)
               ? capture->collector->counters[counter] - capture->baseline.counters[counter]
               : 0;
}

struct take *capture_take(struct capture *capture)
{
    struct take *const take = capture_peek(capture);
    if (take && (capture->flags & CAPTURE_KEEPS_TIMES)) {
        take->log = capture->log;
        take->log.n_let_go += count_untimed(capture);
        capture->log = (struct time_log){.tick_ns = take->log.tick_ns};
    }
    capture->custom_baseline = custom_baseline(capture->kind);
    start_window(capture);
    return take;
}

pid_t capture_pid(const struct capture *capture)
{
    return capture->pid;
}

const struct stack_table *capture_table(const struct capture *capture)
{
    return &capture->table;
}

uint64_t captures_need(const struct collector *collector, pid_t pid)
{
    uint64_t records = 0;
    vec_for_each (capture, &collector->captures)
        if (!(*capture)->paused && covers(*capture, pid))
            records |= (*capture)->kind->records;
    return records;
}

static void add_sample(struct capture *capture, const struct sample *sample)
{
    const bool keeps_time = (capture->flags & CAPTURE_KEEPS_TIMES) && sample->time_ns > 0;
    const uint32_t row =
        keeps_time || !sample->is_in_sum ? stack_table_add(&capture->table, sample) : 0;
    if (!keeps_time || row == 0)
        return;
    const int64_t end_ns = MAX(sample->time_ns - capture->log_start_ns, 0);
    int64_t start_ns = end_ns - sample->length_ns;
    if (start_ns < 0 && !(capture->kind->traits & KIND_OF_INTERVALS))
        start_ns = 0;
    time_log_add(&capture->log,
                 (struct time_event){
                     start_ns, sample->length_ns > 0 ? MAX(end_ns - start_ns, 1) : 0,
                     sample->values[0], sample->values[1], row - 1, sample->pid, sample->tid});
}

void captures_add(void *collector, const struct sample *sample)
{
    vec_for_each (slot, &((struct collector *)collector)->captures) {
        struct capture *const capture = *slot;
        if (capture->kind == sample->kind && !capture->paused &&
            !(capture->flags & CAPTURE_OF_TOTALS) && covers(capture, sample->pid))
            add_sample(capture, sample);
    }
}
