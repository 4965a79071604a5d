/* Who waits for whom, from the futex that a thread sleeps on and glibc's record beside it. Nothing
 * marks memory as a lock, so both the stack and the contents must fit. */
#include "remote/dump/dump.h"

#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>

enum {
    MAX_TID = 1 << 22,
    LOCKING_FRAMES = 8, /* How near the leaf glibc's function is, counting inlined ones. */
    MUTEX_KIND_BITS = 0x3ff,
    MUTEX_ROBUST = 16,
    MUTEX_INHERITS_PRIORITY = 32,
    MUTEX_CONTENDED = 2,
    RWLOCK_FUTEX_USED = 2,
    LOCK_PI2 = 13,
    DESCRIPTOR_BYTES_AFTER_LIST = 1024, /* At least. */
};

struct futex_wait {
    uint64_t address;
    uint32_t expected;
    bool inherits_priority;
};

static const struct dump_thread *find_inner(const struct dump *dump, pid_t inner_tid)
{
    vec_for_each (thread, &dump->threads)
        if (thread->inner_tid == inner_tid && inner_tid > 0)
            return thread;
    return NULL;
}

static bool is_inside(const struct dump *dump, const struct dump_thread *thread, const char *part)
{
    const struct dump_stack *const stack = &dump->stacks.items[thread->stack];
    for (size_t i = 0; i < stack->frames.count && i < LOCKING_FRAMES; i++)
        if (strstr(stack->frames.items[i].function, part))
            return true;
    return false;
}

/* Other runtimes make the call themselves, or through libc's `syscall`. */
static bool is_glibc_wait(const struct dump *dump, const struct dump_thread *thread)
{
    const struct dump_stack *const stack = &dump->stacks.items[thread->stack];
    if (stack->frames.count == 0 || strcmp(stack->frames.items[0].function, "syscall") == 0)
        return false;
    const char *const binary = basename(stack->frames.items[0].binary);
    return strstr(binary, "libc.so") == binary || strstr(binary, "libpthread") == binary ||
           is_inside(dump, thread, "pthread_");
}

static struct dump_wait as_mutex(const struct dump *dump, const struct dump_thread *thread,
                                 struct futex_wait futex)
{
    struct __pthread_mutex_s mutex;
    if (!remote_read_memory(thread->tid, futex.address, &mutex, sizeof mutex) ||
        (mutex.__kind & ~MUTEX_KIND_BITS))
        return (struct dump_wait){0};

    const bool word_is_owner = mutex.__kind & (MUTEX_ROBUST | MUTEX_INHERITS_PRIORITY);
    const pid_t owner = word_is_owner ? mutex.__lock & FUTEX_TID_MASK : mutex.__owner;
    const bool call_fits = word_is_owner
                               ? futex.inherits_priority || (futex.expected & FUTEX_WAITERS)
                               : futex.expected == MUTEX_CONTENDED;
    if (!call_fits || owner < 0 || owner > MAX_TID)
        return (struct dump_wait){0};
    const bool is_held = mutex.__lock != 0 && mutex.__nusers > 0;
    if (!is_inside(dump, thread, "pthread_mutex_") && !(is_held && find_inner(dump, owner)))
        return (struct dump_wait){0};
    return (struct dump_wait){WAIT_MUTEX, futex.address, .claimed_owner = is_held ? owner : 0};
}

/* Both of the futexes that wait for a holder lie in the lock's second eight bytes. */
static struct dump_wait as_rwlock(const struct dump_thread *thread, struct futex_wait futex)
{
    const uint64_t address = futex.address / 8 * 8 - 8;
    pthread_rwlock_t lock;

    if ((futex.expected & ~1U) != RWLOCK_FUTEX_USED ||
        !remote_read_memory(thread->tid, address, &lock, sizeof lock) ||
        lock.__data.__cur_writer < 0 || lock.__data.__cur_writer > MAX_TID)
        return (struct dump_wait){0};
    return (struct dump_wait){WAIT_RWLOCK, address, .claimed_owner = lock.__data.__cur_writer};
}

