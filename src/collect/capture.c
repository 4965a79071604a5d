#include "collect/capture.h"

#include "base/clock.h"
#include "collect/caveats.h"
#include "collect/demand.h"
#include "collect/kinds/custom.h"
#include "collect/naming.h"
#include "collect/process.h"

#include <inttypes.h>
#include <wick/profile_edit.h>

struct capture {
    struct collector *collector;
    const struct kind *kind;
    pid_t pid;
    bool paused;
    bool outlasts_pauses;
    bool is_prepared; /* Its window has just been brought up to date, for a take. */
    struct stack_table table;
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

struct broadcast {
    struct collector *collector;
    const struct kind *kind;
};

static void add_to_all(void *context, const struct sample *sample)
{
    const struct broadcast *broadcast = context;
    captures_add(broadcast->collector, broadcast->kind, sample);
}

static void add_to_table(void *table, const struct sample *sample)
{
    stack_table_add(table, sample);
}

static void add_news(const struct kind *kind, struct process *process)
{
    if (kind == &kind_cpu && !process->has_ended)
        demand_settle(process);
    if (kind->read_state && !(kind->traits & KIND_SNAPSHOT))
        kind->read_state(process, (struct sample_sink){
                                      add_to_all, &(struct broadcast){process->collector, kind}});
}

static void add_snapshot(struct capture *capture, struct process *process)
{
    if (!(capture->kind->traits & KIND_SNAPSHOT) || !covers(capture, process->pid))
        return;
    kind_read_state(capture->kind, process, (struct sample_sink){add_to_table, &capture->table});
    capture->resident_bytes += process->resident_bytes;
}

void captures_add_last_state(struct process *process, enum process_end end)
{
    for (const struct kind *const *kind = kinds; *kind; kind++)
        add_news(*kind, process);
    vec_for_each (capture, &process->collector->captures)
        if ((!(*capture)->paused || (*capture)->outlasts_pauses) &&
            (end == PROCESS_EXITED || !((*capture)->kind->traits & KIND_ENDS_AT_EXEC)))
            add_snapshot(*capture, process);
}

static void read_news(const struct capture *capture)
{
    vec_for_each (process, &capture->collector->processes)
        if (covers(capture, (*process)->pid))
            add_news(capture->kind, *process);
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
    vec_for_each (process, &capture->collector->processes)
        if (covers(capture, (*process)->pid))
            process_drain(*process);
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
            collector_drain(captures[i]->collector);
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

static void start_window(struct capture *capture)
{
    stack_table_free(&capture->table);
    capture->resident_bytes = 0;
    capture->window_start_ns = capture->caught_up_ns;
    capture->baseline = caveats_baseline(capture->collector);
    capture->counted_ns = 0;
}

struct capture *capture_open(struct collector *collector, const struct kind *kind, pid_t pid)
{
    struct capture *const capture = malloc(sizeof *capture);
    if (!capture || !vec_push(&collector->captures, capture)) {
        free(capture);
        return NULL;
    }
    *capture = (struct capture){.collector = collector, .kind = kind, .pid = pid, .paused = true};
    capture_resume(capture);
    start_window(capture);
    return capture;
}

void capture_close(struct capture *capture)
{
    struct collector *const collector = capture->collector;
    vec_for_each (slot, &collector->captures)
        if (*slot == capture)
            *slot = collector->captures.items[--collector->captures.count];
    stack_table_free(&capture->table);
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

void capture_outlast_pauses(struct capture *capture)
{
    capture->outlasts_pauses = true;
}

void capture_forget_ended(struct capture *capture)
{
    if (!(capture->kind->traits & KIND_SNAPSHOT))
        return;
    stack_table_free(&capture->table);
    capture->resident_bytes = 0;
    capture->baseline.n_deaths = caveats_baseline(capture->collector).n_deaths;
}

void capture_reset(struct capture *capture)
{
    catch_up(capture);
    start_window(capture);
}

/* Tables hold two values for every kind. */
static bool drop_unused_value(const struct kind *kind, struct wick_profile *profile)
{
    return kind->sample_types[1].type ||
           wick_profile_select_sample_types(profile, &kind->sample_types[0].type, 1, NULL) ==
               WICK_OK;
}

struct wick_profile *capture_begin_take(struct capture *capture)
{
    const struct kind *kind = capture->kind;
    struct collector *const collector = capture->collector;
    struct wick_profile *const profile = wick_profile_new();

    if (!capture->is_prepared)
        catch_up(capture);
    capture->is_prepared = false;
    vec_for_each (process, &collector->processes)
        add_snapshot(capture, *process);
    const bool is_snapshot = kind->traits & KIND_SNAPSHOT;
    wick_profile_set_number(profile, WICK_PROFILE_TIME_NS,
                            is_snapshot ? capture->caught_up_ns : capture->window_start_ns);
    wick_profile_set_number(profile, WICK_PROFILE_DURATION_NS,
                            is_snapshot ? 0 : capture->counted_ns);

    for (size_t i = 0; i < SAMPLE_VALUES; i++)
        wick_profile_add_sample_type(profile, kind->sample_types[i].type ?: "unused",
                                     kind->sample_types[i].unit ?: "count");
    wick_profile_set_text(profile, WICK_PROFILE_PERIOD_TYPE, kind->period_type.type);
    wick_profile_set_text(profile, WICK_PROFILE_PERIOD_UNIT, kind->period_type.unit);
    wick_profile_set_number(profile, WICK_PROFILE_PERIOD, kind->period(&collector->settings));
    caveats_add_window(collector, kind, &capture->baseline, capture->pid, capture->resident_bytes,
                       profile);
    if (kind->traits & KIND_CUSTOM)
        custom_explain(kind, profile);
    custom_explain_events(kind, &capture->custom_baseline, profile);
    if (capture->table.n_refused > 0)
        caveat_add(profile,
                   "Some values would have taken a total past 2^62, and are missing. A process may "
                   "have overwritten wick's memory. Samples: %" PRIu64 ".",
                   capture->table.n_refused);
    const bool named = naming_add_samples(collector, kind, &capture->table, profile) &&
                       drop_unused_value(kind, profile);
    if (named)
        return profile;
    wick_profile_free(profile);
    return NULL;
}

void capture_end_take(struct capture *capture, bool has_arrived)
{
    if (has_arrived)
        capture->custom_baseline = custom_baseline(capture->kind);
    /* A snapshot that stayed would be counted twice. */
    if (has_arrived || (capture->kind->traits & KIND_SNAPSHOT))
        start_window(capture);
}

struct wick_profile *capture_take(struct capture *capture)
{
    struct wick_profile *const profile = capture_begin_take(capture);
    capture_end_take(capture, true);
    return profile;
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

void captures_add(struct collector *collector, const struct kind *kind, const struct sample *sample)
{
    vec_for_each (slot, &collector->captures) {
        struct capture *const capture = *slot;
        if (capture->kind == kind && !capture->paused && covers(capture, sample->labels.pid))
            stack_table_add(&capture->table, sample);
    }
}
