/* heap.c: the heap blocks that are live now, and those that were as each process ended. */
#include "collect/sources/probe/sites.h"

static void read_state(struct process *process, struct sample_sink sink)
{
    sites_read(process, SITE_HEAP, SITE_HEAP, site_measure_live, sink);
}

const struct kind kind_heap = {
    .name = "heap",
    .sample_types = {{"inuse_objects", "count"}, {"inuse_space", "bytes"}},
    .period_type = {"space", "bytes"},
    .period = sites_heap_period,
    .records = RECORDS_HEAP,
    .traits = KIND_SNAPSHOT | KIND_ENDS_AT_EXEC | KIND_OF_ALLOCATIONS | KIND_EXPLAINS_PROCESSES,
    .read_state = read_state,
};
