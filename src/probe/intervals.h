/* intervals.h: tells the agent when a recorded wait or a slow span happened.
 *
 * Each class of length, by powers of two, has an allowance of its own in each second, so that a
 * flood of short ones cannot crowd out the long one that matters. */
#ifndef WICK_PROBE_INTERVALS_H
#define WICK_PROBE_INTERVALS_H

#include "arena/layout.h"

/* `untimed` is the COUNTER_UNTIMED_ of its sort. The record needs no tid, and its `ended_ns` is how
 * long ago it ended. It takes no lock, and keeps errno. */
__attribute__((cold)) void intervals_report(enum arena_counter untimed,
                                            struct interval_record record);

#endif
