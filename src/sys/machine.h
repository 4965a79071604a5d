/* machine.h: what probe and agent both know of the processor. Each has a folder that defines:
 *
 *   MACHINE_NAME, MACHINE_ELF, MACHINE_AUDIT_ARCH   how people, ELF and seccomp call it
 *   MACHINE_CLOCK_SOURCE   the kernel's name for the counter that `machine_cycles` reads
 *   MACHINE_CYCLES_SHIFT   about a second is 2 to this power of those cycles
 *   raw_syscall6           see raw_syscall.h */
#ifndef WICK_SYS_MACHINE_H
#define WICK_SYS_MACHINE_H

#include <stdint.h>

#if defined(__x86_64__)
#include "sys/x86_64/machine.h"
#elif defined(__aarch64__)
#include "sys/aarch64/machine.h"
#else
#error "wick supports x86-64 and aarch64 only."
#endif

/* Under a kernel with larger pages, no profiling starts. */
enum { PAGE_BYTES = 4096 };

#endif
