/* storm.h: thins a thread's heap samples when they come too fast.
 *
 * A thread that has been busy allocating for two seconds keeps a quarter of its samples of small,
 * transient blocks (blocks.h), which say little about the live heap. An origin is a caller, a depth
 * of stack and a class of size: nearly a whole stack, with no walk.
 *
 * After a caller's first 2,048 samples in a second, the chance halves each time that their number
 * doubles, which leaves other callers as they were. But blocks that outlive the next sample are the
 * live heap, so those count against a storm. They are thinned only past 65,536 samples in a second,
 * and then no more than keeps to that rate; or when so many threads sample at once that they queue
 * for the ledger. */
#ifndef WICK_PROBE_MEMORY_STORM_H
#define WICK_PROBE_MEMORY_STORM_H

#include <stddef.h>
#include <stdint.h>

enum { STORM_SIZES = 16, STORM_CALLERS = 8 };

/* A zeroed one is ready. It starts afresh each second, but for `n_busy_seconds`. */
struct storm {
    uint32_t second, n_busy_seconds, n_due;
    uint32_t counts[STORM_SIZES * STORM_CALLERS]; /* By size, and by a hash of the caller. */
    uint32_t n_kept, pace; /* The latter is the logarithm of the least multiple. */
    uint64_t paced_cycles;
    /* The last sample. */
    uint32_t place, multiple;
    uint16_t origin;
    uintptr_t address;
};

/* For a sample that is due. Returns a power of two: one in so many is to be kept. */
uint32_t storm_count(struct storm *storm, size_t size, const void *caller);

/* For the same sample, if it is kept. */
void storm_keep(struct storm *storm, uintptr_t address, uint32_t multiple);

#endif
