/* real.h: the functions that the hooks stand in front of. */
#ifndef WICK_PROBE_REAL_H
#define WICK_PROBE_REAL_H

#include <dlfcn.h>
#include <malloc.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/select.h>
#include <threads.h>
#include <unistd.h>

/* Declared with every argument that they can have, so that a hook can pass them all on. */
typedef long syscall_function(long number, long a, long b, long c, long d, long e, long f);
typedef int prctl_function(int option, long a, long b, long c, long d);
typedef int start_function(void *main, int argc, char **argv, void *init, void *fini,
                           void *loader_fini, void *stack_end);

#define REAL_FUNCTIONS(SAME, AS)          \
    SAME(malloc)                          \
    SAME(free)                            \
    SAME(calloc)                          \
    SAME(realloc)                         \
    SAME(aligned_alloc)                   \
    SAME(memalign)                        \
    SAME(posix_memalign)                  \
    SAME(valloc)                          \
    SAME(pvalloc)                         \
    SAME(mmap)                            \
    SAME(munmap)                          \
    SAME(mprotect)                        \
    SAME(mremap)                          \
    SAME(pthread_mutex_lock)              \
    SAME(pthread_mutex_unlock)            \
    SAME(pthread_mutex_timedlock)         \
    SAME(pthread_mutex_clocklock)         \
    SAME(mtx_lock)                        \
    SAME(mtx_timedlock)                   \
    SAME(mtx_unlock)                      \
    SAME(pthread_rwlock_rdlock)           \
    SAME(pthread_rwlock_timedrdlock)      \
    SAME(pthread_rwlock_clockrdlock)      \
    SAME(pthread_rwlock_wrlock)           \
    SAME(pthread_rwlock_timedwrlock)      \
    SAME(pthread_rwlock_clockwrlock)      \
    SAME(pthread_rwlock_unlock)           \
    SAME(pthread_cond_clockwait)          \
    SAME(cnd_wait)                        \
    SAME(cnd_timedwait)                   \
    SAME(pthread_join)                    \
    SAME(pthread_timedjoin_np)            \
    SAME(pthread_clockjoin_np)            \
    SAME(thrd_join)                       \
    SAME(sem_wait)                        \
    SAME(sem_timedwait)                   \
    SAME(sem_clockwait)                   \
    SAME(pthread_barrier_wait)            \
    SAME(popen)                           \
    SAME(system)                          \
    AS(__libc_start_main, start_function) \
    SAME(_Fork)                           \
    SAME(dlclose)                         \
    SAME(epoll_pwait)                     \
    SAME(ppoll)                           \
    SAME(pselect)                         \
    SAME(sigsuspend)                      \
    SAME(execve)                          \
    SAME(execveat)                        \
    SAME(execvpe)                         \
    SAME(fexecve)                         \
    SAME(posix_spawn)                     \
    SAME(posix_spawnp)                    \
    SAME(pthread_create)                  \
    SAME(pthread_setname_np)              \
    SAME(pthread_sigmask)                 \
    SAME(sigaction)                       \
    SAME(sigaltstack)                     \
    SAME(signal)                          \
    SAME(sigtimedwait)                    \
    SAME(sysv_signal)                     \
    SAME(thrd_create)                     \
    AS(prctl, prctl_function)             \
    AS(syscall, syscall_function)         \
    AS(sigset, __typeof__(sighandler_t(int, sighandler_t)))

// NOLINTBEGIN(bugprone-macro-parentheses): these declare fields
#define REAL_FIELD_AS(name, type) type *name;
#define REAL_FIELD_SAME(name) __typeof__(name) *name;
// NOLINTEND(bugprone-macro-parentheses)
struct real_functions {
    REAL_FUNCTIONS(REAL_FIELD_SAME, REAL_FIELD_AS)
    /* The two versions of pthread_cond_wait and pthread_cond_timedwait. */
    __typeof__(pthread_cond_wait) *cond_wait, *first_cond_wait;
    __typeof__(pthread_cond_timedwait) *cond_timedwait, *first_cond_timedwait;
};

/* `malloc`, `free` and a mutex's lock and unlock can be called from the start, which spares their
 * hooks a test. */
extern __attribute__((visibility("hidden"))) struct real_functions real_functions;

/* Looks them all up at once, since dlsym is safe neither in a handler nor after vfork. */
void real_resolve(void);

/* The next definition of a function. Works before the probe's constructor too. */
#define REAL(name) \
    ((void)(__builtin_expect(!real_functions.name, 0) && (real_resolve(), 0)), real_functions.name)

#endif
