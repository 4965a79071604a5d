/* Waits in every form of every primitive, in wait_NAME, until release_NAME ends the wait.
 *
 *   locks_forms released    a thread waits
 *   locks_forms timeouts    a thread waits in each timed form, and gives up; then one does not
 *   locks_forms crowd       four threads wait for each lock
 *   locks_forms processes   a forked process waits, and the locks are process-shared
 */
#include "locks_truth.h"

#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <threads.h>

enum { ROUNDS = 3, CROWD = 4, TIMEOUT_NS = 20000000 };
enum { TIMED = 1, CROWDED = 2, SHARED = 4 };

struct form {
    const char *name;
    int traits;
    void (*hold)(void), (*wait)(void), (*release)(void);
};

struct waiter {
    const struct form *form;
    pthread_t thread;
    _Atomic pid_t tid;
    int64_t deadline_ns, waited_ns;
};

static struct {
    pthread_mutex_t mutex;
    pthread_rwlock_t rwlock;
    pthread_cond_t cond;
    pthread_barrier_t barrier;
    sem_t semaphore;
    uint32_t word;
    struct waiter waiters[CROWD];
} * shared;

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
pthread_rwlock_t index_lock = PTHREAD_RWLOCK_INITIALIZER;
static mtx_t c11_mutex;
static cnd_t c11_cond;
static pthread_t joined;
static int ends[2];
static bool times_out, forks;
static _Thread_local struct timespec real, monotonic, relative;

static void *await_byte(void *unused)
{
    char byte;
    MUST(read(ends[0], &byte, 1) == 1);
    return unused;
}

static int error_of(long result)
{
    return result < 0 ? errno : 0;
}

static int c11_error(int result)
{
    return result == thrd_timedout ? ETIMEDOUT : result;
}

static int futex(int operation, uint32_t value, const struct timespec *timeout)
{
    return error_of(
        syscall(SYS_futex, &shared->word, operation, value, timeout, NULL, FUTEX_BITSET_MATCH_ANY));
}

#define MUTEX (&shared->mutex)
#define RWLOCK (&shared->rwlock)
#define COND (&shared->cond)
#define SEMAPHORE (&shared->semaphore)
#define LOCK pthread_mutex_lock(MUTEX)
#define UNLOCK pthread_mutex_unlock(MUTEX)
#define C11_LOCK mtx_lock(&c11_mutex)
#define C11_UNLOCK mtx_unlock(&c11_mutex)
#define RW_UNLOCK pthread_rwlock_unlock(RWLOCK)
#define START pthread_create(&joined, NULL, await_byte, NULL)
#define FINISH error_of(write(ends[1], "", 1))

