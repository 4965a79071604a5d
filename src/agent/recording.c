#include "agent/recording.h"

#include "base/clock.h"
#include "collect/capture.h"
#include "collect/caveats.h"
#include "collect/custom.h"
#include "collect/naming.h"

#include <math.h>

/* A tree that ends this soon after a kill needs no file for it. */
#define LAST_HEAP_DELAY_NS (300 * NS_PER_MS)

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
    return capture && vec_push(&recording->recorded, (struct recorded){kind, capture});
}

bool recording_open(struct recording *recording, const struct plan *plan,
                    const struct directory *directory, struct collector *collector)
{
    *recording = (struct recording){.plan = plan, .directory = directory, .collector = collector};
    for (size_t i = 0; kinds[i]; i++) {
        if (plan->kinds[i] && kinds[i] == &kind_custom)
            custom_listen(take_in, recording);
        else if (plan->kinds[i] && !take_in(kinds[i], recording))
            return false;
    }
    return true;
}

void recording_note_death(pid_t pid, void *context)
{
    struct recording *const recording = context;
    if (!recording->plan->kinds[place_of(&kind_heap)] || !vec_reserve(&recording->last_heaps, 1))
        return;
    struct capture *const capture = capture_open(recording->collector, &kind_heap, pid);
    if (capture)
        recording->last_heaps.items[recording->last_heaps.count++] = capture;
    recording->last_heaps_due_ns = clock_ns(CLOCK_MONOTONIC) + LAST_HEAP_DELAY_NS;
}

/* The run's last profile holds these too, and tells of any failure. */
void recording_poll(struct recording *recording, int64_t now_ns)
{
    if (recording->last_heaps.count == 0 || now_ns < recording->last_heaps_due_ns)
        return;
    vec_for_each (capture, &recording->last_heaps) {
        struct wick_profile *const profile = capture_take(*capture);
        directory_write(recording->directory, kind_heap.name, profile, NULL, NULL);
        wick_profile_free(profile);
        capture_close(*capture);
    }
    recording->last_heaps.count = 0;
    naming_release(recording->collector);
}

/* Says so if the samples fall short of the kernel's count by more than chance explains. */
static void compare_with_kernel(const struct recording *recording, int64_t kernel_cpu_ns,
                                struct wick_profile *profile)
{
    const double kernel = (double)kernel_cpu_ns;
    const double sampled = (double)recording->collector->sampled_cpu_ns;
    const double deviation = sqrt(kernel * (double)recording->plan->settings.cpu_period_ns);
    if (kernel - sampled > 0.05 * kernel && kernel - sampled > 4 * deviation)
        caveat_add(profile,
                   "The kernel counted %.2fs of CPU and this profile holds %.2fs. The rest went to "
                   "starting and ending processes, or to ones that wick cannot follow (see Limits "
                   "in its manual).",
                   kernel / 1e9, sampled / 1e9);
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

/* Returns whether there was anything to write. */
static bool write_kind(const struct recording *recording, const struct recording_window *window,
                       struct recorded recorded)
{
    const struct kind *kind = recorded.kind;
    struct wick_profile *const profile = capture_take(recorded.capture);
    const bool is_used = !is_unused(recording->collector, kind, profile);
    if (is_used) {
        struct wick_error err;
        char path[PATH_MAX];
        add_caveats(recording, window, kind, profile);
        delivery_add(window->delivery, kind->name, profile);
        const bool was_written =
            directory_write(recording->directory, kind->name, profile, path, &err) == WICK_OK;
        window->tell(window->context, was_written, place_of(kind),
                     was_written ? path : err.message);
    }
    wick_profile_free(profile);
    return is_used;
}

void recording_write(struct recording *recording, const struct recording_window *window)
{
    bool has_told = false;
    custom_discover(recording->collector);
    struct capture *captures[MAX_KINDS + MAX_CUSTOM_KINDS];
    const size_t count = recording->recorded.count;
    for (size_t i = 0; i < count; i++)
        captures[i] = recording->recorded.items[i].capture;
    captures_prepare_takes(captures, count);
    for (size_t i = 0; i < count; i++)
        has_told |= write_kind(recording, window, recording->recorded.items[i]);
    if (!has_told)
        window->tell(window->context, true, 0, "");
    naming_release(recording->collector);
}
