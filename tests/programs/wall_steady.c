/* wall_steady MS: works with brief naps until its input ends, stalls for so long, and works on for
 * two and a half seconds. Prints how long it lived, in nanoseconds, and whether it had most of a
 * CPU before the stall. */
#include <poll.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define SITE __attribute__((noinline))

enum { MS = 1000000, SLICES_TO_BE_BUSY = 50 };

static int64_t clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000 * MS + now.tv_nsec;
}

SITE static void nap(void)
{
    if (usleep(100) != 0)
        abort();
}

static void compute(int64_t ms)
{
    for (const int64_t end = clock_ns(CLOCK_THREAD_CPUTIME_ID) + ms * MS;
         clock_ns(CLOCK_THREAD_CPUTIME_ID) < end;)
        for (volatile int spin = 0; spin < 10000; spin++)
            continue;
}

SITE static void stall(long ms)
{
    if (poll(NULL, 0, (int)ms) != 0)
        abort();
}

/* Uses 10 ms of CPU time. Returns whether that was most of the time that passed. */
SITE static int work(void)
{
    const int64_t began_ns = clock_ns(CLOCK_MONOTONIC);
    for (int i = 0; i < 10; i++) {
        compute(1);
        nap();
    }
    return clock_ns(CLOCK_MONOTONIC) - began_ns < 22L * MS;
}

int main(int argc, char **argv)
{
    const int64_t began_ns = clock_ns(CLOCK_MONOTONIC);
    if (argc != 2)
        return 2;
    int n_busy = 0;
    for (int n_late = 0;
         n_late == 0 || (n_busy < SLICES_TO_BE_BUSY && n_late < 3 * SLICES_TO_BE_BUSY);
         n_late += poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 0))
        n_busy = work() ? n_busy + 1 : 0;
    compute(40); /* A nap with no CPU sample between it and the stall could be taken for that. */
    stall(strtol(argv[1], NULL, 10));
    compute(40);
    for (const int64_t end = clock_ns(CLOCK_MONOTONIC) + 2500L * MS;
         clock_ns(CLOCK_MONOTONIC) < end;)
        work();
    printf("%lld %d\n", (long long)(clock_ns(CLOCK_MONOTONIC) - began_ns),
           n_busy >= SLICES_TO_BE_BUSY);
    return 0;
}
