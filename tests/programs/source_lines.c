/* Spends about three quarters of its time under one marked line, and a quarter under another. */
#include <stdint.h>

#ifndef SEED
#define SEED 1
#endif

static __attribute__((noinline)) uint64_t hidden_work(uint64_t rounds)
{
    uint64_t x = SEED;
    while (rounds--) {
        x = x * 6364136223846793005U + SEED;
        __asm__ volatile("" : "+r"(x));
    }
    return x;
}

int main(void)
{
    volatile uint64_t sum = 0;
#ifdef PADDED
    sum += hidden_work(sum + 5);
#endif
    sum += hidden_work(300000000); /* the heavy line */
    sum += hidden_work(100000000); /* the light line */
    return sum == 0;
}
