/* thread_age.h: how long ago a thread last ran, by the scheduler's own record.
 *
 * That record is on a clock that each CPU keeps for itself, and that stands still while the CPU
 * serves interrupts or another virtual machine. So the reader visits the CPU to read its clock, and
 * an age may be short by that time. */
#ifndef WICK_PROC_THREAD_AGE_H
#define WICK_PROC_THREAD_AGE_H

#include <sched.h>
#include <stdint.h>

enum { THREAD_AGE_UNKNOWN = -1 };

/* A zeroed one has visited no CPU. */
struct cpu_clocks {
    cpu_set_t visited, known;
    int64_t ahead_ns[CPU_SETSIZE]; /* Of the monotonic clock. */
};

/* In nanoseconds. Unknown if the kernel keeps no record, or the reader may not run on `cpu`. */
int64_t thread_age(struct cpu_clocks *clocks, pid_t pid, pid_t tid, int cpu);

#endif
