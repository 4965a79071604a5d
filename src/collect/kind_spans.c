/* kind_spans.c: the count and self time of each span. */
#include "collect/site_reader.h"
static int64_t period(const struct settings *settings)
{
    (void)settings;
    return 1;
}
static void read_state(struct process *process, struct sample_sink sink)
{
    sites_read(process, SITE_SPAN, SITE_SPAN, site_measure_growth, sink);
}
const struct kind kind_spans = {
    .name = "spans",
    .sample_types = {{"count", "count"}, {"time", "nanoseconds"}},
    .period_type = {"count", "count"},
    .period = period,
    .records = RECORDS_SPANS,
    .read_state = read_state,
};
