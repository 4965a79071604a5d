/* big_heap.h: a live heap of 10 GB, of which about a twentieth is ever touched. */
#ifndef BENCH_BIG_HEAP_H
#define BENCH_BIG_HEAP_H

#include <stdlib.h>
#include <sys/prctl.h>

/* Most blocks are tiny, and most bytes are in blocks well under a sampling interval, so a profiler
 * has nearly as many samples to keep as any heap of this size could give it. */
static inline void hold_big_heap(void)
{
    static void *volatile last;
    unsigned seed = 1;
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0); /* A huge page would be touched whole. */
    for (size_t i = 0, held = 0; held < 10000000000; i++) {
        const size_t most = i % 4096 == 0 ? 8 << 20 : i % 8 == 0 ? 120 << 10 : 256;
        const size_t size = most / 2 + (size_t)rand_r(&seed) % (most / 2);
        last = malloc(size);
        if (!last)
            abort();
        held += size;
    }
}

#endif
