#include "agent/record/recording.h"

#include "base/clock.h"
#include "collect/capture.h"
#include "collect/caveats.h"
#include "collect/kinds/custom.h"
#include "collect/sources/resident/resident.h"

#include <math.h>
#include <stdio.h>

/* A tree that ends this soon after a kill needs no file for it. */
#define LAST_HEAP_DELAY_NS (300 * NS_PER_MS)
/* The last snapshots of a run in windows hold the processes that ended within this time at most. */
#define FORGETTING_INTERVAL_NS (10 * NS_PER_SECOND)

/* With the time that one takes to make, a killed agent loses less than 30 seconds. */
#define CHECKPOINT_INTERVAL_NS (25 * NS_PER_SECOND)

enum { MAX_RECORDED = MAX_KINDS + MAX_CUSTOM_KINDS, MAX_WINDOWS_UNDER_WAY = 64 };

static bool take_in(const struct kind *kind, void *context)
{
    struct recording *const recording = context;
    const unsigned flags =
        CAPTURE_OUTLASTS_PAUSES | CAPTURE_THRIFTY |
        (kind->traits & (KIND_SNAPSHOT | KIND_OF_ALLOCATIONS) ? 0 : CAPTURE_KEEPS_TIMES);
    struct capture *const capture =
        vec_reserve(&recording->recorded, 1)
            ? capture_open(recording->collector, kind, CAPTURE_WHOLE_TREE, flags)
            : NULL;
    if (!capture)
        return false;

    if (!recording->is_running)
        capture_pause(capture);
    return vec_push(&recording->recorded, ((struct recorded){.kind = kind, .capture = capture}));
}

