/* demand.h: tells a probe whether CPU samples are wanted (probe/cpu/idle.h). */
#ifndef WICK_COLLECT_SOURCES_PROBE_DEMAND_H
#define WICK_COLLECT_SOURCES_PROBE_DEMAND_H

#include "collect/process.h"

/* A source's `want`. */
void demand_tell_probe(struct process *process, uint64_t records, int64_t next_start_ns);

/* Adds, as [lost], the CPU time of a process that has yet to notice the demand. */
void demand_settle(struct process *process);

#endif
