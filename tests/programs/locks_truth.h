/* What the lock workloads share. Each prints lines of NAME COUNT LEAST_NS MOST_NS: the function
 * wait_NAME waited COUNT times, for a total between the two bounds however busy the machine is.
 * The upper bound is timed around the call. The lower one runs from when the waiter is seen asleep
 * until just before it is released. */
#ifndef LOCKS_TRUTH_H
#define LOCKS_TRUTH_H

#include "memory_truth.h"

#include <stdint.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { NS_PER_S = 1000000000, HOLD_US = 5000 };

static inline int64_t clock_ns(clockid_t clock)
{
    struct timespec t;
    clock_gettime(clock, &t);
    return (int64_t)t.tv_sec * NS_PER_S + t.tv_nsec;
}

static inline int64_t now_ns(void)
{
    return clock_ns(CLOCK_MONOTONIC);
}

/* Returns once the thread sleeps, or has ended. */
static inline void await_sleep(pid_t tid)
{
    char path[32], text[128];
    snprintf(path, sizeof path, "/proc/%d/stat", tid);
    for (FILE *file; (file = fopen(path, "r")); usleep(100)) {
        text[fread(text, 1, sizeof text - 1, file)] = 0;
        fclose(file);
        if (strstr(text, ") S "))
            return;
    }
}

static inline void report_waits(const char *name, int count, int64_t least_ns, int64_t most_ns)
{
    printf("%s %d %lld %lld\n", name, count, (long long)least_ns, (long long)most_ns);
}

#endif
