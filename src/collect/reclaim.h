/* reclaim.h: frees the names, tag sets, generated code and binaries that no process or capture
 * refers to, by marking and sweeping. Whatever stores their numbers must mark them. */
#ifndef WICK_COLLECT_RECLAIM_H
#define WICK_COLLECT_RECLAIM_H

#include "collect/collector.h"

/* Call it only from the top of the loop, where no number is in a local variable. */
void reclaim(struct collector *collector);

/* The same, if ten seconds have passed. */
void reclaim_if_due(struct collector *collector);

#endif
