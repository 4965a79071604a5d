#include "probe/thread/threads.h"

#include "probe/label/labels.h"
#include "probe/real.h"
#include "probe/signal/actions.h"
#include "probe/signal/alternate_stack.h"
#include "probe/wait/waits.h"

#include <errno.h>
#include <limits.h>
#include <sys/mman.h>
#include <sys/resource.h>

#ifndef MADV_GUARD_INSTALL
#define MADV_GUARD_INSTALL 102 /* Linux 6.13 */
#endif

enum {
    /* The kernel keeps other mappings further than this from the main stack, limit or not. */
    MAX_KNOWN_MAIN_STACK = 64 * 1024 * 1024,
    KEYS_WITHOUT_ALLOCATION =
        32, /* glibc keeps the values of the first keys in the thread itself. */
};

extern void *__libc_stack_end;

PROBE_LOCAL struct thread *current_thread;

static pthread_key_t exit_key;
static bool following;
static PROBE_LOCAL bool has_ended; /* A late summons must not bring the thread back. */

static struct thread *_Atomic all_made;

/* The top of the stack of free ones: its page number, above a count of changes that stops a stale
 * exchange from succeeding. No lock, since a sanitizer's cannot be taken as a thread ends. */
static _Atomic uint64_t all_free;
enum { CHANGE_BITS = 28 };

static struct thread *top_of(uint64_t stack)
{
    return (struct thread *)((stack >> CHANGE_BITS) * PAGE_BYTES);
}

static uint64_t with_top(uint64_t stack, const struct thread *top)
{
    return (uintptr_t)top / PAGE_BYTES << CHANGE_BITS | ((stack + 1) & ((1 << CHANGE_BITS) - 1));
}

static struct thread *map_thread(void)
{
    const size_t below = PAGE_BYTES + SIGNAL_STACK_BYTES + WORK_STACK_BYTES;
    const size_t size = below + sizeof(struct thread);
    const long start = raw_syscall(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE,
                                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (raw_failed(start))
        return NULL;
    /* Neighbouring mappings merge, which spares vm.max_map_count but invites huge pages. For the
     * same reason the guard is not made with mprotect, and older kernels go without. */
    raw_syscall(SYS_madvise, start, size, MADV_NOHUGEPAGE);
    raw_syscall(SYS_madvise, start, PAGE_BYTES, MADV_GUARD_INSTALL);

    struct thread *const thread = (struct thread *)(start + (long)below);
    cpu_forget(&thread->cpu);
    thread->next_made = all_made;
    while (!atomic_compare_exchange_weak(&all_made, &thread->next_made, thread))
        continue;
    return thread;
}

static struct thread *acquire(void)
{
    for (uint64_t stack = all_free; top_of(stack);)
        if (atomic_compare_exchange_weak(&all_free, &stack,
                                         with_top(stack, top_of(stack)->next_free)))
            return top_of(stack);

    struct thread *const thread = map_thread();
    if (!thread)
        probe_count(COUNTER_UNSAMPLED_THREADS, 1);
    return thread;
}

static void release(struct thread *thread)
{
    uint64_t stack = all_free;
    do
        thread->next_free = top_of(stack);
    while (!atomic_compare_exchange_weak(&all_free, &stack, with_top(stack, thread)));
}

/* A thread-specific destructor. It puts itself off to the last round, so that the host's own
 * destructors are sampled. */
static void end_thread(void *value)
{
    struct thread *const thread = value;
    if (++thread->destructor_rounds < PTHREAD_DESTRUCTOR_ITERATIONS) {
        pthread_setspecific(exit_key, thread);
        return;
    }
    if (probe.confined)
        return;
    if (waits_are_deferred)
        waits_flush(NULL);
    cpu_settle(thread, (const void *)thread->body.posix);
    has_ended = true;
    thread->is_live = false;
    cpu_stop(&thread->cpu);
    current_thread = NULL;
    atomic_signal_fence(memory_order_seq_cst);
    cpu_stop(&thread->cpu); /* In case a summons came in between. */
    labels_end_thread(thread);
    signal_mask_end_thread(thread);
    if (signal_stack_remove(thread))
        release(thread);
}

static void begin_thread(struct thread *thread)
{
    if (probe.confined)
        return;
    thread->tid = (pid_t)raw_syscall(SYS_gettid);
    thread->destructor_rounds = 0;
    thread->name.uses_left = 0;
    pthread_setspecific(exit_key, thread);
    signal_stack_install(thread);
    current_thread = thread;
    const uint32_t generation = probe_is_active() ? probe.generation : 0;
    signal_mask_begin_thread(thread);
    thread->is_live = true;
    if (generation != probe.generation) /* Recording may have begun, and passed this thread over. */
        cpu_start(thread, CPU_FROM_HOOK);
}

/* Bounds a new thread's stack. glibc puts the thread's descriptor within the top two pages. */
static void begin_created_thread(struct thread *thread)
{
    thread->stack_end = (uintptr_t)pthread_self();
    thread->stack_start = thread->stack_end - thread->stack_size + 2 * PAGE_BYTES;
    labels_begin_thread(thread);
    begin_thread(thread);
}

/* Both end in a tail call, and so leave no frame on the host's stack. */

static void *run_posix_thread(void *value)
{
    struct thread *const thread = value;
    begin_created_thread(thread);
    return thread->body.posix(thread->argument);
}

static int run_c11_thread(void *value)
{
    struct thread *const thread = value;
    begin_created_thread(thread);
    return thread->body.c11(thread->argument);
}

/* Returns the state for a thread about to be made, or NULL if it is to run unobserved. */
static struct thread *prepare(const pthread_attr_t *attributes, void *argument)
{
    if (!following || probe.confined)
        return NULL;
    if (!probe_owns_process()) /* The child of a raw clone, which ran no fork handlers. */
        probe_after_fork();
    struct thread *const thread = acquire();
    if (!thread)
        return NULL;

