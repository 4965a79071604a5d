/* run_burn.h: spends CPU time in the calling function. */
#ifndef RUN_BURN_H
#define RUN_BURN_H

#include <stdint.h>
#include <time.h>

/* Over 5 ms. A thread that reads its clock constantly can dodge the kernel's tick. */
enum { ROUNDS_BETWEEN_READINGS = 8 * 1000 * 1000 };

static inline long thread_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

__attribute__((always_inline)) static inline void compute(void)
{
    uint64_t state = 1;
    for (int i = 0; i < ROUNDS_BETWEEN_READINGS; i++) {
        state = state * 6364136223846793005U + 1;
        __asm__ volatile("" : "+r"(state));
    }
}

__attribute__((always_inline)) static inline void burn(long ms)
{
    for (const long end = thread_ms() + ms; thread_ms() < end;)
        compute();
}

#endif
