/* raw_syscall.h: system calls that bypass libc.
 *
 * They leave errno alone, are no cancellation points, and cannot be interposed by the host or by
 * the probe's own hooks. The result is the kernel's: -errno on failure. */
#ifndef WICK_SYS_RAW_SYSCALL_H
#define WICK_SYS_RAW_SYSCALL_H

#include "sys/machine.h"

#include <stdbool.h>
#include <sys/syscall.h>

#define RAW_SYSCALL_PADDED(number, a, b, c, d, e, f, ...) \
    raw_syscall6(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
#define raw_syscall(...) RAW_SYSCALL_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)

/* For calls that return an address. */
static inline bool raw_failed(long result)
{
    return (unsigned long)result > -4096UL;
}

#endif
