/* Threads make many waits of two lengths, both well under a millisecond. Each lasts at least its
 * timeout, which gives the lower bound. */
#include "locks_truth.h"

#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>

enum { THREADS = 4, ROUNDS = 1500, SHORTER_NS = 100000, LONGER_NS = 400000 };

static _Atomic int64_t shorter_ns, longer_ns;

static inline int64_t time_out(long ns)
{
    uint32_t word = 0;
    const int64_t begin = now_ns();
    MUST(syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, &(struct timespec){0, ns}) == -1 &&
         errno == ETIMEDOUT);
    return now_ns() - begin;
}

SITE static void wait_shorter(void)
{
    shorter_ns += time_out(SHORTER_NS);
}

SITE static void wait_longer(void)
{
    longer_ns += time_out(LONGER_NS);
}

/* Strict turns, which would mislead a sampler that counts waits or adds up their time. */
static void *alternate(void *unused)
{
    for (int i = 0; i < ROUNDS; i++) {
        wait_shorter();
        wait_longer();
    }
    return unused;
}

int main(void)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        MUST(pthread_create(&threads[i], NULL, alternate, NULL) == 0);
    for (int i = 0; i < THREADS; i++)
        MUST(pthread_join(threads[i], NULL) == 0);
    report_waits("shorter", THREADS * ROUNDS, (int64_t)THREADS * ROUNDS * SHORTER_NS, shorter_ns);
    report_waits("longer", THREADS * ROUNDS, (int64_t)THREADS * ROUNDS * LONGER_NS, longer_ns);
    return 0;
}
