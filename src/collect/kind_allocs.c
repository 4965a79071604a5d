/* kind_allocs.c: the window's allocations, as the growth of each site's running total. */
#include "collect/process.h"
#include "collect/site_reader.h"

static void measure(struct process *process, const struct site *site, size_t index,
                    int64_t values[SAMPLE_VALUES])
{
    int64_t totals[SAMPLE_VALUES];
    site_amount_values(&site->allocated, totals);
    /* Without memory to note it, the growth waits for the next reading. */
    while (process->allocated.count < (index + 1) * SAMPLE_VALUES)
        if (!vec_push(&process->allocated, 0))
            return;
    int64_t *const before = &process->allocated.items[index * SAMPLE_VALUES];
    for (size_t i = 0; i < SAMPLE_VALUES; i++) {
        values[i] = totals[i] > before[i] ? totals[i] - before[i] : 0;
        before[i] = totals[i];
    }
}

static void read_state(struct process *process, struct sample_sink sink)
{
    sites_read(process, SITE_HEAP, measure, sink);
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
