/* perf_clock.h: the perf event behind rates above the kernel's tick. The agent tries it once, to
 * settle the rate, and the probe opens one for each thread. */
#ifndef WICK_SYS_PERF_CLOCK_H
#define WICK_SYS_PERF_CLOCK_H

#include "sys/raw_syscall.h"

#include <linux/perf_event.h>
#include <stdint.h>

/* Counts the calling thread's time in user mode. Returns a descriptor or -errno. */
static inline long perf_clock_open(uint64_t period_ns)
{
    const struct perf_event_attr event = {
        .type = PERF_TYPE_SOFTWARE,
        .size = PERF_ATTR_SIZE_VER0,
        .config = PERF_COUNT_SW_TASK_CLOCK,
        .sample_period = period_ns,
        .exclude_kernel = 1,
        .exclude_hv = 1,
    };
    return raw_syscall(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

#endif
