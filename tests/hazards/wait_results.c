/* Depends on the results and errno of semaphores and of futexes called through `syscall`: when
 * they time out, are interrupted, are refused or succeed. */
#include "waits.h"
#include <linux/futex.h>
#include <semaphore.h>
#include <sys/syscall.h>
#include <sys/time.h>

#define FAILS(call, code) MUST((errno = 0, (call) == -1) && errno == (code))
#define GIVES(call, value) MUST((errno = EDOM, (call) == (value)) && errno == EDOM)

static sem_t semaphore;
static uint32_t word, other_word;
static volatile sig_atomic_t posts;

static long futex(uint32_t *address, int operation, uint32_t value, const void *timeout,
                  uint32_t last)
{
    return syscall(SYS_futex, address, operation, value, timeout, &other_word, last);
}

static void on_alarm(int number)
{
    (void)number;
    if (posts)
        sem_post(&semaphore);
    posts = 0;
}

static void alarm_every(long microseconds, int flags)
{
    MUST(sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm, .sa_flags = flags}, NULL) ==
         0);
    const struct timeval period = {0, microseconds};
    MUST(setitimer(ITIMER_REAL, &(struct itimerval){period, period}, NULL) == 0);
}

static void interrupted(void)
{
    const struct timespec late = after_us(CLOCK_REALTIME, 30000000);
    alarm_every(1500, 0);
    FAILS(sem_wait(&semaphore), EINTR);
    FAILS(sem_timedwait(&semaphore, &late), EINTR);
    FAILS(sem_clockwait(&semaphore, CLOCK_REALTIME, &late), EINTR);
    FAILS(futex(&word, FUTEX_WAIT_PRIVATE, 0, NULL, 0), EINTR);
    alarm_every(1500, SA_RESTART);
    posts = 1;
    MUST(sem_wait(&semaphore) == 0);
    alarm_every(0, 0);
}

static void semaphores(void)
{
    const struct timespec soon = after_us(CLOCK_REALTIME, 1500), malformed = {1, -1};
    FAILS(sem_timedwait(&semaphore, &soon), ETIMEDOUT);
    FAILS(sem_timedwait(&semaphore, &malformed), EINVAL);
    MUST(sem_post(&semaphore) == 0);
    /* These are refused even though the semaphore is free. */
    FAILS(sem_timedwait(&semaphore, &malformed), EINVAL);
#if __GLIBC_PREREQ(2, 34)
    FAILS(sem_clockwait(&semaphore, CLOCK_THREAD_CPUTIME_ID, &soon), EINVAL);
#endif
    GIVES(sem_wait(&semaphore), 0);
    FAILS(sem_trywait(&semaphore), EAGAIN);
}

static void *sleep_on_word(void *unused)
{
    GIVES(futex(&word, FUTEX_WAIT_BITSET_PRIVATE, 0, NULL, 4), 0);
    return unused;
}

static void futexes(void)
{
    FAILS(futex(&word, FUTEX_WAIT, 1, NULL, 0), EAGAIN);
    FAILS(futex(&word, FUTEX_WAIT, 0, &(struct timespec){0, 1500000}, 0), ETIMEDOUT);
    FAILS(futex(&word, FUTEX_WAIT_BITSET, 0, NULL, 0), EINVAL);
    FAILS(futex(NULL, FUTEX_WAIT, 0, NULL, 0), EFAULT);
    FAILS(futex(&word, FUTEX_WAIT, 0, (void *)8, 0), EFAULT);
    FAILS(futex(&word, 99, 0, NULL, 0), ENOSYS);
    GIVES(futex(&other_word, FUTEX_LOCK_PI_PRIVATE, 0, NULL, 0), 0);
    FAILS(futex(&other_word, FUTEX_LOCK_PI_PRIVATE, 0, NULL, 0), EDEADLK);
    GIVES(futex(&other_word, FUTEX_UNLOCK_PI_PRIVATE, 0, NULL, 0), 0);

    /* The bit set is the seventh argument of `syscall`, which travels on the stack. */
    const pthread_t sleeper = start(sleep_on_word, NULL);
    do {
        usleep(1500);
        GIVES(futex(&word, FUTEX_WAKE_BITSET_PRIVATE, 1, NULL, 2), 0);
        futex(&word, FUTEX_WAKE_BITSET_PRIVATE, 1, NULL, 4);
    } while (pthread_tryjoin_np(sleeper, NULL) != 0);
    GIVES(syscall(SYS_getpid), getpid());
    FAILS(syscall(SYS_close, -1), EBADF);
}

int main(void)
{
    MUST(sem_init(&semaphore, 0, 0) == 0);
    for (const double end = now() + 0.3; now() < end;) {
        interrupted();
        semaphores();
        futexes();
        compute(0.005);
    }
    return pass();
}
