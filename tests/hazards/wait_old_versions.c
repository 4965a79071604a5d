/* Calls the symbol versions that a program built long ago would. The oldest condition variable is
 * one pointer: passing it to today's functions corrupts it, or loses its wake-ups. */
#include "waits.h"
#include <semaphore.h>

#ifdef __x86_64__
#define OLD(name, symbol)               \
    extern __typeof__(name) old_##name; \
    __asm__(".symver old_" #name ", " symbol "@GLIBC_2.2.5")
#else
#define OLD(name, symbol) static __typeof__(name) *const old_##name = name
#endif

OLD(pthread_cond_init, "pthread_cond_init");
OLD(pthread_cond_wait, "pthread_cond_wait");
OLD(pthread_cond_timedwait, "pthread_cond_timedwait");
OLD(pthread_cond_signal, "pthread_cond_signal");
OLD(pthread_cond_destroy, "pthread_cond_destroy");
OLD(pthread_mutex_lock, "__pthread_mutex_lock");
OLD(pthread_mutex_timedlock, "pthread_mutex_timedlock");
OLD(pthread_rwlock_wrlock, "pthread_rwlock_wrlock");
OLD(pthread_rwlock_unlock, "pthread_rwlock_unlock");
OLD(pthread_barrier_wait, "pthread_barrier_wait");
OLD(pthread_join, "pthread_join");
OLD(sem_wait, "sem_wait");

enum { TURNS = 200 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t old_cond, new_cond = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t barrier;
static sem_t semaphore;
static int turn, guarded;

/* One side waits on the old kind and the other on the new, with the same mutex. */
static void *take_turns(void *is_old)
{
    for (int i = 0; i < TURNS; i++) {
        const struct timespec late = after_us(CLOCK_REALTIME, 10000000);
        EXPECT(i % 2 ? old_pthread_mutex_lock(&mutex) : old_pthread_mutex_timedlock(&mutex, &late),
               0);
        while (turn % 2 != (is_old != NULL))
            EXPECT(!is_old ? pthread_cond_wait(&new_cond, &mutex)
                   : i % 2 ? old_pthread_cond_wait(&old_cond, &mutex)
                           : old_pthread_cond_timedwait(&old_cond, &mutex, &late),
                   0);
        turn++;
        if (i % 50 == 0)
            compute(0.002);
        EXPECT(is_old ? pthread_cond_signal(&new_cond) : old_pthread_cond_signal(&old_cond), 0);
        EXPECT(pthread_mutex_unlock(&mutex), 0);
        EXPECT(old_pthread_rwlock_wrlock(&rwlock), 0);
        guarded++;
        EXPECT(old_pthread_rwlock_unlock(&rwlock), 0);
    }
    old_pthread_barrier_wait(&barrier);
    EXPECT(is_old ? sem_post(&semaphore) : old_sem_wait(&semaphore), 0);
    return NULL;
}

int main(void)
{
    MUST(sem_init(&semaphore, 0, 0) == 0 && pthread_barrier_init(&barrier, NULL, 2) == 0);
    for (const double end = now() + 0.3; now() < end;) {
        turn = guarded = 0;
        EXPECT(old_pthread_cond_init(&old_cond, NULL), 0);
        const pthread_t other = start(take_turns, &old_cond);
        take_turns(NULL);
        EXPECT(old_pthread_join(other, NULL), 0);
        MUST(turn == 2 * TURNS && guarded == 2 * TURNS);
        EXPECT(old_pthread_cond_destroy(&old_cond), 0);
    }
    return pass();
}