/* A join waits for the kernel to clear a word of the other thread's descriptor. Before glibc 2.43
 * that holds its id. Since then it holds a state, and only its place tells whose it is. */
static const struct dump_thread *
find_joined(const struct dump *dump, const struct dump_thread *thread, struct futex_wait futex)
{
    if (thread->call.arguments[1] & FUTEX_PRIVATE_FLAG)
        return NULL;
    vec_for_each (other, &dump->threads)
        if (futex.address - other->robust_list < DESCRIPTOR_BYTES_AFTER_LIST)
            return other;
    return futex.expected > MUTEX_CONTENDED ? find_inner(dump, (pid_t)futex.expected) : NULL;
}

static struct dump_wait find_wait(const struct dump *dump, const struct dump_thread *thread)
{
    const int operation = (int)thread->call.arguments[1] & FUTEX_CMD_MASK;
    const struct futex_wait futex = {thread->call.arguments[0], (uint32_t)thread->call.arguments[2],
                                     operation == FUTEX_LOCK_PI || operation == LOCK_PI2};

    if (!thread->asleep || thread->call.number != SYS_futex || !is_glibc_wait(dump, thread) ||
        (operation != FUTEX_WAIT && operation != FUTEX_WAIT_BITSET && !futex.inherits_priority))
        return (struct dump_wait){0};
    if (is_inside(dump, thread, "pthread_rwlock_"))
        return as_rwlock(thread, futex);
    const struct dump_thread *const joined = find_joined(dump, thread, futex);
    if (joined)
        return (struct dump_wait){WAIT_JOIN, .claimed_owner = joined->inner_tid};
    return as_mutex(dump, thread, futex);
}

static bool has_not_run(const struct dump *dump, const struct dump_thread *thread)
{
    struct remote_schedule schedule;
    struct remote_call call;
    return remote_thread_call(dump->pid, thread->tid, NULL, &call) == REMOTE_OK &&
           memcmp(&call, &thread->call, sizeof call) == 0 &&
           remote_thread_schedule(dump->pid, thread->tid, NULL, &schedule) &&
           schedule.n_runs == thread->n_runs;
}

/* Each member must have slept from before the owners were read until after: only then did all the
 * waits hold at once. A wait with a timeout ends by itself. */
static bool is_deadlock(const struct dump *dump, const struct dump_thread *first)
{
    const struct dump_thread *thread = first;
    do {
        if (thread->wait.timed || !has_not_run(dump, thread))
            return false;
        thread = thread->wait.owner;
    } while (thread != first);
    return true;
}

static bool find_deadlocks(struct dump *dump)
{
    const struct dump_thread *const threads = dump->threads.items;
    size_t *const reached_from = calloc(dump->threads.count + 1, sizeof *reached_from);
    bool ok = reached_from != NULL;

    for (size_t start = 1; ok && start <= dump->threads.count; start++) {
        const struct dump_thread *thread = &threads[start - 1];
        for (; thread && !reached_from[thread - threads]; thread = thread->wait.owner)
            reached_from[thread - threads] = start;
        if (thread && reached_from[thread - threads] == start && is_deadlock(dump, thread))
            ok = vec_push(&dump->deadlocks, thread);
    }
    free(reached_from);
    return ok;
}

bool dump_find_waits(struct dump *dump)
{
    const bool shares_ids = remote_thread_inner_id(dump->pid, dump->pid) == dump->pid;

    vec_for_each (thread, &dump->threads) {
        thread->inner_tid =
            shares_ids ? thread->tid : remote_thread_inner_id(dump->pid, thread->tid);
        thread->robust_list = remote_thread_robust_list(thread->tid);
    }
    vec_for_each (thread, &dump->threads) {
        struct dump_wait *const wait = &thread->wait;
        *wait = find_wait(dump, thread);
        wait->timed = wait->kind != WAIT_NONE && thread->call.arguments[3] != 0;
        /* A thread that has run since may even be the holder by now. */
        if (wait->claimed_owner != 0 && !has_not_run(dump, thread))
            wait->claimed_owner = 0;
        if (wait->claimed_owner != 0)
            wait->owner = find_inner(dump, wait->claimed_owner);
    }
    return find_deadlocks(dump);
}
