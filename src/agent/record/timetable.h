/* timetable.h: works out when windows start and end. It reads no clock of its own.
 *
 * The wall clock only says where the boundaries lie when a slot is planned. The slot is then kept
 * on the monotonic clock, so a step or a suspend moves one window off its boundary, and never cuts
 * it short, repeats it or holds up the next. */
#ifndef WICK_AGENT_RECORD_TIMETABLE_H
#define WICK_AGENT_RECORD_TIMETABLE_H

#include "agent/record/schedule.h"
#include "base/clock.h"

/* On the monotonic clock. */
struct slot {
    int64_t boundary_ns; /* Where its interval starts. */
    int64_t start_ns, end_ns;
};

/* What comes before the first slot. */
#define SLOT_NONE ((struct slot){.boundary_ns = INT64_MIN})

/* The first slot after `last` of which a useful part is left. It starts now at the earliest, and
 * without `for_ns` it always does. `random` decides the jitter. */
struct slot timetable_next(const struct schedule_plan *plan, struct slot last, int64_t monotonic_ns,
                           int64_t unix_ns, uint64_t random);

#endif
