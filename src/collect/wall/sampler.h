/* sampler.h: decides when the threads of the tree are looked at, for `wall` and `threads`.
 *
 * Looks grow rarer when they cost too much, and under steady load: the tree is busy, and its
 * threads either stay where they are or sleep too briefly for any look to follow them. */
#ifndef WICK_COLLECT_WALL_SAMPLER_H
#define WICK_COLLECT_WALL_SAMPLER_H

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct collector;

struct wall_sampler {
    int64_t next_look_ns;  /* On the monotonic clock. INT64_MAX if threads are not watched. */
    int64_t next_round_ns; /* Looks before this are only at processes that have had none. */
    int64_t credit_ns;     /* CPU time that looks may use before they grow rarer. */
    bool may_adapt;        /* To steady load. */
    bool is_slowed;        /* By that, since the last round. */
    int64_t weight;        /* The periods that a look now stands for: a power of two. */
    int64_t busy_ns;       /* The last round that found new CPU samples, */
    int64_t sampled_ns;    /* and their total then. */
    uint64_t random;
    size_t spare_descriptors;
    int64_t short_lives_ns; /* Owed for processes that ended before their first look. */
    int64_t stray_ns;       /* Paid for threads that were never seen. */

    size_t n_denied, n_ended_denied; /* Processes. */
    struct wick_error first_denial;
};

void wall_sampler_start(struct collector *collector);

/* Looks are made only while they are wanted. */
void wall_sampler_want(struct collector *collector, bool is_wanted);

/* Ends steady load, and brings forward a look that it has put off. */
void wall_sampler_hurry(struct collector *collector);

/* Call at `next_look_ns`. A process is first looked at when it is a period old. */
void wall_sampler_look(struct collector *collector);

#endif