    pthread_attr_t defaults;
    sigset_t own_mask;
    if (!attributes) {
        pthread_attr_init(&defaults);
        attributes = &defaults;
    }
    pthread_attr_getstacksize(attributes, &thread->stack_size);
    const bool inherits_mask = pthread_attr_getsigmask_np(attributes, &own_mask) != 0;
    signal_mask_inherit(thread, inherits_mask ? current_thread : NULL);
    labels_inherit(thread);
    thread->argument = argument;
    return thread;
}

static void abandon(struct thread *thread)
{
    labels_end_thread(thread);
    release(thread);
}

HOOK int pthread_create(pthread_t *handle, const pthread_attr_t *attributes, void *(*body)(void *),
                        void *argument)
{
    struct thread *const thread = prepare(attributes, argument);
    if (!thread)
        return REAL(pthread_create)(handle, attributes, body, argument);
    thread->body.posix = body;
    const int error = REAL(pthread_create)(handle, attributes, run_posix_thread, thread);
    if (error != 0)
        abandon(thread);
    return error;
}

HOOK int thrd_create(thrd_t *handle, thrd_start_t body, void *argument)
{
    struct thread *const thread = prepare(NULL, argument);
    if (!thread)
        return REAL(thrd_create)(handle, body, argument);
    thread->body.c11 = body;
    const int result = REAL(thrd_create)(handle, run_c11_thread, thread);
    if (result != thrd_success)
        abandon(thread);
    return result;
}

/* Only the main thread's stack is known. Another's is read through the kernel. */
static struct thread *acquire_for_caller(void)
{
    struct thread *const thread = following && !has_ended ? threads_borrow() : NULL;
    if (!thread)
        return NULL;
    thread->body.posix = NULL;
    signal_mask_inherit(thread, NULL);
    if (thread->tid != probe.pid)
        return thread;

    struct rlimit limit = {0};
    raw_syscall(SYS_prlimit64, 0, RLIMIT_STACK, NULL, &limit);
    thread->stack_end = (uintptr_t)__libc_stack_end;
    thread->stack_start =
        thread->stack_end -
        (limit.rlim_cur < MAX_KNOWN_MAIN_STACK ? limit.rlim_cur : MAX_KNOWN_MAIN_STACK);
    return thread;
}

void threads_adopt_caller(void)
{
    struct thread *const thread = acquire_for_caller();
    if (thread)
        begin_thread(thread);
}

/* The return from a handler restores the signal stack, so the thread goes without ours. */
void threads_adopt_in_handler(int signal_number)
{
    struct thread *const thread = acquire_for_caller();
    if (!thread)
        return;
    if (signal_number != SIGNAL_PRIMARY || !signal_join_primary()) {
        signal_claim(SIGNAL_SPARE);
        thread->signals.number = SIGNAL_SPARE;
    }
    thread->host_stack = (stack_t){.ss_flags = SS_DISABLE};
    thread->destructor_rounds = 0;
    if (exit_key < KEYS_WITHOUT_ALLOCATION)
        pthread_setspecific(exit_key, thread);
    current_thread = thread;
    thread->is_live = true;
}

void threads_start(void)
{
    following = pthread_key_create(&exit_key, end_thread) == 0;
    threads_adopt_caller();
}

bool threads_follows(pid_t tid)
{
    for (const struct thread *thread = all_made; thread; thread = thread->next_made)
        if (thread->is_live && thread->tid == tid)
            return true;
    return false;
}

void threads_sample_all(void)
{
    for (struct thread *thread = all_made; thread; thread = thread->next_made)
        if (thread != current_thread && thread->is_live)
            cpu_summon(thread);
    if (current_thread && !current_thread->signals.parked)
        cpu_start(current_thread, CPU_FROM_HOOK);
}

void threads_wake_all(uint64_t *random)
{
    for (struct thread *thread = all_made; thread; thread = thread->next_made)
        idle_wake(&thread->cpu, random);
}

void threads_after_fork(void)
{
    /* Timers and perf mappings are not inherited, and only the calling thread lives on. */
    all_free = 0;
    for (struct thread *thread = all_made; thread; thread = thread->next_made) {
        cpu_forget(&thread->cpu);
        for (size_t i = 0; thread->has_deferred && i < DEFERRED_WAITS; i++)
            thread->deferred[i].is_set = false;
        thread->is_live = thread == current_thread;
        if (thread != current_thread)
            release(thread);
    }
    if (current_thread && !probe.confined) {
        current_thread->tid = probe.pid;
        signal_mask_after_fork(current_thread);
    }
}

struct thread *threads_borrow(void)
{
    struct thread *const thread = acquire();
    if (thread) {
        thread->tid = (pid_t)raw_syscall(SYS_gettid);
        thread->stack_start = thread->stack_end = 0;
        thread->name.uses_left = 0;
    }
    return thread;
}

void threads_give_back(struct thread *thread)
{
    release(thread);
}

void threads_stop_all(void)
{
    for (struct thread *thread = all_made; thread; thread = thread->next_made)
        cpu_stop(&thread->cpu);
}
