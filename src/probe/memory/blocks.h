/* blocks.h: the sampled heap blocks that are still live, by address.
 *
 * A full table is thinned: a block that stands for less than a threshold is kept with a chance in
 * proportion, and then stands for the threshold. So memory is bounded and estimates stay unbiased.
 */
#ifndef WICK_PROBE_MEMORY_BLOCKS_H
#define WICK_PROBE_MEMORY_BLOCKS_H

#include "probe/ledger.h"

enum { BLOCK_FILTER_BITS = 1 << 21, BLOCK_GRAIN_SHIFT = 4, BLOCK_ORIGINS = 1024 };

struct block {
    uintptr_t address; /* 0 for none. */
    size_t size;       /* On removal, 0 unless it is large. */
    site_id site;
    uint32_t generation; /* The probe's, in which `site` has its meaning. Set on removal. */
    struct amount amount;
    uint8_t thinning; /* As in a site. */
    uint8_t halves;   /* See peak.h. */
    uint16_t origin;  /* Below BLOCK_ORIGINS: a hash of where it was allocated. */
};

/* Each has a bit for each 16 bytes of address, modulo its size, so neighbours share a cache line.
 * While blocks are few, frees look at the small one, which stays in the processor's cache. It is
 * then left as it is, for any that is still looking. */
struct block_filter {
    /* Which one is in use: its number of words less 1, which is also its place in `words`. */
    _Alignas(MAX_PAGE_BYTES) _Atomic uint64_t mask;
    _Atomic uint64_t words[2 * BLOCK_FILTER_BITS / 64 - 1];
};

enum { BLOCK_SMALL_MASK = MIN_PAGE_BYTES / 8 - 1, BLOCK_LARGE_MASK = BLOCK_FILTER_BITS / 64 - 1 };

extern __attribute__((visibility("hidden"))) struct block_filter block_filter;

/* The whole cost of most frees. With a 10 GB heap, it is wrong once in a hundred times. */
static inline bool block_may_be_sampled(const void *address)
{
    const uintptr_t grain = (uintptr_t)address >> BLOCK_GRAIN_SHIFT;
    const uint64_t mask = atomic_load_explicit(&block_filter.mask, memory_order_relaxed);
    return atomic_load_explicit(&block_filter.words[mask + (grain / 64 & mask)],
                                memory_order_relaxed) >>
               grain % 64 &
           1;
}

/* A closer look, with no lock. It errs only towards true. */
bool blocks_may_hold(uintptr_t address);

/* Whether samples from this origin can be thinned at little cost to what is known of the live heap:
 * several have been freed, none is live, and few thinned ones of any origin are. No lock. */
bool blocks_are_transient(uint16_t origin);

/* These need the ledger's lock, and keep its live totals in step. */
void blocks_add(struct block block, uint64_t *random);
struct block blocks_remove(uintptr_t address);

/* The site of the block that has this address within its first MiB, or 0. It needs the lock. */
site_id blocks_find_site(uintptr_t address);

/* For `ledger_close`. */
void blocks_clear(void);

#endif
