/* spans.c: the count and self time of each span. */
#include "collect/sources/probe/sites.h"
#include "collect/sources/probe/span_stack.h"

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

const struct kind kind_spans = {
    .name = "spans",
    .sample_types = {{"count", "count"}, {"time", "nanoseconds"}},
    .period_type = {"count", "count"},
    .period = period,
    .records = RECORDS_SPANS,
    .read_state = read_state,
};
