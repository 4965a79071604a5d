/* resident.h: the source of the kinds `resident` and `highwater`.
 *
 * The total is always the kernel's. Its parts come from the agent's looks (look.h), which are taken
 * on request and otherwise within a budget, and from the marks that a probe makes at its high-water
 * mark and its exit (probe/memory/resident.h). What neither explains gets a frame that says so. */
#ifndef WICK_COLLECT_SOURCES_RESIDENT_RESIDENT_H
#define WICK_COLLECT_SOURCES_RESIDENT_RESIDENT_H

#include "collect/collector.h"

/* Looks at every process now, whatever it costs, if these kinds are recorded. */
void resident_look_at_all(struct collector *collector);

#endif
