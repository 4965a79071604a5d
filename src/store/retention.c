#include "store/retention.h"

#include "base/clock.h"
#include "base/thread.h"
#include "store/log.h"
#include "store/retention_sweep.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

/* Files age even while none is written. */
enum { IDLE_SECONDS = 60, FINISH_SECONDS = 2 };

struct retention {
    struct sweeper sweeper;
    pthread_t thread;
    sem_t wakes;
    atomic_bool is_finishing;
};

static struct timespec in_seconds(int seconds)
{
    struct timespec moment = {0};
    clock_gettime(CLOCK_MONOTONIC, &moment);
    moment.tv_sec += seconds;
    return moment;
}

static void *sweep_until_finished(void *context)
{
    struct retention *const retention = context;
    for (;;) {
        const bool is_last = atomic_load(&retention->is_finishing);
        sweeper_run(&retention->sweeper,
                    (struct sweep_moment){clock_ns(CLOCK_REALTIME), clock_ns(CLOCK_BOOTTIME)});
        if (is_last)
            return NULL;
        const struct timespec deadline = in_seconds(IDLE_SECONDS);
        sem_clockwait(&retention->wakes, CLOCK_MONOTONIC, &deadline);
    }
}

struct retention *retention_start(const struct retention_plan *plan,
                                  const struct directory *directory)
{
    if (plan->max_age_ns == 0 && plan->max_bytes == 0)
        return NULL;
    struct retention *const retention = calloc(1, sizeof *retention);
    if (retention) {
        retention->sweeper = (struct sweeper){.plan = *plan, .directory = directory};
        sem_init(&retention->wakes, 0, 0);
        if (thread_start_masked(&retention->thread, sweep_until_finished, retention) == 0)
            return retention;
    }
    log_line("cannot start a thread, so old profiles will not be deleted; raise `ulimit -u`");
    free(retention);
    return NULL;
}

void retention_wake(struct retention *retention)
{
    int n_waiting;
    if (retention && sem_getvalue(&retention->wakes, &n_waiting) == 0 && n_waiting == 0)
        sem_post(&retention->wakes);
}

void retention_finish(struct retention *retention)
{
    if (!retention)
        return;
    atomic_store(&retention->is_finishing, true);
    sem_post(&retention->wakes);
    const struct timespec deadline = in_seconds(FINISH_SECONDS);
    if (pthread_clockjoin_np(retention->thread, NULL, CLOCK_MONOTONIC, &deadline) != 0)
        return;
    sweeper_free(&retention->sweeper);
    sem_destroy(&retention->wakes);
    free(retention);
}
