/* allocs.c: the window's allocations, as the growth of each site's running total. */
#include "collect/sources/probe/sites.h"

static void read_state(struct process *process, struct sample_sink sink)
{
    sites_read(process, SITE_HEAP, SITE_HEAP, site_measure_growth, sink);
}

const struct kind kind_allocs = {
    .name = "allocs",
    .sample_types = {{"alloc_objects", "count"}, {"alloc_space", "bytes"}},
    .period_type = {"space", "bytes"},
    .period = sites_heap_period,
    .records = RECORDS_HEAP,
    .traits = KIND_OF_ALLOCATIONS,
    .read_state = read_state,
};
