#include "probe/thread/threads.h"

#include "probe/clock.h"
#include "probe/label/labels.h"
#include "probe/real.h"
#include "probe/signal/actions.h"
#include "probe/signal/alternate_stack.h"
#include "probe/thread/name.h"
#include "probe/thread/slots.h"
#include "probe/wait/waits.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/resource.h>

enum {
    /* The kernel keeps other mappings further than this from the main stack, limit or not. */
    MAX_KNOWN_MAIN_STACK = 64 * 1024 * 1024,
    KEYS_WITHOUT_ALLOCATION =
        32, /* glibc keeps the values of the first keys in the thread itself. */
};

extern void *__libc_stack_end;

PROBE_LOCAL struct thread *current_thread;

static pthread_key_t exit_key;
static bool has_exit_key;
static PROBE_LOCAL bool has_ended; /* A late summons must not bring the thread back. */

/* The agent sees a thread only now and then, and would have to guess how long it lived. */
static void report_end(const struct thread *thread)
{
    if (!probe_is_active() || !(probe.settings.records & RECORDS_THREADS) || thread->began_ns == 0)
        return;
    const struct ring *ring = &probe.arena->ring;
    struct thread_record record = {(uint64_t)thread->tid, thread->began_ns, clock_coarse_ns(), ""};
    memcpy(record.name, thread_name_get(), sizeof record.name);
    if (ring->head - ring->tail < probe.settings.ring_words / 2) /* Samples need the room more. */
        probe_record(RECORD_THREAD, &record, sizeof record);
}

/* A thread-specific destructor. It puts itself off to the last round, so that the host's own
 * destructors are sampled. */
static void end_thread(void *value)
{
    struct thread *const thread = value;
    if (++thread->destructor_rounds < PTHREAD_DESTRUCTOR_ITERATIONS) {
        real_functions.pthread_setspecific(exit_key, thread);
        return;
    }
    if (probe_is_confined())
        return;
    if (waits_are_deferred)
        waits_flush(NULL);
    cpu_settle(thread, (const void *)thread->body.posix);
    report_end(thread);
    has_ended = true;
    thread->is_live = false;
    cpu_stop(&thread->cpu);
    current_thread = NULL;
    atomic_signal_fence(memory_order_seq_cst);
    cpu_stop(&thread->cpu); /* In case a summons came in between. */
    labels_end_thread(thread);
    signal_mask_end_thread(thread);
    if (signal_stack_remove(thread))
        slots_give(thread);
}

static void begin_thread(struct thread *thread)
{
    if (probe_is_confined())
        return;
    thread->tid = (pid_t)raw_syscall(SYS_gettid);
    thread->destructor_rounds = 0;
    thread->began_ns = clock_coarse_ns();
    thread_name_get();
    if (has_exit_key)
        real_functions.pthread_setspecific(exit_key, thread);
    signal_stack_install(thread);
    current_thread = thread;
    const uint32_t generation = probe_is_active() ? probe.generation : 0;
    signal_mask_begin_thread(thread);
    thread->is_live = true;
    if (generation != probe.generation) /* Recording may have begun, and passed this thread over. */
        cpu_start(thread, CPU_FROM_HOOK);
}

/* At most how much of a thread's stack lies above the start of its descriptor. */
static size_t bytes_above_descriptor(void)
{
    size_t tls_size = 0, tls_alignment = 0;
    if (ARCH_TLS_IS_ABOVE_DESCRIPTOR && real_functions._dl_get_tls_static_info)
        real_functions._dl_get_tls_static_info(&tls_size, &tls_alignment);
    return 2 * MIN_PAGE_BYTES + tls_size + tls_alignment;
}

void threads_begin(struct thread *thread)
{
    thread->stack_end = (uintptr_t)pthread_self();
    thread->stack_start = thread->stack_end - thread->stack_size + bytes_above_descriptor();
    labels_begin_thread(thread);
    begin_thread(thread);
}

static struct thread *take_slot(void)
{
    struct thread *const thread = slots_take();
    if (!thread)
        probe_count(COUNTER_UNSAMPLED_THREADS, 1);
    return thread;
}

/* Before glibc 2.34 a program may load libpthread late, while it has one thread. */
static void watch_exit(void)
{
    has_exit_key = has_exit_key || real_create_key(&exit_key, end_thread);
    if (has_exit_key && current_thread)
        real_functions.pthread_setspecific(exit_key, current_thread);
}

struct thread *threads_prepare(void)
{
    if (!has_exit_key)
        watch_exit();
    return has_exit_key ? take_slot() : NULL;
}

void threads_abandon(struct thread *thread)
{
    labels_end_thread(thread);
    slots_give(thread);
}

/* Both end in a tail call, and so leave no frame on the host's stack. */

/* Only the main thread's stack is known. Another's is read through the kernel. */
static struct thread *acquire_for_caller(void)
{
    struct thread *const thread = probe.is_following && !has_ended ? take_slot() : NULL;
    if (!thread)
        return NULL;
    thread->tid = (pid_t)raw_syscall(SYS_gettid);
    thread->stack_start = thread->stack_end = 0;
    thread->body.posix = NULL;
    thread->began_ns = 0;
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
    if (has_exit_key && exit_key < KEYS_WITHOUT_ALLOCATION)
        real_functions.pthread_setspecific(exit_key, thread);
    current_thread = thread;
    thread->is_live = true;
}

void threads_start(void)
{
    watch_exit();
    threads_adopt_caller();
}

bool threads_follows(pid_t tid)
{
    for (const struct thread *thread = slots_first(); thread; thread = thread->next_made)
        if (thread->is_live && thread->tid == tid)
            return true;
    return false;
}

void threads_sample_all(void)
{
    for (struct thread *thread = slots_first(); thread; thread = thread->next_made)
        if (thread != current_thread && thread->is_live)
            cpu_summon(thread);
    if (current_thread && !current_thread->signals.parked)
        cpu_start(current_thread, CPU_FROM_HOOK);
}

void threads_wake_all(uint64_t *random)
{
    for (struct thread *thread = slots_first(); thread; thread = thread->next_made)
        idle_wake(&thread->cpu, random);
}

void threads_after_fork(void)
{
    /* Timers and perf mappings are not inherited, and only the calling thread lives on. */
    slots_after_fork();
    for (struct thread *thread = slots_first(); thread; thread = thread->next_made) {
        cpu_forget(&thread->cpu);
        thread->is_live = thread == current_thread;
    }
    if (current_thread && !probe_is_confined()) {
        current_thread->tid = probe.pid;
        signal_mask_after_fork(current_thread);
    }
}

void threads_stop_all(void)
{
    for (struct thread *thread = slots_first(); thread; thread = thread->next_made)
        cpu_stop(&thread->cpu);
}
