/* unprobed.h: finds the processes that the probe is not in, and has them sampled from outside.
 *
 * Nothing is looked for until a probe says that there may be one. Since it says so just before the
 * exec or fork, the search is repeated for a moment. */
#ifndef WICK_AGENT_UNPROBED_H
#define WICK_AGENT_UNPROBED_H

#include "agent/process_tree.h"
#include "proc/usage.h"

/* A zeroed one with `tree` set is ready. */
struct unprobed_search {
    struct process_tree *tree;
    VEC(struct suspect) suspects;
    /* After `unprobed_attach`. */
    pid_t target;
    struct usage before;          /* Of all processes then. */
    struct process_usage targets; /* As last read. */
};

/* A tree's `on_unprobed`. */
void unprobed_suspect(struct unprobed_search *search, pid_t pid, enum executable_kind kind);

/* Takes in a running process and its descendants. Returns false if it is gone. */
bool unprobed_attach(struct unprobed_search *search, pid_t pid);

/* For an agent that has taken over. */
void unprobed_resume(struct unprobed_search *search, pid_t command);

/* Call after each round of draining. Returns when the next search is due, or INT64_MAX. */
int64_t unprobed_poll(struct unprobed_search *search, int64_t now_ns);

/* What the kernel has counted for them since `unprobed_attach`. */
struct usage unprobed_usage(struct unprobed_search *search);

#endif
