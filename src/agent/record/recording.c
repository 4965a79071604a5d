#include "agent/record/recording.h"

#include "agent/record/digest.h"
#include "base/clock.h"
#include "collect/capture.h"
#include "collect/caveats.h"
#include "collect/kinds/custom.h"
#include "collect/symbol_tables.h"

#include <math.h>

/* A tree that ends this soon after a kill needs no file for it. */
#define LAST_HEAP_DELAY_NS (300 * NS_PER_MS)
/* The last snapshots of a run in windows hold the processes that ended within this time at most. */
#define FORGETTING_INTERVAL_NS (10 * NS_PER_SECOND)

enum { MAX_RECORDED = MAX_KINDS + MAX_CUSTOM_KINDS };

static int place_of(const struct kind *kind)
{
    const char *name = kind->traits & KIND_CUSTOM ? kind_custom.name : kind->name;
    return kind_find(name, strlen(name));
}

static bool take_in(const struct kind *kind, void *context)
{
    struct recording *const recording = context;
    struct capture *const capture =
        vec_reserve(&recording->recorded, 1)
            ? capture_open(recording->collector, kind, CAPTURE_WHOLE_TREE)
            : NULL;
    if (!capture)
        return false;
    capture_outlast_pauses(capture);
    if (!recording->is_running)
        capture_pause(capture);
    return vec_push(&recording->recorded, ((struct recorded){.kind = kind, .capture = capture}));
}

bool recording_open(struct recording *recording, const struct parts *parts)
{
    const struct plan *plan = parts->plan;
    *recording = (struct recording){.plan = plan,
                                    .collector = parts->collector,
                                    .store.parts = parts,
                                    .is_enabled = true,
                                    .is_running = true,
                                    .is_divided = plan->schedule.every_ns > 0};
    if (!plan->schedule.starts_disabled)
        symbol_tables_expect_takes(parts->collector, plan->schedule.every_ns);
    for (size_t i = 0; kinds[i]; i++) {
        if (plan->kinds[i] && kinds[i] == &kind_custom)
            custom_listen(take_in, recording);
        else if (plan->kinds[i] && !take_in(kinds[i], recording))
            return false;
    }
    recording_resume(recording); /* So that the first window begins at one moment for all kinds. */
    return true;
}

static size_t list_captures(const struct recording *recording,
                            struct capture *captures[static MAX_RECORDED])
{
    for (size_t i = 0; i < recording->recorded.count; i++)
        captures[i] = recording->recorded.items[i].capture;
    return recording->recorded.count;
}

void recording_pause(struct recording *recording)
{
    struct capture *captures[MAX_RECORDED];
    captures_pause(captures, list_captures(recording, captures));
    recording->has_window = true;
    recording->is_running = false;
    recording->has_paused = recording->is_divided = true;
}

void recording_put_off(struct recording *recording)
{
    recording_pause(recording);
    recording->has_window = false;
}

void recording_resume(struct recording *recording)
{
    struct capture *captures[MAX_RECORDED];
    captures_restart(captures, list_captures(recording, captures));
    recording->is_running = true;
}

void recording_note_death(pid_t pid, void *context)
{
    struct recording *const recording = context;
    if (!recording->is_enabled || !recording->plan->kinds[place_of(&kind_heap)] ||
        !vec_reserve(&recording->last_heaps, 1))
        return;
    struct capture *const capture = capture_open(recording->collector, &kind_heap, pid);
    if (capture)
        recording->last_heaps.items[recording->last_heaps.count++] = capture;
    recording->last_heaps_due_ns = clock_ns(CLOCK_MONOTONIC) + LAST_HEAP_DELAY_NS;
}

