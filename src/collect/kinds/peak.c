/* peak.c: the heap blocks that were live at each process's high-water mark. */
#include "collect/process.h"
#include "collect/sources/probe/sites.h"

static void measure(struct process *process, const struct site *site, size_t index,
                    int64_t values[SAMPLE_VALUES])
{
    (void)index;
    const bool has_changed = site->peak_number == process->sites->peak_number;
    site_amount_values(has_changed ? &site->at_peak : &site->live, values);
}

static void read_state(struct process *process, struct sample_sink sink)
{
    sites_read(process, SITE_HEAP, SITE_HEAP, measure, sink);
}

const struct kind kind_peak = {
    .name = "peak",
    .sample_types = {{"inuse_objects", "count"}, {"inuse_space", "bytes"}},
    .period_type = {"space", "bytes"},
    .period = sites_heap_period,
    .records = RECORDS_HEAP,
    .traits = KIND_SNAPSHOT | KIND_OF_ALLOCATIONS,
    .read_state = read_state,
};
