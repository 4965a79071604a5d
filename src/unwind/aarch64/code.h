/* code.h: reads and recognises aarch64 instructions. */
#ifndef WICK_UNWIND_AARCH64_CODE_H
#define WICK_UNWIND_AARCH64_CODE_H

#include "unwind/walk.h"

#define A64_SVC UINT32_C(0xd4000001)

enum { A64_BYTES = 4 };

/* Returns 0, which is no instruction, if there is none to be read. */
static inline uint32_t a64_fetch(const struct walk *walk, uint64_t address)
{
    uint32_t word;

    return address % A64_BYTES == 0 && walk_read(walk, address, &word, sizeof word) ? word : 0;
}

static inline uint32_t a64_field(uint32_t word, unsigned low, unsigned width)
{
    return word >> low & ((1U << width) - 1);
}

static inline int32_t a64_signed_field(uint32_t word, unsigned low, unsigned width)
{
    return (int32_t)(word << (32 - low - width)) >> (32 - width);
}

/* bl, or blr and its authenticating forms. */
static inline bool a64_is_call(uint32_t word)
{
    return (word & 0xfc000000) == 0x94000000 || (word & 0xfefff000) == 0xd63f0000;
}

/* Whether the pc lies between clone's system call and the branch that parts parent from child. */
bool a64_is_just_cloned(const struct walk *walk);

#endif