static void write_last_heaps(struct recording *recording)
{
    vec_for_each (capture, &recording->last_heaps) {
        struct wick_error err;
        char path[PATH_MAX];
        struct wick_profile *const profile = capture_take(*capture);
        if (store_write(&recording->store, kind_heap.name, profile, path, &err) != WICK_OK)
            store_log_failure(&recording->store, &err);
        wick_profile_free(profile);
        capture_close(*capture);
    }
    /* The latest heap in the directory must be that of the living. */
    vec_for_each (recorded, &recording->recorded)
        if (recorded->kind == &kind_heap && recording->last_heaps.count > 0)
            recorded->stored_digest = 0;
    recording->last_heaps.count = 0;
}

/* What a process held ends with it. How high it peaked belongs to the window that it ended in. */
static void forget_ended(const struct recording *recording)
{
    vec_for_each (recorded, &recording->recorded)
        if ((recorded->kind->traits & KIND_ENDS_AT_EXEC) ||
            (!recording->is_running && !recording->has_window))
            capture_forget_ended(recorded->capture);
}

void recording_poll(struct recording *recording, int64_t now_ns)
{
    if (recording->last_heaps.count > 0) {
        if (now_ns < recording->last_heaps_due_ns)
            return;
        write_last_heaps(recording);
        retention_wake(recording->store.parts->retention);
        symbol_tables_rest(recording->collector);
    }
    if (recording->is_divided && now_ns >= recording->next_forgetting_ns &&
        recording->collector->processes.count > 0) {
        forget_ended(recording);
        recording->next_forgetting_ns = now_ns + FORGETTING_INTERVAL_NS;
    }
}

/* Says so if the samples fall short of the kernel's count by more than chance explains. */
static void compare_with_kernel(const struct recording *recording, int64_t kernel_cpu_ns,
                                struct wick_profile *profile)
{
    const double kernel = (double)kernel_cpu_ns;
    const double sampled = (double)recording->collector->sampled_cpu_ns;
    const double deviation = sqrt(kernel * (double)recording->plan->settings.cpu_period_ns);
    if (!recording->has_paused && kernel - sampled > 0.05 * kernel &&
        kernel - sampled > 4 * deviation)
        caveat_add(profile,
                   "The kernel counted %.2fs of CPU and %s %.2fs. The rest went to "
                   "starting and ending processes, or to ones that wick cannot follow (see Limits "
                   "in its manual).",
                   kernel / 1e9,
                   recording->is_divided ? "all windows together hold" : "this profile holds",
                   sampled / 1e9);
}

static void add_caveats(const struct recording *recording, const struct recording_window *window,
                        const struct kind *kind, struct wick_profile *profile)
{
    if (window->n_outliving > 0)
        caveat_add(profile, "Profiling was ended while processes were still running: %zu.",
                   window->n_outliving);
    custom_explain_refusals(profile);
    if (kind != &kind_cpu)
        return;
    if (recording->plan->rate_caveat[0])
        wick_profile_add_comment(profile, recording->plan->rate_caveat);
    compare_with_kernel(recording, window->kernel_cpu_ns, profile);
}

/* Most programs have no spans, and get no file for them. Spans that were all lost still do. */
static bool is_unused(const struct collector *collector, const struct kind *kind,
                      const struct wick_profile *profile)
{
    if (kind != &kind_spans || !profile || wick_profile_count(profile, WICK_PROFILE_SAMPLES) > 0)
        return false;
    for (size_t i = COUNTER_SPANS_ENDED_TWICE; i <= COUNTER_SPANS_WITHOUT_ROOM; i++)
        if (collector->counters[i] > 0)
            return false;
    return true;
}

/* Whether the last file of a snapshot could soon be deleted for its age. */
static bool is_ageing(const struct recording *recording, const struct recorded *recorded)
{
    const int64_t max_age_ns = recording->plan->retention.max_age_ns;
    return max_age_ns > 0 && clock_ns(CLOCK_MONOTONIC) - recorded->stored_ns > max_age_ns / 2;
}

/* Readers tell an idle window from one that was not recorded by a file of some kind. `wall` always
 * has samples; without it, the first kind that has windows stands in. */
