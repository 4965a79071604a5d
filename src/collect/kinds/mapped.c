/* mapped.c: the anonymous memory that the program has mapped itself. It is not sampled. */
#include "collect/sources/probe/sites.h"

static int64_t period(const struct settings *settings)
{
    (void)settings;
    return 1;
}

static void read_state(struct process *process, struct sample_sink sink)
{
    sites_read(process, SITE_MAPPING, SITE_MAPPING, site_measure_live, sink);
}

const struct kind kind_mapped = {
    .name = "mapped",
    .sample_types = {{"inuse_objects", "count"}, {"inuse_space", "bytes"}},
    .period_type = {"space", "bytes"},
    .period = period,
    .records = RECORDS_MAPPINGS,
    .traits = KIND_SNAPSHOT | KIND_ENDS_AT_EXEC,
    .read_state = read_state,
};
