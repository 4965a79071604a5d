/* blocks.h: the sampled heap blocks that are still live, by address.
 *
 * A full table is thinned: a block that stands for less than a threshold is kept with a chance in
 * proportion, and then stands for the threshold. So memory is bounded and estimates stay unbiased.
 */
#ifndef WICK_PROBE_MEMORY_BLOCKS_H
#define WICK_PROBE_MEMORY_BLOCKS_H

#include "probe/ledger.h"

enum { BLOCK_FILTER_BITS = 1 << 21, BLOCK_GRAIN_SHIFT = 4 };

struct block {
    uintptr_t address; /* 0 for none. */
    site_id site;
    uint32_t generation; /* The probe's, in which `site` has its meaning. Set on removal. */
    struct amount amount;
    uint8_t thinning; /* As in a site. */
    uint8_t halves;   /* See peak.h. */
};

/* A bit for each 16 bytes of address, modulo 32 MiB. Neighbours share a cache line, so the lines
 * that a program's frees need are as few as the pages that it frees from. */
extern __attribute__((visibility("hidden"))) _Atomic uint64_t block_filter[BLOCK_FILTER_BITS / 64];

/* The whole cost of most frees. With a 10 GB heap, it is wrong once in a hundred times. */
static inline bool block_may_be_sampled(const void *address)
{
    const uintptr_t grain = (uintptr_t)address >> BLOCK_GRAIN_SHIFT;
    return atomic_load_explicit(&block_filter[grain / 64 % (BLOCK_FILTER_BITS / 64)],
                                memory_order_relaxed) >>
               grain % 64 &
           1;
}

/* A closer look, with no lock. It errs only towards true. */
bool blocks_may_hold(uintptr_t address);

/* These need the ledger's lock, and keep its live totals in step. */
void blocks_add(struct block block, uint64_t *random);
struct block blocks_remove(uintptr_t address);

/* For `ledger_close`. */
void blocks_clear(void);

#endif
