/* real.h: the functions that the hooks stand in front of, and those of libc's that an old glibc
 * lacks or keeps in libpthread. */
#ifndef WICK_PROBE_REAL_H
#define WICK_PROBE_REAL_H

#include <dlfcn.h>
#include <link.h>
#include <malloc.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/select.h>
#include <sys/shm.h>
#include <threads.h>
#include <unistd.h>

/* Declared with every argument that they can have, so that a hook can pass them all on. */
typedef long syscall_function(long number, long a, long b, long c, long d, long e, long f);
typedef int prctl_function(int option, long a, long b, long c, long d);
typedef int start_function(void *main, int argc, char **argv, void *init, void *fini,
                           void *loader_fini, void *stack_end);

typedef int spawn_function(pid_t *child, const char *path,
                           const posix_spawn_file_actions_t *actions,
                           const posix_spawnattr_t *attributes, char *const arguments[],
                           char *const environment[]);
typedef int epoll_pwait2_function(int fd, struct epoll_event *events, int count,
                                  const struct timespec *timeout, const sigset_t *mask);
typedef int ppoll_chk_function(struct pollfd *fds, nfds_t count, const struct timespec *timeout,
                               const sigset_t *mask, size_t room);

/* As _dl_find_object fills it in. */
struct found_object {
    uint64_t flags;
    const void *start, *end;
    const struct link_map *object;
    uint64_t reserved[16];
};

// clang-format off
#define REAL_FUNCTIONS(SAME, AS) \
    SAME(malloc) SAME(free) SAME(calloc) SAME(realloc) SAME(aligned_alloc) SAME(memalign) \
    SAME(posix_memalign) SAME(valloc) SAME(pvalloc) \
    SAME(mmap) SAME(munmap) SAME(mprotect) SAME(mremap) SAME(madvise) SAME(shmat) SAME(shmdt) \
    SAME(sbrk) SAME(brk) \
    SAME(pthread_mutex_lock) SAME(pthread_mutex_unlock) SAME(pthread_mutex_timedlock) \
    SAME(pthread_mutex_trylock) \
    AS(pthread_mutex_clocklock, CLOCKED(pthread_mutex_t *)) \
    SAME(mtx_lock) SAME(mtx_timedlock) SAME(mtx_unlock) \
    SAME(pthread_rwlock_rdlock) SAME(pthread_rwlock_timedrdlock) \
    SAME(pthread_rwlock_wrlock) SAME(pthread_rwlock_timedwrlock) SAME(pthread_rwlock_unlock) \
    AS(pthread_rwlock_clockrdlock, CLOCKED(pthread_rwlock_t *)) \
    AS(pthread_rwlock_clockwrlock, CLOCKED(pthread_rwlock_t *)) \
    SAME(pthread_cond_wait) SAME(pthread_cond_timedwait) SAME(cnd_wait) SAME(cnd_timedwait) \
    AS(pthread_cond_clockwait, CLOCKED(pthread_cond_t *, pthread_mutex_t *)) \
    SAME(pthread_join) SAME(pthread_timedjoin_np) SAME(thrd_join) \
    AS(pthread_clockjoin_np, CLOCKED(pthread_t, void **)) \
    SAME(sem_wait) SAME(sem_timedwait) AS(sem_clockwait, CLOCKED(sem_t *)) \
    SAME(pthread_barrier_wait) \
    SAME(epoll_pwait) AS(epoll_pwait2, epoll_pwait2_function) SAME(ppoll) \
    AS(__ppoll_chk, ppoll_chk_function) SAME(pselect) SAME(sigsuspend) SAME(sigtimedwait) \
    SAME(pthread_sigmask) SAME(sigaction) SAME(sigaltstack) SAME(signal) SAME(sysv_signal) \
    AS(sigset, __typeof__(sighandler_t(int, sighandler_t))) \
    SAME(execve) SAME(execvpe) SAME(fexecve) SAME(posix_spawn) SAME(posix_spawnp) \
    AS(execveat, __typeof__(int(int, const char *, char *const *, char *const *, int))) \
    AS(pidfd_spawn, spawn_function) AS(pidfd_spawnp, spawn_function) SAME(popen) SAME(system) \
    AS(__libc_start_main, start_function) AS(_Fork, __typeof__(fork)) SAME(_exit) \
    SAME(pthread_create) SAME(thrd_create) SAME(pthread_setname_np) \
    SAME(unshare) SAME(setns) \
    SAME(dlopen) SAME(dlmopen) SAME(dlclose) AS(prctl, prctl_function) AS(syscall, syscall_function) \
    /* The rest have no hook. */ \
    SAME(pthread_key_create) SAME(pthread_key_delete) SAME(pthread_setspecific) \
    SAME(pthread_attr_getstacksize) \
    AS(pthread_attr_getsigmask_np, __typeof__(int(const pthread_attr_t *, sigset_t *))) \
    AS(_pthread_cleanup_push, __typeof__(void(struct _pthread_cleanup_buffer *, void (*)(void *), void *))) \
    AS(_pthread_cleanup_pop, __typeof__(void(struct _pthread_cleanup_buffer *, int))) \
    AS(strerrordesc_np, __typeof__(const char *(int))) \
    AS(_dl_get_tls_static_info, __typeof__(void(size_t *, size_t *))) \
    AS(_dl_find_object, __typeof__(int(uint64_t, struct found_object *)))
// clang-format on
#define CLOCKED(...) __typeof__(int(__VA_ARGS__, clockid_t, const struct timespec *))

// NOLINTBEGIN(bugprone-macro-parentheses): these declare fields
#define REAL_FIELD_AS(name, type) type *name;
#define REAL_FIELD_SAME(name) __typeof__(name) *name;
// NOLINTEND(bugprone-macro-parentheses)
struct real_functions {
    REAL_FUNCTIONS(REAL_FIELD_SAME, REAL_FIELD_AS)
    /* The first versions of two that have changed. */
    __typeof__(pthread_cond_wait) *first_cond_wait;
    __typeof__(pthread_cond_timedwait) *first_cond_timedwait;
};

/* A mutex's lock and unlock can be called from the start, which spares their
 * hooks a test. */
extern __attribute__((visibility("hidden"))) struct real_functions real_functions;

/* Looks up all that are still missing. Those that this glibc does not have stay NULL. */
void real_resolve(void);

/* The next definition of a function. Works before the probe's constructor too. */
#define REAL(name) \
    ((void)(__builtin_expect(!real_functions.name, 0) && (real_resolve(), 0)), real_functions.name)

/* Exports hook_NAME as NAME@GLIBC_2.MINOR and by no other name. A program that tests for a function
 * which its glibc lacks, by dlsym or a weak reference, then does not find ours. */
#define HOOK_VERSION(name, minor)                              \
    __asm__(".globl hook_" #name "_" #minor "\n"               \
            ".set hook_" #name "_" #minor ", hook_" #name "\n" \
            ".symver hook_" #name "_" #minor ", " #name "@GLIBC_2." #minor)

/* As pthread_key_create, but returns whether it could. Without libpthread there are no threads. */
bool real_create_key(pthread_key_t *key, void (*destructor)(void *));

/* As strerror, with no translation where libc can do without. */
const char *real_error_text(int error);

#endif
