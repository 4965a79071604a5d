/* Cancels threads inside every wait that is a cancellation point: cleanup handlers must run, and
 * own the mutex after a condition wait. Locks and barriers are no such points, and must return. */
#include "waits.h"
#include <semaphore.h>
#include <threads.h>

enum { WAITS = 11, MINUTE_US = 60000000 };

static pthread_mutex_t mutex = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t cond = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t barrier;
static sem_t semaphore, brief;
static pthread_t sleeper;
static int cleaned, got_through;

static void *sleep_on(void *unused)
{
    pause();
    return unused;
}

static void wait_in(intptr_t which)
{
    const struct timespec real = after_us(CLOCK_REALTIME, MINUTE_US),
                          monotonic = after_us(CLOCK_MONOTONIC, MINUTE_US);
    switch (which) {
    case 0:
        pthread_cond_wait(&cond, &mutex);
        break;
    case 1:
        pthread_cond_timedwait(&cond, &mutex, &real);
        break;
    case 2:
        pthread_cond_clockwait(&cond, &mutex, CLOCK_MONOTONIC, &monotonic);
        break;
    case 3:
        sem_wait(&semaphore);
        break;
    case 4:
        sem_timedwait(&semaphore, &real);
        break;
    case 5:
        sem_clockwait(&semaphore, CLOCK_MONOTONIC, &monotonic);
        break;
    case 6:
        pthread_join(sleeper, NULL);
        break;
    case 7:
        pthread_timedjoin_np(sleeper, NULL, &real);
        break;
    case 8:
        pthread_clockjoin_np(sleeper, NULL, CLOCK_MONOTONIC, &monotonic);
        break;
    case 9:
        thrd_join(sleeper, NULL);
        break;
    default: /* Even a wait that need not block acts on a pending request. */
        MUST(sem_post(&brief) == 0 && pthread_cancel(pthread_self()) == 0);
        sem_wait(&brief);
    }
}

/* It waits again, in a thread whose last wait never returned. */
static void clean_up(void *unused)
{
    (void)unused;
    const struct timespec soon = after_us(CLOCK_REALTIME, 200);
    EXPECT(pthread_cond_timedwait(&cond, &mutex, &soon), ETIMEDOUT);
    EXPECT(pthread_mutex_unlock(&mutex), 0);
    cleaned++;
}

static void *be_cancelled(void *which)
{
    EXPECT(pthread_mutex_lock(&mutex), 0);
    pthread_cleanup_push(clean_up, NULL);
    wait_in((intptr_t)which);
    pthread_cleanup_pop(0);
    return NULL;
}

static void *lock_with_a_request_pending(void *unused)
{
    EXPECT(pthread_cancel(pthread_self()), 0);
    EXPECT(pthread_mutex_lock(&mutex), 0);
    EXPECT(pthread_mutex_unlock(&mutex), 0);
    EXPECT(pthread_rwlock_rdlock(&rwlock), 0);
    EXPECT(pthread_rwlock_unlock(&rwlock), 0);
    pthread_barrier_wait(&barrier);
    got_through++;
    pthread_testcancel();
    return unused;
}

static void locks_do_not_cancel(void)
{
    got_through = 0;
    MUST(pthread_mutex_lock(&mutex) == 0 && pthread_rwlock_wrlock(&rwlock) == 0);
    const pthread_t first = start(lock_with_a_request_pending, NULL);
    usleep(2000);
    EXPECT(pthread_mutex_unlock(&mutex), 0);
    usleep(2000);
    EXPECT(pthread_rwlock_unlock(&rwlock), 0);
    usleep(2000);
    pthread_barrier_wait(&barrier);
    MUST(join(first) == PTHREAD_CANCELED && got_through == 1);
}

int main(void)
{
    MUST(sem_init(&semaphore, 0, 0) == 0 && sem_init(&brief, 0, 0) == 0);
    EXPECT(pthread_barrier_init(&barrier, NULL, 2), 0);
    sleeper = start(sleep_on, NULL);
    int round = 0;
    for (const double end = now() + 0.3; now() < end || round < 3; round++) {
        for (intptr_t which = 0; which < WAITS; which++) {
            cleaned = 0;
            const pthread_t thread = start(be_cancelled, (void *)which);
            usleep((useconds_t)(round % 3) * 1000);
            pthread_cancel(thread);
            CHECK(join(thread) == PTHREAD_CANCELED && cleaned == 1, "wait %d", (int)which);
        }
        locks_do_not_cancel();
        compute(0.005);
    }
    EXPECT(pthread_cancel(sleeper), 0);
    MUST(join(sleeper) == PTHREAD_CANCELED);
    return pass();
}
