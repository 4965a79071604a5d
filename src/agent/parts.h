/* parts.h: the agent as its services see it. Each service waits in the loop, on descriptors and
 * timers of its own, and leaves whatever is slow to the two workers. */
#ifndef WICK_AGENT_PARTS_H
#define WICK_AGENT_PARTS_H

#include "agent/plan.h"
#include "agent/standby.h"
#include "base/worker.h"

/* It never moves. */
struct parts {
    const struct plan *plan;
    struct standby *standby;
    struct directory *directory;
    const struct loop *loop;
    struct worker *naming_worker, *disk_worker;
    struct namer *namer; /* The naming worker's. */
    struct collector *collector;
    struct process_tree *tree;
    struct recording *recording;
    struct schedule *schedule;
    struct delivery *delivery;
    struct retention *retention;
};

#endif
