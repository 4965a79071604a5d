#include "proc/thread_age.h"

#include "base/clock.h"
#include "proc/thread.h"

#include <unistd.h>

/* "se.exec_start : MILLISECONDS.NANOSECONDS", or 0. The key is too long to be in a thread's name.
 */
static int64_t last_run_ns(pid_t pid, pid_t tid)
{
    static const char key[] = "\nse.exec_start    ";
    char text[512];
    char *rest;

    remote_thread_file(pid, tid, "sched", text, sizeof text);
    const char *const line = strstr(text, key);
    const char *const colon = line ? strchr(line, ':') : NULL;
    if (!colon)
        return 0;
    const int64_t milliseconds = strtoll(colon + 1, &rest, 10);
    return *rest == '.' ? milliseconds * NS_PER_MS + strtoll(rest + 1, NULL, 10) : 0;
}

static void visit(struct cpu_clocks *clocks, int cpu)
{
    enum { MAX_ATTEMPTS = 8 };
    cpu_set_t allowed, only;

    CPU_SET(cpu, &clocks->visited);
    CPU_ZERO(&only);
    CPU_SET(cpu, &only);
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0 || !CPU_ISSET(cpu, &allowed) ||
        sched_setaffinity(0, sizeof only, &only) != 0)
        return;
    for (int attempt = 0; attempt < MAX_ATTEMPTS && !CPU_ISSET(cpu, &clocks->known); attempt++) {
        const int64_t before = clock_ns(CLOCK_MONOTONIC);
        clock_ns(CLOCK_THREAD_CPUTIME_ID); /* Brings our own record up to date. */
        const int64_t there = last_run_ns(getpid(), gettid());
        clocks->ahead_ns[cpu] = there - before;
        if (there != 0 && clock_ns(CLOCK_MONOTONIC) - before < NS_PER_MS)
            CPU_SET(cpu, &clocks->known);
    }
    sched_setaffinity(0, sizeof allowed, &allowed);
}

int64_t thread_age(struct cpu_clocks *clocks, pid_t pid, pid_t tid, int cpu)
{
    if (cpu < 0 || cpu >= CPU_SETSIZE)
        return THREAD_AGE_UNKNOWN;
    if (!CPU_ISSET(cpu, &clocks->visited))
        visit(clocks, cpu);
    const int64_t then = CPU_ISSET(cpu, &clocks->known) ? last_run_ns(pid, tid) : 0;
    const int64_t age = clock_ns(CLOCK_MONOTONIC) + clocks->ahead_ns[cpu] - then;
    return then != 0 && age >= 0 ? age : THREAD_AGE_UNKNOWN;
}
