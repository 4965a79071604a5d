/* machine.h: sys/machine.h for x86-64. */
#ifndef WICK_SYS_X86_64_MACHINE_H
#define WICK_SYS_X86_64_MACHINE_H

#include <stdint.h>

#define MACHINE_NAME "x86-64"
#define MACHINE_ELF EM_X86_64
#define MACHINE_AUDIT_ARCH AUDIT_ARCH_X86_64
#define MACHINE_CLOCK_SOURCE "tsc"
#define MACHINE_CYCLES_SHIFT 31
#define MACHINE_MAX_PAGE_BYTES 4096

static inline uint64_t machine_cycles(void)
{
    return __builtin_ia32_rdtsc();
}

static inline long raw_syscall6(long number, long a, long b, long c, long d, long e, long f)
{
    register long r10 __asm__("r10") = d;
    register long r8 __asm__("r8") = e;
    register long r9 __asm__("r9") = f;
    long result;
    __asm__ volatile("syscall"
                     : "=a"(result)
                     : "a"(number), "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return result;
}

#endif
