#include "agent/control/totals.h"

#include "base/error.h"
#include "collect/sources/probe/sites.h"

static void measure_total(struct process *process, const struct site *site, size_t index,
                          int64_t values[SAMPLE_VALUES])
{
    (void)process;
    (void)index;
    site_amount_values(&site->allocated, values);
}

static void read_allocations(struct process *process, struct sample_sink sink)
{
    sites_read(process, SITE_HEAP, SITE_HEAP, measure_total, sink);
}

static void read_waits(struct process *process, struct sample_sink sink)
{
    sites_read(process, SITE_WAIT_MUTEX, SITE_WAIT_FUTEX, measure_total, sink);
}

static void read_holds(struct process *process, struct sample_sink sink)
{
    sites_read(process, SITE_HOLD_MUTEX, SITE_HOLD_RWLOCK, measure_total, sink);
}

int control_totals_kind(const struct kind **kind, struct wick_error *err)
{
    static const struct {
        const struct kind *kind;
        void (*read)(struct process *process, struct sample_sink sink);
    } summed[] = {
        {&kind_allocs, read_allocations}, {&kind_block, read_waits}, {&kind_mutex, read_holds}};
    static struct kind snapshots[ARRAY_COUNT(summed)];
    for (size_t i = 0; i < ARRAY_COUNT(summed); i++) {
        if (summed[i].kind != *kind)
            continue;
        snapshots[i] = **kind;
        snapshots[i].traits |= KIND_SNAPSHOT;
        snapshots[i].read_state = summed[i].read;
        *kind = &snapshots[i];
        return WICK_OK;
    }
    return wick_fail(err, WICK_ERR_ARGUMENT, "only allocs, block and mutex have totals, not '%s'",
                     (*kind)->name);
}
