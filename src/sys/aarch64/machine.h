/* machine.h: sys/machine.h for aarch64. */
#ifndef WICK_SYS_AARCH64_MACHINE_H
#define WICK_SYS_AARCH64_MACHINE_H

#include <stdint.h>

#define MACHINE_NAME "aarch64"
#define MACHINE_ELF EM_AARCH64
#define MACHINE_AUDIT_ARCH AUDIT_ARCH_AARCH64
#define MACHINE_CLOCK_SOURCE "arch_sys_counter"
#define MACHINE_CYCLES_SHIFT (63 - __builtin_clzll(machine_cycles_per_second() | 1))
#define MACHINE_MAX_PAGE_BYTES 65536

static inline uint64_t machine_cycles_per_second(void)
{
    uint64_t frequency;
    __asm__("mrs %0, cntfrq_el0" : "=r"(frequency));
    return frequency;
}

static inline uint64_t machine_cycles(void)
{
    uint64_t cycles;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(cycles));
    return cycles;
}

static inline long raw_syscall6(long number, long a, long b, long c, long d, long e, long f)
{
    register long x8 __asm__("x8") = number;
    register long x0 __asm__("x0") = a;
    register long x1 __asm__("x1") = b;
    register long x2 __asm__("x2") = c;
    register long x3 __asm__("x3") = d;
    register long x4 __asm__("x4") = e;
    register long x5 __asm__("x5") = f;
    __asm__ volatile("svc 0"
                     : "+r"(x0)
                     : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                     : "memory");
    return x0;
}

#endif
