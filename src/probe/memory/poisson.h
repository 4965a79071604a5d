/* poisson.h: the arithmetic of sampling by bytes. Each byte is picked with chance 1 / interval, so
 * a block is sampled with chance 1 - exp(-size / interval), and stands for the inverse of that. */
#ifndef WICK_PROBE_MEMORY_POISSON_H
#define WICK_PROBE_MEMORY_POISSON_H

#include <stdint.h>

/* The bytes up to and including the next picked one, from 64 random bits: exponential, with mean
 * `interval` (at most 2^32). It uses integers only, to leave the host's floating point alone. */
static inline uint64_t poisson_distance(uint64_t random, uint64_t interval)
{
    /* log2(1 + i / 16), in 32 bits of fraction. Between them the error is under 0.0007. */
    static const uint64_t logarithms[17] = {
        0,          375650043,  729822324,  1064840562, 1382670639, 1684990500,
        1973243777, 2248681479, 2512394810, 2765341278, 3008365682, 3242217134,
        3467562987, 3685000315, 3895065449, 4098241947, 4294967296};
    const uint64_t ln2 = 2977044472; /* Likewise. */
    const int zeros = __builtin_clzll(random | 1);
    const uint64_t fraction = (random | 1) << zeros << 1 >> 32;
    const uint64_t *const pair = &logarithms[fraction >> 28];
    const uint64_t log2_mantissa = pair[0] + ((pair[1] - pair[0]) * (fraction & 0xfffffff) >> 28);
    const uint64_t minus_log2 = ((uint64_t)(zeros + 1) << 32) - log2_mantissa;
    return 1 + (uint64_t)((unsigned __int128)minus_log2 * ln2 * interval >> 64);
}

/* 1 - exp(-x), for x of 0 or more. */
static inline double poisson_chance(double x)
{
    if (x > 40)
        return 1;
    int halvings = 0;
    for (; x > 1.0 / 16; halvings++)
        x /= 2;
    double chance = x * (1 - x / 2 * (1 - x / 3 * (1 - x / 4 * (1 - x / 5 * (1 - x / 6)))));
    while (halvings-- > 0)
        chance *= 2 - chance;
    return chance;
}

#endif
