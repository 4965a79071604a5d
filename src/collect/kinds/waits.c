/* waits.c: the two sides of the window's waits. `block` is who waited, and `mutex` is who held
 * the lock meanwhile. */
#include "collect/sources/probe/sites.h"

static int64_t period(const struct settings *settings)
{
    (void)settings;
    return 1;
}

static void read_waits(struct process *process, struct sample_sink sink)
{
    sites_read(process, SITE_WAIT_MUTEX, SITE_WAIT_FUTEX, site_measure_growth, sink);
}

static void read_holds(struct process *process, struct sample_sink sink)
{
    sites_read(process, SITE_HOLD_MUTEX, SITE_HOLD_RWLOCK, site_measure_growth, sink);
}

const struct kind kind_block = {
    .name = "block",
    .sample_types = {{"contentions", "count"}, {"delay", "nanoseconds"}},
    .period_type = {"contentions", "count"},
    .period = period,
    .records = RECORDS_WAITS,
    .read_state = read_waits,
};

const struct kind kind_mutex = {
    .name = "mutex",
    .sample_types = {{"contentions", "count"}, {"delay", "nanoseconds"}},
    .period_type = {"contentions", "count"},
    .period = period,
    .records = RECORDS_HOLDS,
    .read_state = read_holds,
};
