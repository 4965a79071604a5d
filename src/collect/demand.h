/* demand.h: samples are taken only while some capture that is not paused needs them. */
#ifndef WICK_COLLECT_DEMAND_H
#define WICK_COLLECT_DEMAND_H

#include "collect/collector.h"

/* Tells each probe (probe/cpu/idle.h) and the wall sampler what the captures need now. Call it
 * after anything that may have changed them. `next_start_ns`, on the monotonic clock, is when
 * sampling is known to be wanted next, or INT64_MAX. Returns whether any process is being sampled.
 */
bool demand_update(struct collector *collector, int64_t next_start_ns);

/* Gives the captures, as [lost], the CPU time of a process that has yet to notice the demand. */
void demand_settle(struct process *process);

/* A process's CPU clock, or 0 if it is gone. */
int64_t demand_read_cpu_ns(pid_t pid);

#endif
