/* Depends on the exact return codes of error-checking, recursive, robust and timed locks.
 * Trying a lock before taking it, for one, changes several of them. */
#include "waits.h"

static pthread_mutex_t mutex;
static pthread_barrier_t owned;

static void init(int type, int robustness)
{
    make_mutex(&mutex, type, robustness, PTHREAD_PRIO_NONE, PTHREAD_PROCESS_PRIVATE);
}

static void *outsider(void *unused)
{
    struct timespec past = {1, 0}, malformed = {1, -1};
    EXPECT(pthread_mutex_trylock(&mutex), EBUSY);
    EXPECT(pthread_mutex_timedlock(&mutex, &past), ETIMEDOUT);
    EXPECT(pthread_mutex_clocklock(&mutex, CLOCK_MONOTONIC, &past), ETIMEDOUT);
    EXPECT(pthread_mutex_timedlock(&mutex, &malformed), EINVAL);
    EXPECT(pthread_mutex_unlock(&mutex), EPERM);
    return unused;
}

static void relock(int type)
{
    init(type, PTHREAD_MUTEX_STALLED);
    EXPECT(pthread_mutex_lock(&mutex), 0);
    if (type == PTHREAD_MUTEX_RECURSIVE) {
        EXPECT(pthread_mutex_lock(&mutex), 0);
        EXPECT(pthread_mutex_unlock(&mutex), 0);
    } else {
        EXPECT(pthread_mutex_lock(&mutex), EDEADLK);
    }
    join(start(outsider, NULL));
    EXPECT(pthread_mutex_unlock(&mutex), 0);
    EXPECT(pthread_mutex_unlock(&mutex), EPERM);
    EXPECT(pthread_mutex_destroy(&mutex), 0);
}

static void *die_holding(void *unused)
{
    EXPECT(pthread_mutex_lock(&mutex), 0);
    pthread_barrier_wait(&owned);
    spin(500000);
    return unused;
}

static void owner_dies(int contended, int repair)
{
    init(PTHREAD_MUTEX_NORMAL, PTHREAD_MUTEX_ROBUST);
    pthread_t owner = start(die_holding, NULL);
    pthread_barrier_wait(&owned);
    if (!contended)
        join(owner);
    EXPECT(pthread_mutex_lock(&mutex), EOWNERDEAD);
    if (contended)
        join(owner);
    if (repair)
        EXPECT(pthread_mutex_consistent(&mutex), 0);
    EXPECT(pthread_mutex_unlock(&mutex), 0);
    if (repair) {
        EXPECT(pthread_mutex_lock(&mutex), 0);
        EXPECT(pthread_mutex_unlock(&mutex), 0);
    } else {
        EXPECT(pthread_mutex_lock(&mutex), ENOTRECOVERABLE);
        EXPECT(pthread_mutex_lock(&mutex), ENOTRECOVERABLE);
    }
    EXPECT(pthread_mutex_destroy(&mutex), 0);
}

static void other_locks(void)
{
    pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
    EXPECT(pthread_rwlock_wrlock(&rwlock), 0);
    EXPECT(pthread_rwlock_wrlock(&rwlock), EDEADLK);
    EXPECT(pthread_rwlock_rdlock(&rwlock), EDEADLK);
    EXPECT(pthread_rwlock_unlock(&rwlock), 0);

    pthread_cond_t cond = PTHREAD_COND_INITIALIZER;
    struct timespec past = {1, 0};
    init(PTHREAD_MUTEX_ERRORCHECK, PTHREAD_MUTEX_STALLED);
    EXPECT(pthread_cond_wait(&cond, &mutex), EPERM);
    EXPECT(pthread_mutex_lock(&mutex), 0);
    EXPECT(pthread_cond_timedwait(&cond, &mutex, &past), ETIMEDOUT);
    EXPECT(pthread_mutex_unlock(&mutex), 0);
    EXPECT(pthread_mutex_destroy(&mutex), 0);
}

int main(void)
{
    pthread_barrier_init(&owned, NULL, 2);
    for (double end = now() + 0.7; now() < end;) {
        relock(PTHREAD_MUTEX_ERRORCHECK);
        relock(PTHREAD_MUTEX_RECURSIVE);
        for (int i = 0; i < 4; i++)
            owner_dies(i / 2, i % 2);
        other_locks();
    }
    return pass();
}