bool recording_open(struct recording *recording, const struct parts *parts)
{
    const struct plan *plan = parts->plan;
    *recording = (struct recording){.plan = plan,
                                    .collector = parts->collector,
                                    .writer.parts = parts,
                                    .state = parts->standby->state,
                                    .follows_kill = parts->standby->state->n_restarts > 0,
                                    .is_enabled = true,
                                    .is_running = true,
                                    .is_divided = plan->schedule.every_ns > 0};
    recording->is_divided |= recording->follows_kill;
    recording->has_paused = recording->follows_kill;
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

/* Only the snapshots, or only the others. */
static size_t list_some_captures(const struct recording *recording, bool are_snapshots,
                                 struct capture *captures[static MAX_RECORDED])
{
    size_t count = 0;
    vec_for_each (recorded, &recording->recorded)
        if (((recorded->kind->traits & KIND_SNAPSHOT) != 0) == are_snapshots)
            captures[count++] = recorded->capture;
    return count;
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

static void resume(struct recording *recording, struct capture *const *restarted, size_t count)
{
    captures_restart(restarted, count);
    window_free(recording->earlier);
    recording->earlier = NULL;
    recording->next_checkpoint_ns = clock_ns(CLOCK_MONOTONIC) + CHECKPOINT_INTERVAL_NS;
    recording->is_running = true;
    recording->is_listening = false;
}

void recording_resume(struct recording *recording)
{
    struct capture *captures[MAX_RECORDED];
    resume(recording, captures, list_captures(recording, captures));
}

void recording_note_death(pid_t pid, void *context)
{
    struct recording *const recording = context;
    if (!recording->is_enabled || !recording->plan->kinds[kind_place(&kind_heap)] ||
        !vec_reserve(&recording->last_heaps, 1))
        return;
    struct capture *const capture = capture_open(recording->collector, &kind_heap, pid, 0);
    if (capture)
        recording->last_heaps.items[recording->last_heaps.count++] = capture;
    recording->last_heaps_due_ns = clock_ns(CLOCK_MONOTONIC) + LAST_HEAP_DELAY_NS;
}

static struct window *new_window(const struct recording *recording, enum window_purpose purpose)
{
    struct window *const window = calloc(1, sizeof *window);
    if (window) {
        window->purpose = purpose;
        window->number = recording->state->n_windows + 1;
    }
    return window;
}

static void add_part(struct window *window, const struct kind *kind, struct take *take)
{
    if (!window || !vec_push(&window->parts, (struct window_part){.kind = kind, .take = take}))
        take_free(take);
}

static void write_last_heaps(struct recording *recording)
{
    struct window *const window =
        recording->last_heaps.count > 0 ? new_window(recording, WINDOW_LAST_HEAPS) : NULL;
    vec_for_each (capture, &recording->last_heaps) {
        add_part(window, &kind_heap, capture_take(*capture));
        capture_close(*capture);
    }
    recording->last_heaps.count = 0;
    if (window)
        writer_add(&recording->writer, window);
}

/* What a process held ends with it. How high it peaked belongs to the window that it ended in. */
static void forget_ended(const struct recording *recording)
{
    vec_for_each (recorded, &recording->recorded)
        if ((recorded->kind->traits & KIND_ENDS_AT_EXEC) ||
            (!recording->is_running && !recording->has_window))
            capture_forget_ended(recorded->capture);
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
    if (recording->follows_kill)
        caveat_add(profile, "An earlier agent was killed, and what it had not saved is missing.");
    custom_explain_refusals(profile);
    if (kind != &kind_cpu)
        return;
    if (recording->plan->kernel_caveat[0])
        wick_profile_add_comment(profile, recording->plan->kernel_caveat);
    if (recording->plan->rate_caveat[0])
        wick_profile_add_comment(profile, recording->plan->rate_caveat);
    compare_with_kernel(recording, window->kernel_cpu_ns, profile);
}

/* Most programs have no spans, and get no file for them. Spans that were all lost still do. */
static bool is_unused(const struct collector *collector, const struct kind *kind,
                      const struct take *take)
{
    if (kind != &kind_spans || !take || take->rows.count > 0)
        return false;
    for (size_t i = COUNTER_SPANS_ENDED_TWICE; i <= COUNTER_SPANS_WITHOUT_ROOM; i++)
        if (collector->counters[i] > 0)
            return false;
    return true;
}

static bool is_tracked_in_pauses(const struct kind *kind)
{
    return (kind->traits & KIND_SNAPSHOT) && !(kind->records & RECORDS_THREADS);
}

/* `end` is `capture_take`, or `capture_peek` if the window goes on. */
static void add_kinds(struct recording *recording, const struct recording_window *about,
                      struct take *(*end)(struct capture *), struct window *window)
{
    const bool has_window = recording->is_running || recording->has_window;
    struct capture *captures[MAX_RECORDED];
    captures_discover_kinds(recording->collector);
    if (about->reason || about->is_last)
        resident_look_at_all(recording->collector);
    const size_t count = list_captures(recording, captures);
    captures_prepare_takes(captures, count);
    for (size_t i = 0; i < count; i++) {
        const struct kind *kind = recording->recorded.items[i].kind;
        struct take *const take = end(captures[i]);
        if ((!has_window && !is_tracked_in_pauses(kind)) ||
            is_unused(recording->collector, kind, take)) {
            take_free(take);
            continue;
        }
        if (take)
            add_caveats(recording, about, kind, take->header);
        add_part(window, kind, take);
    }
    recording->next_checkpoint_ns = clock_ns(CLOCK_MONOTONIC) + CHECKPOINT_INTERVAL_NS;
}

void recording_write(struct recording *recording, const struct recording_window *about)
{
    if (!about->is_last) {
        recording->is_divided = true;
        if (recording->is_running && !about->reason &&
            recording->writer.n_windows_under_way >= MAX_WINDOWS_UNDER_WAY)
            return;
        write_last_heaps(recording);
        forget_ended(recording);
    }
    struct window *const window =
        new_window(recording, recording->is_divided ? WINDOW_OF_MANY : WINDOW_WHOLE_RUN);
    if (!window)
        return;
    window->is_last = about->is_last;
    window->tell = about->tell;
    window->done = about->done;
    window->context = about->context;
    snprintf(window->reason, sizeof window->reason, "%s", about->reason ?: "");
    if (recording->is_enabled || !about->is_last) {
        add_kinds(recording, about, capture_take, window);
        recording->state->n_windows += recording->is_running || recording->has_window;
        recording->has_window = recording->follows_kill = false;
    }
    writer_add(&recording->writer, window);
}

void recording_listen(struct recording *recording)
{
    struct capture *captures[MAX_RECORDED];
    const size_t count = list_some_captures(recording, false, captures);
    if (!recording->is_listening) {
        captures_restart(captures, count);
        recording->is_listening = true;
        return;
    }
    window_free(recording->earlier);
    recording->earlier = new_window(recording, WINDOW_OF_MANY);
    captures_prepare_takes(captures, count);
    vec_for_each (recorded, &recording->recorded) {
        if (recorded->kind->traits & KIND_SNAPSHOT)
            continue;
        struct take *const take = capture_take(recorded->capture);
        if (is_unused(recording->collector, recorded->kind, take))
            take_free(take);
        else
            add_part(recording->earlier, recorded->kind, take);
    }
}

void recording_resume_for_trigger(struct recording *recording, const char *reason)
{
    if (!recording->is_listening) {
        recording_resume(recording);
        return;
    }
    struct window *const earlier = recording->earlier;
    recording->earlier = NULL;
    if (earlier) {
        vec_for_each (part, &earlier->parts)
            if (part->take)
                add_caveats(recording, &(struct recording_window){0}, part->kind,
                            part->take->header);
        snprintf(earlier->reason, sizeof earlier->reason, "%s", reason);
        earlier->number = ++recording->state->n_windows;
        writer_add(&recording->writer, earlier);
    }
    struct capture *captures[MAX_RECORDED];
    resume(recording, captures, list_some_captures(recording, true, captures));
}

/* A window with no end planned could hold days of profile. */
static void save_checkpoint(struct recording *recording, int64_t now_ns)
{
    const struct parts *parts = recording->writer.parts;
    if (parts->standby->sender < 0 || recording->plan->schedule.every_ns > 0 ||
        !recording->is_running || now_ns < recording->next_checkpoint_ns ||
        recording->writer.n_windows_under_way > 0)
        return;
    struct window *const window = new_window(recording, WINDOW_CHECKPOINT);
    add_kinds(recording, &(struct recording_window){0}, capture_peek, window);
    if (window)
        writer_add(&recording->writer, window);
}

void recording_poll(struct recording *recording, int64_t now_ns)
{
    save_checkpoint(recording, now_ns);
    if (now_ns >= recording->next_retry_ns) {
        writer_retry(&recording->writer);
        recording->next_retry_ns = now_ns + NS_PER_SECOND;
    }
    if (recording->last_heaps.count > 0 && now_ns < recording->last_heaps_due_ns)
        return;
    write_last_heaps(recording);
    if (recording->is_divided && now_ns >= recording->next_forgetting_ns &&
        recording->collector->processes.count > 0) {
        forget_ended(recording);
        recording->next_forgetting_ns = now_ns + FORGETTING_INTERVAL_NS;
    }
}
