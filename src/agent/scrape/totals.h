/* totals.h: one kind's running totals since the agent began.
 *
 * A sample never shrinks or goes away, so a scraper can subtract one reading from the next.
 * Processes add up, and the number of samples is limited, so memory does not grow with time.
 * Only totals that would overflow start again from zero. */
#ifndef WICK_AGENT_SCRAPE_TOTALS_H
#define WICK_AGENT_SCRAPE_TOTALS_H

#include "agent/scrape/copy.h"
#include "collect/capture.h"

struct totals {
    struct capture *capture;
    struct wick_profile *header; /* Of the last take, with its comments. */
    struct copy sums;
    struct interner rows; /* A hash of each sample's stack and labels. */
    bool has_dropped_labels, has_dropped_stacks, has_restarted;
    int64_t grand_totals[SAMPLE_VALUES];

    VEC(int64_t) marked; /* The values at the last `totals_read_growth`. */
    int64_t marked_ns;
};

/* Returns false if memory ran out. */
bool totals_open(struct totals *totals, struct collector *collector, const struct kind *kind);

void totals_close(struct totals *totals);

/* Moves what the capture holds into the sums. Call it now and then, since a capture keeps
 * processes apart, and before reading. Returns false if memory ran out. */
bool totals_update(struct totals *totals);

/* Begins a profile with the kind's header and sample types. */
struct copy totals_begin_copy(const struct totals *totals);

/* Each fills the first columns of the copy: with the totals, or their growth since this was last
 * asked for. */
void totals_read(const struct totals *totals, struct copy *copy);
void totals_read_growth(struct totals *totals, struct copy *copy);

#endif
