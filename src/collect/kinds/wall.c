/* wall.c: the window's time in every thread, running or not. */
#include "collect/kinds/kind.h"
#include "collect/wall/process.h"

static int64_t period(const struct settings *settings)
{
    return (int64_t)settings->wall_period_ns;
}

/* Time reaches the captures as it is paid, between windows too, so the sink is not needed. */
static void read_state(struct process *process, struct sample_sink sink)
{
    (void)sink;
    wall_settle(process);
}

const struct kind kind_wall = {
    .name = "wall",
    .sample_types = {{"samples", "count"}, {"wall", "nanoseconds"}},
    .period_type = {"wall", "nanoseconds"},
    .period = period,
    .records = RECORDS_THREADS | RECORDS_CPU,
    .read_state = read_state,
};
