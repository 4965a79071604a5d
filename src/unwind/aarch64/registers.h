/* registers.h: the aarch64 registers, by DWARF number. */
#ifndef WICK_UNWIND_AARCH64_REGISTERS_H
#define WICK_UNWIND_AARCH64_REGISTERS_H

#include "unwind/unwind.h"

enum {
    ARCH_PC = 32,
    ARCH_GENERAL_REGISTERS = 32,
    ARCH_COLUMNS = 32,
    ARCH_CALLEE_SAVED = 0x7ff << 19, /* x19 to x29. */
    ARCH_RED_ZONE_BYTES = 0,
    ARCH_HAS_LINK = true, /* A call leaves its return address in a register, */
    ARCH_LINK = 30,       /* which the next call overwrites. */
};

/* Removes a pointer authentication code. Only the processor knows which bits that takes up. */
static inline uint64_t arch_strip(uint64_t return_address)
{
    register uint64_t x30 __asm__("x30") = return_address;
    __asm__("hint 7" : "+r"(x30)); /* xpaclri, which older processors ignore. */
    return x30;
}

#endif
