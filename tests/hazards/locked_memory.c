/* Locks all its memory, as real-time programs do. Address space that others have merely reserved
 * then becomes resident, so it must be small. */
#include "hazard.h"

enum { THREADS = 8, MOST_KIB = 24 * 1024 };

static long resident_kib(void)
{
    long pages;
    FILE *statm = fopen("/proc/self/statm", "r");
    MUST(statm && fscanf(statm, "%*d %ld", &pages) == 1);
    fclose(statm);
    return pages * (getpagesize() / 1024);
}

static void lock_and_work(void)
{
    if (mlockall(MCL_CURRENT | MCL_FUTURE) != 0) {
        MUST(errno == ENOMEM || errno == EPERM);
        skipped("this much memory cannot be locked here");
    }
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        threads[i] = start_with_stack(compute_briefly, 128 * 1024);
    for (int i = 0; i < THREADS; i++)
        join(threads[i]);
    CHECK(resident_kib() < MOST_KIB, "%ld KiB are resident", resident_kib());
}

int main(void)
{
    lock_and_work();
    in_child(lock_and_work, "a forked child");
    return pass();
}