static bool marks_windows(const struct recording *recording, const struct recorded *recorded)
{
    vec_for_each (other, &recording->recorded)
        if (other->kind == &kind_wall ||
            (other < recorded && !(other->kind->traits & KIND_SNAPSHOT)))
            return false;
    return true;
}

/* A snapshot deserves a file if it has changed, and an empty window if it has a new caveat. */
static bool is_news(const struct recording *recording, const struct recording_window *window,
                    const struct recorded *recorded, bool is_empty, uint64_t digest)
{
    if (window->reason && (!is_empty || recorded->kind == &kind_cpu))
        return true;
    if (recorded->kind->traits & KIND_SNAPSHOT)
        return digest != recorded->stored_digest ||
               (!is_empty && (window->is_last || is_ageing(recording, recorded)));
    return !is_empty || marks_windows(recording, recorded) ||
           (digest != 0 && digest != recorded->stored_digest);
}

/* Returns whether there was anything to write. */
static bool write_profile(struct recording *recording, const struct recording_window *window,
                          struct recorded *recorded, struct wick_profile *profile)
{
    const struct kind *kind = recorded->kind;
    add_caveats(recording, window, kind, profile);
    uint64_t digest = 0;
    bool is_wanted = true;
    if (profile && recording->is_divided) {
        digest = kind->traits & KIND_SNAPSHOT ? digest_samples(profile) : digest_comments(profile);
        is_wanted = is_news(recording, window, recorded,
                            wick_profile_count(profile, WICK_PROFILE_SAMPLES) == 0, digest);
    }
    if (window->reason)
        caveat_add(profile, COMMENT_TRIGGER "%s", window->reason);
    /* To a server, a snapshot that is missing means nothing was held. */
    delivery_add(recording->store.parts->delivery, kind->name, profile);
    if (!is_wanted)
        return false;

    struct wick_error err;
    char path[PATH_MAX];
    const bool was_written =
        store_write(&recording->store, kind->name, profile, path, &err) == WICK_OK;
    if (was_written) {
        recorded->stored_digest = digest;
        recorded->stored_ns = clock_ns(CLOCK_MONOTONIC);
    }
    if (window->tell)
        window->tell(window->context, was_written, place_of(kind),
                     was_written ? path : err.message);
    else if (!was_written)
        store_log_failure(&recording->store, &err);
    return true;
}

static bool is_tracked_in_pauses(const struct kind *kind)
{
    return (kind->traits & KIND_SNAPSHOT) && !(kind->records & RECORDS_THREADS);
}

/* Returns whether there was anything to write. */
static bool write_kinds(struct recording *recording, const struct recording_window *window)
{
    const bool has_window = recording->is_running || recording->has_window;
    bool has_written = false;
    struct capture *captures[MAX_RECORDED];
    custom_discover(recording->collector);
    const size_t count = list_captures(recording, captures);
    captures_prepare_takes(captures, count);
    for (size_t i = 0; i < count; i++) {
        struct recorded *const recorded = &recording->recorded.items[i];
        struct wick_profile *const profile = capture_take(recorded->capture);
        if ((has_window || is_tracked_in_pauses(recorded->kind)) &&
            !is_unused(recording->collector, recorded->kind, profile))
            has_written |= write_profile(recording, window, recorded, profile);
        wick_profile_free(profile);
    }
    recording->n_windows += has_window;
    recording->has_window = false;
    return has_written;
}

void recording_write(struct recording *recording, const struct recording_window *window)
{
    if (!window->is_last) {
        recording->is_divided = true;
        write_last_heaps(recording);
        forget_ended(recording);
    }
    const bool has_written =
        (recording->is_enabled || !window->is_last) && write_kinds(recording, window);
    if (!has_written && window->tell)
        window->tell(window->context, true, 0, "");
    store_end_round(&recording->store);
    symbol_tables_rest(recording->collector);
}
