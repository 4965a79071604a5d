#include "agent/record/timetable.h"

/* Less than this fraction of a window is not worth its files. */
enum { SLIVER = 10 };

struct slot timetable_next(const struct schedule_plan *plan, struct slot last, int64_t monotonic_ns,
                           int64_t unix_ns, uint64_t random)
{
    const int64_t every_ns = plan->every_ns;
    if (every_ns == 0)
        return (struct slot){monotonic_ns, monotonic_ns, INT64_MAX};

    const int64_t length_ns = plan->for_ns ?: every_ns;
    const int64_t offset_ns =
        plan->has_jitter ? (int64_t)(random % (uint64_t)(every_ns - length_ns + 1)) : 0;
    int64_t boundary_ns = monotonic_ns - (unix_ns % every_ns + every_ns) % every_ns;
    while (boundary_ns < last.boundary_ns + every_ns / 2 ||
           boundary_ns + offset_ns + length_ns - monotonic_ns < length_ns / SLIVER)
        boundary_ns += every_ns;

    const int64_t start_ns = boundary_ns + offset_ns;
    const bool starts_now = length_ns == every_ns || start_ns < monotonic_ns;
    return (struct slot){boundary_ns, starts_now ? monotonic_ns : start_ns, start_ns + length_ns};
}
