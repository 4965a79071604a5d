#include "collect/capture.h"

#include "base/clock.h"
#include "collect/caveats.h"
#include "collect/naming.h"

struct capture {
    struct collector *collector;
    const struct kind *kind;
    pid_t pid;
    bool paused;
    struct stack_table table;
    int64_t window_start_ns; /* Unix time. */
    int64_t counted_ns;      /* The window's length up to `counted_until_ns`, less pauses. */
    int64_t counted_until_ns;
};

/* Brings the window up to this moment. */
static void catch_up(struct capture *capture)
{
    collector_drain(capture->collector);
    const int64_t now = clock_ns(CLOCK_MONOTONIC);
    if (!capture->paused)
        capture->counted_ns += now - capture->counted_until_ns;
    capture->counted_until_ns = now;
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
    capture->window_start_ns = clock_ns(CLOCK_REALTIME);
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

struct wick_profile *capture_take(struct capture *capture)
{
    const struct kind *kind = capture->kind;
    struct collector *const collector = capture->collector;
    struct wick_profile *const profile = wick_profile_new();

    catch_up(capture);
    wick_profile_set_number(profile, WICK_PROFILE_TIME_NS, capture->window_start_ns);
    wick_profile_set_number(profile, WICK_PROFILE_DURATION_NS, capture->counted_ns);
    capture->window_start_ns = clock_ns(CLOCK_REALTIME);
    capture->counted_ns = 0;

    for (size_t i = 0; i < SAMPLE_VALUES; i++)
        wick_profile_add_sample_type(profile, kind->sample_types[i].type,
                                     kind->sample_types[i].unit);
    wick_profile_set_text(profile, WICK_PROFILE_PERIOD_TYPE, kind->period_type.type);
    wick_profile_set_text(profile, WICK_PROFILE_PERIOD_UNIT, kind->period_type.unit);
    wick_profile_set_number(profile, WICK_PROFILE_PERIOD, kind->period(&collector->settings));
    caveats_add_all(collector, profile);
    const bool named = naming_add_samples(collector, &capture->table, profile);
    stack_table_free(&capture->table);
    if (named)
        return profile;
    wick_profile_free(profile);
    return NULL;
}

void captures_add(struct collector *collector, const struct kind *kind, const struct sample *sample)
{
    vec_for_each (slot, &collector->captures) {
        struct capture *const capture = *slot;
        if (capture->kind == kind && !capture->paused &&
            (capture->pid == CAPTURE_WHOLE_TREE || capture->pid == sample->labels.pid))
            stack_table_add(&capture->table, sample);
    }
}
