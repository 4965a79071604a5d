/* peak.h: what each stack held when the heap was largest.
 *
 * The highest point of a noisy estimate is too high. So the samples are dealt into two halves,
 * which are independent estimates of the heap, and each is read at the moment when the other was
 * highest. A block that was nearly sure to be sampled has no noise, and is in both. */
#ifndef WICK_PROBE_MEMORY_PEAK_H
#define WICK_PROBE_MEMORY_PEAK_H

#include "probe/ledger.h"

/* A zeroed one is empty. */
struct peak {
    /* By half. They leave out the weight of a storm, where one sample would make a false peak. */
    uint64_t bytes[SITE_HALVES], most_bytes[SITE_HALVES];
    /* While a half stays at its highest, the moment follows the other half's highest. */
    bool is_at_most[SITE_HALVES];
    uint64_t other_bytes[SITE_HALVES];
};

/* Which halves a sample with this weight belongs to, as bits. */
uint8_t peak_draw_halves(struct amount amount, uint64_t *random);

struct block;

/* Adds a block to what is live, or takes it away. It needs the ledger's lock. */
void peak_change(struct peak *peak, const struct block *block, bool is_added);

#endif
