/* locks.c: hooks for mutexes and rwlocks. Each peeks at glibc's lock word and, if nobody is in the
 * way, jumps to the real function. Trying the lock first would cost more, and change return codes.
 * After an unlock the lock may be gone, so it is read only before. */
#include "probe/wait/locks.h"
#include "probe/real.h"
#include "probe/wait/blame.h"

#include <errno.h>

/* From glibc's nptl. */
enum {
    MUTEX_SHARED = 128,
    MUTEX_CONTENDED = 2,
    RWLOCK_WRITE_PHASE = 1,
    RWLOCK_WRITE_LOCKED = 2,
    RWLOCK_READER_SHIFT = 3
};

enum { AWAITED_BITS = 11 };

static inline const struct __pthread_mutex_s *mutex_data(const void *mutex)
{
    return &((const pthread_mutex_t *)mutex)->__data;
}

static inline bool mutex_is_shared(const void *mutex)
{
    return mutex_data(mutex)->__kind & MUTEX_SHARED;
}

/* On Intel's processors, loading the lock word just after an atomic change of it takes 3 ns. So it
 * is looked at only for mutexes that may have been waited for: these, by hash, and shared ones. */
static bool was_awaited[1 << AWAITED_BITS];

static inline bool *awaited_flag(const void *mutex)
{
    return &was_awaited[lock_hash(mutex) >> (32 - AWAITED_BITS)];
}

static inline bool mutex_is_watched(const void *mutex)
{
    return __builtin_expect(PEEK(*awaited_flag(mutex)), 0) ||
           __builtin_expect(mutex_is_shared(mutex), 0);
}

static inline bool mutex_is_held(const void *mutex)
{
    return (__builtin_expect(PEEK(mutex_data(mutex)->__owner), 0) || mutex_is_watched(mutex)) &&
           PEEK(mutex_data(mutex)->__lock) != 0;
}

/* Robust and priority-inheriting mutexes hold the owner's id, and flag waiters in the sign bit. */
static inline bool mutex_may_have_waiters(const void *mutex)
{
    const int word = mutex_is_watched(mutex) ? PEEK(mutex_data(mutex)->__lock) : 0;
    return word == MUTEX_CONTENDED || word < 0;
}

static inline bool mutex_is_ours(const void *mutex)
{
    return current_thread && PEEK(mutex_data(mutex)->__owner) == current_thread->tid;
}

/* A writer that is only queued stops readers if the lock prefers writers. */
static inline bool rwlock_stops_readers(const pthread_rwlock_t *lock)
{
    const unsigned word = PEEK(lock->__data.__readers);
    return (word & RWLOCK_WRITE_LOCKED) &&
           ((word & RWLOCK_WRITE_PHASE) ||
            lock->__data.__flags == PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP);
}

static inline bool rwlock_stops_writers(const pthread_rwlock_t *lock)
{
    const unsigned word = PEEK(lock->__data.__readers);
    return (word & RWLOCK_WRITE_LOCKED) || word >> RWLOCK_READER_SHIFT;
}

struct attempt {
    uint64_t start_ns; /* 0 if it is not timed. */
    struct lock_waiters *slot;
};

static struct attempt begin_attempt(const void *lock, bool is_shared)
{
    const uint64_t now = waits_now();
    const bool blames = now != 0 && (probe.settings.records & RECORDS_HOLDS);
    return (struct attempt){now, blames ? blame_begin_wait(lock, is_shared, now) : NULL};
}

static struct attempt begin_mutex_attempt(const void *mutex)
{
    if (mutex_is_ours(mutex))
        return (struct attempt){0};
    if (!PEEK(*awaited_flag(mutex)))
        __atomic_store_n(awaited_flag(mutex), true, __ATOMIC_RELAXED);
    return begin_attempt(mutex, mutex_is_shared(mutex));
}

static struct attempt begin_rwlock_attempt(const pthread_rwlock_t *lock)
{
    return begin_attempt(lock, lock->__data.__shared);
}

static void end_attempt(struct attempt attempt, enum site_kind kind, const void *lock, int result)
{
    if (attempt.start_ns == 0)
        return;
    const uint64_t now = waits_now() ?: attempt.start_ns;
    const bool has_lock = result == 0 || result == EOWNERDEAD;
    if (attempt.slot)
        blame_end_wait(attempt.slot, has_lock, now);
    waits_record(kind, lock, now - attempt.start_ns, has_lock ? lock : NULL);
}

// NOLINTBEGIN(bugprone-macro-parentheses): these are lists
#define LOCKING_HOOK(name, real, PARAMETERS, ARGUMENTS, is_in_the_way, begin, kind)  \
    __attribute__((noinline)) static int name##_contended PARAMETERS                 \
    {                                                                                \
        const struct attempt attempt = begin(lock);                                  \
        const int result = real ARGUMENTS;                                           \
        end_attempt(attempt, kind, lock, result);                                    \
        return result;                                                               \
    }                                                                                \
    HOOK int name PARAMETERS;                                                        \
    HOOK int name PARAMETERS                                                         \
    {                                                                                \
        holder_note(lock, CALL_SITE);                                                \
        return __builtin_expect(is_in_the_way(lock), 0) ? name##_contended ARGUMENTS \
                                                        : real ARGUMENTS;            \
    }
#define MUTEX_HOOK(name, real, PARAMETERS, ARGUMENTS)                                   \
    LOCKING_HOOK(name, real, PARAMETERS, ARGUMENTS, mutex_is_held, begin_mutex_attempt, \
                 SITE_WAIT_MUTEX)
