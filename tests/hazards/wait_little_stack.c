/* Waits, and makes another thread wait, in a coroutine with 1 KiB of stack left. That is plenty for
 * glibc, and too little to walk a stack in. */
// Link with: -Wl,-z,now
#include "waits.h"
#include <alloca.h>
#include <linux/futex.h>
#include <semaphore.h>
#include <sys/syscall.h>
#include <ucontext.h>

enum { STACK = 32 * 1024, SPARE = 1024, ROUNDS = 25, WAIT_US = 1200 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_barrier_t barrier;
static sem_t semaphore;
static _Thread_local char *bottom;

static NOINLINE void wait_in_each(void)
{
    pthread_cond_t cond = PTHREAD_COND_INITIALIZER;
    uint32_t word = 0;
    pthread_barrier_wait(&barrier);
    EXPECT(pthread_rwlock_wrlock(&rwlock), 0);
    spin(1000000);
    EXPECT(pthread_rwlock_unlock(&rwlock), 0);
    EXPECT(pthread_mutex_lock(&mutex), 0);
    struct timespec soon = after_us(CLOCK_REALTIME, WAIT_US);
    MUST(sem_timedwait(&semaphore, &soon) == -1);
    MUST(syscall(SYS_futex, &word, FUTEX_WAIT, 0, &(struct timespec){0, WAIT_US * 1000}) == -1);
    soon = after_us(CLOCK_REALTIME, WAIT_US);
    EXPECT(pthread_cond_timedwait(&cond, &mutex, &soon), ETIMEDOUT);
    EXPECT(pthread_mutex_unlock(&mutex), 0);
}

static NOINLINE void wait_at_the_bottom(void)
{
    keep(alloca((size_t)((char *)__builtin_frame_address(0) - bottom) - SPARE));
    for (int i = 0; i < ROUNDS; i++)
        wait_in_each();
}

static void *run_coroutine(void *unused)
{
    ucontext_t here, coroutine;
    MUST(getcontext(&coroutine) == 0);
    coroutine.uc_stack = (stack_t){.ss_sp = bottom = map_guarded(STACK), .ss_size = STACK};
    coroutine.uc_link = &here;
    makecontext(&coroutine, wait_at_the_bottom, 0);
    MUST(swapcontext(&here, &coroutine) == 0);
    return unused;
}

int main(void)
{
    MUST(sem_init(&semaphore, 0, 0) == 0 && pthread_barrier_init(&barrier, NULL, 2) == 0);
    const pthread_t other = start(run_coroutine, NULL);
    run_coroutine(NULL);
    join(other);
    return pass();
}
