/* overdue.h: decides when CPU time that no sample stands for must be reported.
 *
 * Ticks are a fair sample only while the scheduler is indifferent to them. On a busy machine a
 * short thread tends to start just after one and end before the next, and a thread that reads its
 * CPU clock can be preempted just before each. So each thread function keeps a balance of exact
 * time against samples, and what chance cannot explain is reported. */
#ifndef WICK_PROBE_CPU_OVERDUE_H
#define WICK_PROBE_CPU_OVERDUE_H

#include <stdint.h>

/* For a thread that ends having used `spent_ns`, of which samples miss `owed_ns`, which may be
 * negative. Returns the periods to report for its function. Async-signal-safe. */
uint32_t overdue_periods(const void *body, int64_t spent_ns, int64_t owed_ns);

#endif
