/* ring_header.h: a record's first word, for the ring's two ends.
 *
 *     bits 63-32 a fixed mark    24 committed    23-16 type    15-0 payload words */
#ifndef WICK_ARENA_RING_HEADER_H
#define WICK_ARENA_RING_HEADER_H

#include "arena/ring.h"

#define RING_MARK UINT64_C(0x6b636977)
#define RING_COMMITTED (UINT64_C(1) << 24)

static inline uint64_t ring_header(uint8_t type, size_t n_words)
{
    return RING_MARK << 32 | (uint64_t)type << 16 | n_words;
}

#endif