/* X(name, traits, hold, wait, after a wait that succeeded, release). Each gives 0 or an error. */
#define ON_MUTEX(X, name, traits, call) \
    X(mutex_##name, (traits) | CROWDED | SHARED, LOCK, call, UNLOCK, UNLOCK)
#define ON_C11_MUTEX(X, name, traits, call) \
    X(mutex_##name, (traits) | CROWDED, C11_LOCK, c11_error(call), C11_UNLOCK, C11_UNLOCK)
#define THROUGH_COND(X, name, call) \
    X(mutex_##name, 0, LOCK, LOCK, pthread_cond_signal(COND) || UNLOCK, (call) || UNLOCK)
#define ON_RWLOCK(X, name, traits, held, call)                                                    \
    X(rwlock_##name, (traits) | CROWDED | SHARED, pthread_rwlock_##held(RWLOCK), call, RW_UNLOCK, \
      RW_UNLOCK)
#define ON_COND(X, name, traits, call) \
    X(cond_##name, (traits) | SHARED, 0, (LOCK, unlocking(call)), 0, pthread_cond_signal(COND))
#define ON_C11_COND(X, name, traits, call) \
    X(cond_##name, traits, 0, (C11_LOCK, c11_unlocking(call)), 0, cnd_signal(&c11_cond))
#define ON_JOIN(X, name, traits, call) X(join_##name, traits, START, call, 0, FINISH)
#define ON_SEMAPHORE(X, name, traits, call) \
    X(semaphore_##name, (traits) | SHARED, 0, error_of(call), 0, sem_post(SEMAPHORE))
#define ON_FUTEX(X, name, traits, operation, timeout)           \
    X(futex_##name, traits, 0, futex(operation, 0, timeout), 0, \
      futex(FUTEX_WAKE | (FUTEX_PRIVATE_FLAG & (operation)), 1, NULL))

#define FORMS(X)                                                                                \
    ON_MUTEX(X, plain, 0, LOCK)                                                                 \
    ON_MUTEX(X, timed, TIMED, pthread_mutex_timedlock(MUTEX, &real))                            \
    ON_MUTEX(X, clock, TIMED, pthread_mutex_clocklock(MUTEX, CLOCK_MONOTONIC, &monotonic))      \
    ON_C11_MUTEX(X, c11, 0, C11_LOCK)                                                           \
    ON_C11_MUTEX(X, c11_timed, TIMED, mtx_timedlock(&c11_mutex, &real))                         \
    X(mutex_global, 0, pthread_mutex_lock(&table_lock), pthread_mutex_lock(&table_lock),        \
      pthread_mutex_unlock(&table_lock), pthread_mutex_unlock(&table_lock))                     \
    THROUGH_COND(X, left_by_cond_wait, pthread_cond_wait(COND, MUTEX))                          \
    THROUGH_COND(X, left_by_timedwait, pthread_cond_timedwait(COND, MUTEX, &real))              \
    THROUGH_COND(X, left_by_clockwait,                                                          \
                 pthread_cond_clockwait(COND, MUTEX, CLOCK_MONOTONIC, &monotonic))              \
    X(mutex_left_by_cnd_wait, 0, C11_LOCK, C11_LOCK, cnd_signal(&c11_cond) || C11_UNLOCK,       \
      cnd_wait(&c11_cond, &c11_mutex) || C11_UNLOCK)                                            \
    ON_RWLOCK(X, read, 0, wrlock, pthread_rwlock_rdlock(RWLOCK))                                \
    ON_RWLOCK(X, read_timed, TIMED, wrlock, pthread_rwlock_timedrdlock(RWLOCK, &real))          \
    ON_RWLOCK(X, read_clock, TIMED, wrlock,                                                     \
              pthread_rwlock_clockrdlock(RWLOCK, CLOCK_MONOTONIC, &monotonic))                  \
    ON_RWLOCK(X, write, 0, wrlock, pthread_rwlock_wrlock(RWLOCK))                               \
    ON_RWLOCK(X, write_after_reader, 0, rdlock, pthread_rwlock_wrlock(RWLOCK))                  \
    ON_RWLOCK(X, write_timed, TIMED, rdlock, pthread_rwlock_timedwrlock(RWLOCK, &real))         \
    ON_RWLOCK(X, write_clock, TIMED, wrlock,                                                    \
              pthread_rwlock_clockwrlock(RWLOCK, CLOCK_MONOTONIC, &monotonic))                  \
    X(rwlock_global, 0, pthread_rwlock_wrlock(&index_lock), pthread_rwlock_rdlock(&index_lock), \
      pthread_rwlock_unlock(&index_lock), pthread_rwlock_unlock(&index_lock))                   \
    ON_COND(X, plain, 0, pthread_cond_wait(COND, MUTEX))                                        \
    ON_COND(X, timed, TIMED, pthread_cond_timedwait(COND, MUTEX, &real))                        \
    ON_COND(X, clock, TIMED, pthread_cond_clockwait(COND, MUTEX, CLOCK_MONOTONIC, &monotonic))  \
    ON_C11_COND(X, c11, 0, cnd_wait(&c11_cond, &c11_mutex))                                     \
    ON_C11_COND(X, c11_timed, TIMED, cnd_timedwait(&c11_cond, &c11_mutex, &real))               \
    X(barrier_plain, SHARED, 0, pthread_barrier_wait(&shared->barrier) > 0, 0,                  \
      pthread_barrier_wait(&shared->barrier) > 0)                                               \
    ON_JOIN(X, plain, 0, pthread_join(joined, NULL))                                            \
    ON_JOIN(X, timed, TIMED, pthread_timedjoin_np(joined, NULL, &real))                         \
    ON_JOIN(X, clock, TIMED, pthread_clockjoin_np(joined, NULL, CLOCK_MONOTONIC, &monotonic))   \
    ON_JOIN(X, c11, 0, thrd_join(joined, NULL))                                                 \
    ON_SEMAPHORE(X, plain, 0, sem_wait(SEMAPHORE))                                              \
    ON_SEMAPHORE(X, timed, TIMED, sem_timedwait(SEMAPHORE, &real))                              \
    ON_SEMAPHORE(X, clock, TIMED, sem_clockwait(SEMAPHORE, CLOCK_MONOTONIC, &monotonic))        \
    ON_FUTEX(X, plain, SHARED, FUTEX_WAIT, NULL)                                                \
    ON_FUTEX(X, timed, TIMED, FUTEX_WAIT_PRIVATE, &relative)                                    \
    ON_FUTEX(X, bitset, TIMED, FUTEX_WAIT_BITSET_PRIVATE, &monotonic)                           \
    ON_FUTEX(X, realtime, TIMED, FUTEX_WAIT_BITSET_PRIVATE | FUTEX_CLOCK_REALTIME, &real)

static int unlocking(int result)
{
    MUST(UNLOCK == 0);
    return result;
}

static int c11_unlocking(int result)
{
    MUST(C11_UNLOCK == thrd_success);
    return c11_error(result);
}

#define DEFINE(name, traits, hold, wait, after, release) \
    static void hold_##name(void)                        \
    {                                                    \
        MUST((hold) == 0);                               \
    }                                                    \
    SITE static void wait_##name(void)                   \
    {                                                    \
        MUST((wait) == (times_out ? ETIMEDOUT : 0));     \
        MUST(times_out || (after) == 0);                 \
    }                                                    \
    SITE static void release_##name(void)                \
    {                                                    \
        MUST((release) == 0);                            \
    }
#define ROW(name, traits, ...) {#name, traits, hold_##name, wait_##name, release_##name},

FORMS(DEFINE)
static const struct form forms[] = {FORMS(ROW)};

static struct timespec timespec_of(int64_t ns)
{
    return (struct timespec){ns / NS_PER_S, ns % NS_PER_S};
}

/* Gives a time before which none of this thread's timeouts ends. */
static int64_t set_timeouts(void)
{
    const int64_t timeout = times_out ? TIMEOUT_NS : 60L * NS_PER_S, deadline = now_ns() + timeout;
    relative = timespec_of(timeout);
    monotonic = timespec_of(deadline);
    real = timespec_of(clock_ns(CLOCK_REALTIME) + timeout);
    return deadline;
}

static void *wait_once(void *argument)
{
    struct waiter *const waiter = argument;
    waiter->deadline_ns = set_timeouts();
    waiter->tid = gettid();
    const int64_t begin = now_ns();
    waiter->form->wait();
    waiter->waited_ns = now_ns() - begin;
    return NULL;
}

static void start_waiter(struct waiter *waiter, const struct form *form)
{
    waiter->form = form;
    waiter->tid = 0;
    if (!forks) {
        MUST(pthread_create(&waiter->thread, NULL, wait_once, waiter) == 0);
    } else if (fflush(stdout) == 0 && fork() == 0) {
        wait_once(waiter);
        exit(0);
    }
    while (!waiter->tid)
        usleep(100);
    await_sleep(waiter->tid);
}

static int64_t finish_waiter(const struct waiter *waiter)
{
    int status = 0;
    MUST(forks ? waitpid(waiter->tid, &status, 0) > 0 : pthread_join(waiter->thread, NULL) == 0);
    MUST(status == 0);
    return waiter->waited_ns;
}

static void measure(const struct form *form, int n_waiters)
{
    struct waiter *const waiters = shared->waiters;
    int64_t least = 0, most = 0;
    for (int round = 0; round < ROUNDS; round++) {
        form->hold();
        for (int i = 0; i < n_waiters; i++)
            start_waiter(&waiters[i], form);
        const int64_t asleep = now_ns();
        usleep(HOLD_US);
        least += n_waiters * (now_ns() - asleep);
        form->release();
        for (int i = 0; i < n_waiters; i++)
            most += finish_waiter(&waiters[i]);
    }
    report_waits(form->name, ROUNDS * n_waiters, least, most);
}

static void measure_timeout(const struct form *form)
{
    struct waiter *const waiter = shared->waiters;
    form->hold();
    start_waiter(waiter, form);
    const int64_t least = waiter->deadline_ns - now_ns();
    report_waits(form->name, 1, least, finish_waiter(waiter));
    form->release();
    /* The waiter left behind what the release gave it. */
    (void)sem_trywait(SEMAPHORE);
    MUST(!joined || pthread_join(joined, NULL) == 0);
    joined = 0;
}

static void make_locks(int sharing)
{
    pthread_mutexattr_t mutex;
    pthread_rwlockattr_t rwlock;
    pthread_condattr_t cond;
    pthread_barrierattr_t barrier;
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    MUST(shared != MAP_FAILED && pipe(ends) == 0);
    MUST(!pthread_mutexattr_init(&mutex) && !pthread_mutexattr_setpshared(&mutex, sharing) &&
         !pthread_mutex_init(MUTEX, &mutex));
    MUST(!pthread_rwlockattr_init(&rwlock) && !pthread_rwlockattr_setpshared(&rwlock, sharing) &&
         !pthread_rwlock_init(RWLOCK, &rwlock));
    MUST(!pthread_condattr_init(&cond) && !pthread_condattr_setpshared(&cond, sharing) &&
         !pthread_cond_init(COND, &cond));
    MUST(!pthread_barrierattr_init(&barrier) &&
         !pthread_barrierattr_setpshared(&barrier, sharing) &&
         !pthread_barrier_init(&shared->barrier, &barrier, 2));
    MUST(sem_init(SEMAPHORE, forks, 0) == 0);
    MUST(mtx_init(&c11_mutex, mtx_timed) == thrd_success && cnd_init(&c11_cond) == thrd_success);
}

int main(int argc, char **argv)
{
    MUST(argc == 2);
    const bool crowds = strcmp(argv[1], "crowd") == 0;
    times_out = strcmp(argv[1], "timeouts") == 0;
    forks = strcmp(argv[1], "processes") == 0;
    const int needed = crowds * CROWDED | times_out * TIMED | forks * SHARED;

    make_locks(forks ? PTHREAD_PROCESS_SHARED : PTHREAD_PROCESS_PRIVATE);
    set_timeouts();
    for (const struct form *form = forms; form < forms + sizeof forms / sizeof *forms; form++) {
        if ((form->traits & needed) != needed)
            continue;
        if (times_out)
            measure_timeout(form);
        else
            measure(form, crowds ? CROWD : 1);
    }
    if (times_out) {
        times_out = false;
        measure(&forms[0], 1);
    }
    return 0;
}
