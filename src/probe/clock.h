/* clock.h: the monotonic clock, read without libc, whose function a host may have replaced with
 * one that allocates or takes locks. Async-signal-safe. */
#ifndef WICK_PROBE_CLOCK_H
#define WICK_PROBE_CLOCK_H

#include <stdint.h>
#include <sys/types.h>

/* Call once the modules are known. */
void clock_start(void);

/* It may take a system call, where the kernel does not trust the processor's counter. */
int64_t clock_now_ns(void);

/* As of the last tick, and with no system call; or 0 if there is no vDSO. */
int64_t clock_coarse_ns(void);

/* The kernel's number for a thread's exact CPU clock. */
static inline int clock_of_thread(pid_t tid)
{
    enum { PER_THREAD_EXACT = 6 };
    return (int)(~(unsigned)tid << 3 | PER_THREAD_EXACT);
}

/* Any clock, by a system call. */
int64_t clock_read_ns(int clock);

#endif