#define RWLOCK_HOOKS(mode, is_in_the_way)                                                       \
    LOCKING_HOOK(pthread_rwlock_##mode, REAL(pthread_rwlock_##mode), (pthread_rwlock_t * lock), \
                 (lock), is_in_the_way, begin_rwlock_attempt, SITE_WAIT_RWLOCK)                 \
    LOCKING_HOOK(pthread_rwlock_timed##mode, REAL(pthread_rwlock_timed##mode),                  \
                 (pthread_rwlock_t * lock, const struct timespec *until), (lock, until),        \
                 is_in_the_way, begin_rwlock_attempt, SITE_WAIT_RWLOCK)                         \
    LOCKING_HOOK(hook_pthread_rwlock_clock##mode, REAL(pthread_rwlock_clock##mode),             \
                 (pthread_rwlock_t * lock, clockid_t clock, const struct timespec *until),      \
                 (lock, clock, until), is_in_the_way, begin_rwlock_attempt, SITE_WAIT_RWLOCK)

#define UNLOCKING_HOOK(name, real, type, may_owe, take_blame, kind)                          \
    __attribute__((noinline)) static int name##_owing(type *lock)                            \
    {                                                                                        \
        const uint64_t owed_ns = take_blame(lock, __builtin_return_address(0));              \
        const int result = real(lock);                                                       \
        if (owed_ns != 0 && result == 0)                                                     \
            waits_record_release(kind, lock, owed_ns, CALL_SITE);                            \
        if (waits_are_deferred)                                                              \
            waits_flush(lock);                                                               \
        return result;                                                                       \
    }                                                                                        \
    HOOK int name(type *lock);                                                               \
    HOOK int name(type *lock)                                                                \
    {                                                                                        \
        return __builtin_expect(may_owe(lock) || waits_are_deferred, 0) ? name##_owing(lock) \
                                                                        : real(lock);        \
    }
// NOLINTEND(bugprone-macro-parentheses)

static uint64_t take(struct lock_waiters *slot, const void *caller)
{
    const uint64_t now = slot ? waits_now() : 0;
    return now ? blame_take(slot, caller, now) : 0;
}

uint64_t locks_take_mutex_blame(const void *mutex, const void *caller)
{
    /* An inner unlock of a recursive mutex releases nothing. */
    const bool releases = mutex_may_have_waiters(mutex) && PEEK(mutex_data(mutex)->__count) <= 1;
    return releases ? take(blame_find(mutex, mutex_is_shared(mutex)), caller) : 0;
}

static struct lock_waiters *rwlock_waiters(const pthread_rwlock_t *lock)
{
    return blame_find(lock, lock->__data.__shared);
}

static uint64_t take_rwlock_blame(const pthread_rwlock_t *lock, const void *caller)
{
    /* Of several readers, only the last lets anyone in. */
    const unsigned word = PEEK(lock->__data.__readers);
    const bool releases = (word & RWLOCK_WRITE_PHASE) || word >> RWLOCK_READER_SHIFT == 1;
    return releases ? take(rwlock_waiters(lock), caller) : 0;
}

MUTEX_HOOK(pthread_mutex_lock, real_functions.pthread_mutex_lock, (pthread_mutex_t * lock), (lock))
MUTEX_HOOK(pthread_mutex_timedlock, REAL(pthread_mutex_timedlock),
           (pthread_mutex_t * lock, const struct timespec *until), (lock, until))
MUTEX_HOOK(hook_pthread_mutex_clocklock, REAL(pthread_mutex_clocklock),
           (pthread_mutex_t * lock, clockid_t clock, const struct timespec *until),
           (lock, clock, until))
MUTEX_HOOK(hook_mtx_lock, REAL(mtx_lock), (mtx_t * lock), (lock))
MUTEX_HOOK(hook_mtx_timedlock, REAL(mtx_timedlock), (mtx_t * lock, const struct timespec *until),
           (lock, until))
RWLOCK_HOOKS(rdlock, rwlock_stops_readers)
RWLOCK_HOOKS(wrlock, rwlock_stops_writers)

/* A failed try by the holder itself would hide who took the lock, which does little harm. */
HOOK int pthread_mutex_trylock(pthread_mutex_t *lock)
{
    holder_note(lock, CALL_SITE);
    return REAL(pthread_mutex_trylock)(lock);
}

UNLOCKING_HOOK(pthread_mutex_unlock, real_functions.pthread_mutex_unlock, pthread_mutex_t,
               mutex_may_have_waiters, locks_take_mutex_blame, SITE_HOLD_MUTEX)
UNLOCKING_HOOK(hook_mtx_unlock, REAL(mtx_unlock), mtx_t, mutex_may_have_waiters,
               locks_take_mutex_blame, SITE_HOLD_MUTEX)
UNLOCKING_HOOK(pthread_rwlock_unlock, REAL(pthread_rwlock_unlock), pthread_rwlock_t, rwlock_waiters,
               take_rwlock_blame, SITE_HOLD_RWLOCK)

HOOK_VERSION(pthread_mutex_clocklock, 30);
HOOK_VERSION(pthread_mutex_clocklock, 34);
HOOK_VERSION(pthread_rwlock_clockrdlock, 30);
HOOK_VERSION(pthread_rwlock_clockrdlock, 34);
HOOK_VERSION(pthread_rwlock_clockwrlock, 30);
HOOK_VERSION(pthread_rwlock_clockwrlock, 34);
HOOK_VERSION(mtx_lock, 28);
HOOK_VERSION(mtx_lock, 34);
HOOK_VERSION(mtx_timedlock, 28);
HOOK_VERSION(mtx_timedlock, 34);
HOOK_VERSION(mtx_unlock, 28);
HOOK_VERSION(mtx_unlock, 34);
