/* The next owner of a lock destroys and unmaps it at once, while the last is still returning from
 * its unlock. POSIX allows that, so nothing may touch a lock after releasing it. */
#include "waits.h"
#include <semaphore.h>

enum { MUTEX, SHARED_MUTEX, RWLOCK, SEMAPHORE, KINDS };

union lock {
    pthread_mutex_t mutex;
    pthread_rwlock_t rwlock;
    sem_t semaphore;
};

static union lock *offered;
static sem_t is_offered, is_gone;
static int kind;

static int take(union lock *lock)
{
    return kind == SEMAPHORE ? sem_wait(&lock->semaphore)
           : kind == RWLOCK  ? pthread_rwlock_wrlock(&lock->rwlock)
                             : pthread_mutex_lock(&lock->mutex);
}

static int release(union lock *lock)
{
    return kind == SEMAPHORE ? sem_post(&lock->semaphore)
           : kind == RWLOCK  ? pthread_rwlock_unlock(&lock->rwlock)
                             : pthread_mutex_unlock(&lock->mutex);
}

static void *take_and_unmap(void *unused)
{
    while (sem_wait(&is_offered) == 0 && offered) {
        MUST(take(offered) == 0 && release(offered) == 0);
        MUST(kind > SHARED_MUTEX || pthread_mutex_destroy(&offered->mutex) == 0);
        MUST(munmap(offered, sizeof *offered) == 0 && sem_post(&is_gone) == 0);
    }
    return unused;
}

static union lock *map_lock(void)
{
    union lock *const lock =
        mmap(NULL, sizeof *lock, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    MUST(lock != MAP_FAILED);
    if (kind == SEMAPHORE)
        MUST(sem_init(&lock->semaphore, 0, 1) == 0);
    else if (kind == RWLOCK)
        EXPECT(pthread_rwlock_init(&lock->rwlock, NULL), 0);
    else
        make_mutex(&lock->mutex, PTHREAD_MUTEX_NORMAL, PTHREAD_MUTEX_STALLED, PTHREAD_PRIO_NONE,
                   kind == MUTEX ? PTHREAD_PROCESS_PRIVATE : PTHREAD_PROCESS_SHARED);
    return lock;
}

int main(void)
{
    /* On one CPU, the woken thread tends to run before the unlock that woke it has returned. */
    cpu_set_t one = {0};
    CPU_SET(sched_getcpu(), &one);
    MUST(sched_setaffinity(0, sizeof one, &one) == 0);
    MUST(sem_init(&is_offered, 0, 0) == 0 && sem_init(&is_gone, 0, 0) == 0);
    const pthread_t next = start(take_and_unmap, NULL);
    int round = 0;
    for (const double end = now() + 0.4; now() < end; round++) {
        kind = round % KINDS;
        union lock *const lock = offered = map_lock();
        MUST(take(lock) == 0 && sem_post(&is_offered) == 0);
        usleep(round % 9 ? 20 : 1200);
        spin(100000);
        MUST(release(lock) == 0 && sem_wait(&is_gone) == 0);
    }
    offered = NULL;
    MUST(sem_post(&is_offered) == 0);
    join(next);
    return pass();
}
