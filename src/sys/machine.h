/* machine.h: what probe and agent both know of the processor. Each has a folder that defines:
 *
 *   MACHINE_NAME, MACHINE_ELF, MACHINE_AUDIT_ARCH   how people, ELF and seccomp call it
 *   MACHINE_CLOCK_SOURCE   the kernel's name for the counter that `machine_cycles` reads
 *   MACHINE_CYCLES_SHIFT   about a second is 2 to this power of those cycles
 *   MACHINE_MAX_PAGE_BYTES the largest pages that its kernels can be built with
 *   raw_syscall6           see raw_syscall.h */
#ifndef WICK_SYS_MACHINE_H
#define WICK_SYS_MACHINE_H

#include <stddef.h>
#include <stdint.h>
#include <sys/auxv.h>

#if defined(__x86_64__)
#include "sys/x86_64/machine.h"
#elif defined(__aarch64__)
#include "sys/aarch64/machine.h"
#else
#error "wick supports x86-64 and aarch64 only."
#endif

/* An aligned block of the least size can be read wholly or not at all. What is laid out at compile
 * time, and must have pages of its own, is aligned to the greatest. */
enum { MIN_PAGE_BYTES = 4096, MAX_PAGE_BYTES = MACHINE_MAX_PAGE_BYTES };

/* This kernel's. Async-signal-safe. */
static inline size_t page_bytes(void)
{
    return MAX_PAGE_BYTES == MIN_PAGE_BYTES ? MIN_PAGE_BYTES : getauxval(AT_PAGESZ);
}

static inline uintptr_t page_round_down(uintptr_t address)
{
    return address & -page_bytes();
}

static inline uintptr_t page_round_up(uintptr_t address)
{
    return page_round_down(address + page_bytes() - 1);
}

#endif
