/* kind_spans.c: the count and self time of each span. */
#include "collect/caveats.h"
#include "collect/site_reader.h"
#include "collect/span_stack.h"

#include <inttypes.h>

struct reading {
    struct process *process;
    struct sample_sink sink;
};

static int64_t period(const struct settings *settings)
{
    (void)settings;
    return 1;
}

static void read_total(void *context, const struct site *site, size_t n_frames, size_t index)
{
    const struct reading *reading = context;
    int64_t values[SAMPLE_VALUES] = {0};
    site_measure_growth(reading->process, site, index, values);
    if (values[0] == 0 && values[1] == 0)
        return;
    struct span_key key = {.path = SPAN_PATH_LOST};
    if (n_frames * sizeof(uint64_t) == sizeof key)
        memcpy(&key, site->frames, sizeof key);
    span_stack_add_sample(reading->process, &key, values, reading->sink);
}

static void read_state(struct process *process, struct sample_sink sink)
{
    sites_visit(process, SITE_SPAN, read_total, &(struct reading){process, sink});
}

static void explain(const struct collector *collector, struct wick_profile *profile)
{
    static const struct {
        enum arena_counter counter;
        const char *what, *outcome;
    } faults[] = {
        {COUNTER_SPANS_ENDED_TWICE, "ended twice", "The second end was ignored."},
        {COUNTER_SPANS_OUT_OF_ORDER, "still open when an enclosing span ended",
         "They ended with it. End the innermost span first."},
        {COUNTER_SPANS_ON_OTHER_THREAD, "ended on another thread",
         "They are left out. End a span on the thread that began it."},
        {COUNTER_SPANS_NEVER_ENDED, "still open when their thread ended", "They are left out."},
        {COUNTER_SPANS_TOO_DEEP, "begun with 256 already open",
         "They are left out. Look for a span that is never ended."},
        {COUNTER_SPANS_WITHOUT_ROOM, "that found no room",
         "They keep their count and time, but lack labels or a stack, or are under [lost]. Use "
         "fewer distinct names and label values."},
    };
    _Static_assert(SPAN_MAX_OPEN == 256, "as the text says");
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        if (collector->counters[faults[i].counter] > 0)
            caveat_add(profile, "Spans %s: %" PRIu64 ". %s", faults[i].what,
                       collector->counters[faults[i].counter], faults[i].outcome);
}

const struct kind kind_spans = {
    .name = "spans",
    .sample_types = {{"count", "count"}, {"time", "nanoseconds"}},
    .period_type = {"count", "count"},
    .period = period,
    .records = RECORDS_SPANS,
    .read_state = read_state,
    .explain = explain,
};
