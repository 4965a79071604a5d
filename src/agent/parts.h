/* parts.h: the agent as its services see it. Each service waits in the loop, on descriptors and
 * timers of its own. */
#ifndef WICK_AGENT_PARTS_H
#define WICK_AGENT_PARTS_H

#include <stdbool.h>
#include <stdint.h>

/* It never moves. */
struct parts {
    const struct plan *plan;
    const struct directory *directory;
    const struct loop *loop;
    struct collector *collector;
    struct tree *tree;
    struct recording *recording;
    struct schedule *schedule;
    struct delivery *delivery;
    struct retention *retention;
};

#endif
