/* registers.h: the x86-64 System V registers, by DWARF number. */
#ifndef WICK_UNWIND_X86_64_REGISTERS_H
#define WICK_UNWIND_X86_64_REGISTERS_H

#include "unwind/unwind.h"

enum {
    X86_RAX = 0,
    X86_RBX = 3,
    ARCH_PC = 16,
    ARCH_GENERAL_REGISTERS = 16,
    ARCH_COLUMNS = 17, /* The general registers, then the return address. */
    ARCH_CALLEE_SAVED = 1 << X86_RBX | 1 << UNWIND_FP | 0xf << 12,
    ARCH_RED_ZONE_BYTES = 128, /* Below sp, and left alone by signals. */
    ARCH_HAS_LINK = false,     /* A call pushes its return address, */
    ARCH_LINK = ARCH_PC,       /* so no register holds it. */
};

static inline uint64_t arch_strip(uint64_t return_address)
{
    return return_address;
}

#endif
