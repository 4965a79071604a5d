/* cycles.h: the rate of the processor's counter, which times waits for locks. It is quicker to
 * read than the kernel's clock, and the end of a wait is timed while the lock is held. */
#ifndef WICK_AGENT_CYCLES_H
#define WICK_AGENT_CYCLES_H

#include <stdint.h>

/* The nanoseconds in 2^32 cycles, measured over a millisecond. 0 unless the kernel itself trusts
 * the counter to be steady and the same on every CPU. */
uint64_t cycles_measure_scale(void);

#endif
