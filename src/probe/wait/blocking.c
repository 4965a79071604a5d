/* blocking.c: hooks for the waits that have no holder: condition variables, barriers, joins and
 * semaphores. They hold no state during the real call, so cancellation passes through them. */
#include "probe/arch.h"
#include "probe/real.h"
#include "probe/wait/locks.h"

// NOLINTBEGIN(bugprone-macro-parentheses): these are lists and statements
#define WAITING_HOOK(hook, name, PARAMETERS, ARGUMENTS, kind, object, held, before) \
    HOOK int hook PARAMETERS;                                                       \
    HOOK int hook PARAMETERS                                                        \
    {                                                                               \
        before;                                                                     \
        const uint64_t start_ns = waits_now();                                      \
        const int result = REAL(name) ARGUMENTS;                                    \
        if (start_ns != 0)                                                          \
            waits_record(kind, object, waits_now() - start_ns, held);               \
        return result;                                                              \
    }

/* glibc releases the mutex inside, where no hook sees it. */
#define CONDITION_HOOK(hook, name, PARAMETERS, ARGUMENTS)                                  \
    WAITING_HOOK(hook, name, PARAMETERS, ARGUMENTS, SITE_WAIT_CONDITION, condition, mutex, \
                 waits_record(SITE_HOLD_MUTEX, mutex,                                      \
                              locks_take_mutex_blame(mutex, __builtin_return_address(0)), mutex))

#define JOIN_HOOK(hook, name, PARAMETERS, ARGUMENTS) \
    WAITING_HOOK(hook, name, PARAMETERS, ARGUMENTS, SITE_WAIT_JOIN, NULL, NULL, (void)0)

/* A semaphore starts with its value. */
#define SEMAPHORE_HOOK(hook, name, PARAMETERS, ARGUMENTS)                                 \
    WAITING_HOOK(hook, name, PARAMETERS, ARGUMENTS, SITE_WAIT_SEMAPHORE, semaphore, NULL, \
                 if (__atomic_load_n((unsigned *)semaphore, __ATOMIC_RELAXED) !=          \
                     0) return REAL(name) ARGUMENTS)
// NOLINTEND(bugprone-macro-parentheses)

__asm__(".symver hook_cond_wait, pthread_cond_wait@@" ARCH_COND_VERSION);
__asm__(".symver hook_cond_timedwait, pthread_cond_timedwait@@" ARCH_COND_VERSION);

CONDITION_HOOK(hook_cond_wait, pthread_cond_wait,
               (pthread_cond_t * condition, pthread_mutex_t *mutex), (condition, mutex))
CONDITION_HOOK(hook_cond_timedwait, pthread_cond_timedwait,
               (pthread_cond_t * condition, pthread_mutex_t *mutex, const struct timespec *until),
               (condition, mutex, until))
CONDITION_HOOK(hook_pthread_cond_clockwait, pthread_cond_clockwait,
               (pthread_cond_t * condition, pthread_mutex_t *mutex, clockid_t clock,
                const struct timespec *until),
               (condition, mutex, clock, until))
CONDITION_HOOK(hook_cnd_wait, cnd_wait, (cnd_t * condition, mtx_t *mutex), (condition, mutex))
CONDITION_HOOK(hook_cnd_timedwait, cnd_timedwait,
               (cnd_t * condition, mtx_t *mutex, const struct timespec *until),
               (condition, mutex, until))

JOIN_HOOK(pthread_join, pthread_join, (pthread_t thread, void **value), (thread, value))
JOIN_HOOK(pthread_timedjoin_np, pthread_timedjoin_np,
          (pthread_t thread, void **value, const struct timespec *until), (thread, value, until))
JOIN_HOOK(hook_pthread_clockjoin_np, pthread_clockjoin_np,
          (pthread_t thread, void **value, clockid_t clock, const struct timespec *until),
          (thread, value, clock, until))
JOIN_HOOK(hook_thrd_join, thrd_join, (thrd_t thread, int *value), (thread, value))

SEMAPHORE_HOOK(sem_wait, sem_wait, (sem_t * semaphore), (semaphore))
SEMAPHORE_HOOK(sem_timedwait, sem_timedwait, (sem_t * semaphore, const struct timespec *until),
               (semaphore, until))
SEMAPHORE_HOOK(hook_sem_clockwait, sem_clockwait,
               (sem_t * semaphore, clockid_t clock, const struct timespec *until),
               (semaphore, clock, until))

WAITING_HOOK(pthread_barrier_wait, pthread_barrier_wait, (pthread_barrier_t * barrier), (barrier),
             SITE_WAIT_BARRIER, barrier, NULL, (void)0)

#ifdef ARCH_FIRST_COND_VERSION
/* The first versions take condition variables of another layout, and are passed on unseen. They are
 * defined because a reference with no version binds to a library's first one. */

HOOK int hook_first_cond_wait(void *condition, void *mutex);
HOOK int hook_first_cond_wait(void *condition, void *mutex)
{
    return REAL(first_cond_wait)(condition, mutex);
}
__asm__(".symver hook_first_cond_wait, pthread_cond_wait@" ARCH_FIRST_COND_VERSION);

HOOK int hook_first_cond_timedwait(void *condition, void *mutex, const struct timespec *until);
HOOK int hook_first_cond_timedwait(void *condition, void *mutex, const struct timespec *until)
{
    return REAL(first_cond_timedwait)(condition, mutex, until);
}
__asm__(".symver hook_first_cond_timedwait, pthread_cond_timedwait@" ARCH_FIRST_COND_VERSION);
#endif

HOOK_VERSION(pthread_cond_clockwait, 30);
HOOK_VERSION(pthread_cond_clockwait, 34);
HOOK_VERSION(cnd_wait, 28);
HOOK_VERSION(cnd_wait, 34);
HOOK_VERSION(cnd_timedwait, 28);
HOOK_VERSION(cnd_timedwait, 34);
HOOK_VERSION(pthread_clockjoin_np, 31);
HOOK_VERSION(pthread_clockjoin_np, 34);
HOOK_VERSION(thrd_join, 28);
HOOK_VERSION(thrd_join, 34);
HOOK_VERSION(sem_clockwait, 30);
HOOK_VERSION(sem_clockwait, 34);
