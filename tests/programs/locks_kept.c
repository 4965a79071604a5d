/* Waits after which the lock is not released: two callers of one helper in a row, the last wait of
 * a thread, and the last of the process. Each is a timeout, and the lower bound is half of it. */
#include "locks_truth.h"

#include <errno.h>
#include <pthread.h>

enum { TIMEOUT_NS = 40000000 };

static _Thread_local pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

SITE static void time_out(const char *name)
{
    static pthread_cond_t cond = PTHREAD_COND_INITIALIZER;
    const int64_t begin = now_ns(), end = begin + TIMEOUT_NS;
    MUST(pthread_cond_clockwait(&cond, &mutex, CLOCK_MONOTONIC,
                                &(struct timespec){end / NS_PER_S, end % NS_PER_S}) == ETIMEDOUT);
    report_waits(name, 1, TIMEOUT_NS / 2, now_ns() - begin);
}

#define CALLER(name)                   \
    SITE static void wait_##name(void) \
    {                                  \
        time_out(#name);               \
        keep(NULL);                    \
    }

CALLER(cond_first)
CALLER(cond_second)
CALLER(cond_last_of_thread)
CALLER(cond_last_of_process)

static void *end_holding(void *unused)
{
    MUST(pthread_mutex_lock(&mutex) == 0);
    wait_cond_last_of_thread();
    return unused;
}

int main(void)
{
    pthread_t thread;
    MUST(pthread_mutex_lock(&mutex) == 0);
    wait_cond_first();
    wait_cond_second();
    MUST(pthread_mutex_unlock(&mutex) == 0);

    MUST(pthread_create(&thread, NULL, end_holding, NULL) == 0 && pthread_join(thread, NULL) == 0);

    MUST(pthread_mutex_lock(&mutex) == 0);
    wait_cond_last_of_process();
    return 0;
}
