#include "probe/lifecycle.h"

#include "probe/client/request_fds.h"
#include "probe/clock.h"
#include "probe/connection.h"
#include "probe/label/labels.h"
#include "probe/memory/allocators.h"
#include "probe/memory/blocks.h"
#include "probe/memory/heap.h"
#include "probe/memory/regions.h"
#include "probe/memory/resident.h"
#include "probe/process/seccomp.h"
#include "probe/real.h"
#include "probe/signal/actions.h"
#include "probe/stack/interpreted.h"
#include "probe/stack/modules.h"
#include "probe/thread/existing.h"
#include "probe/thread/threads.h"
#include "probe/unhook.h"
#include "probe/wait/blame.h"
#include "probe/wait/waits.h"

/* What each feature does, in this order. Any step may be NULL. */
static const struct feature {
    void (*before_fork)(void);
    void (*after_fork)(void); /* In the child, which has its own arena by then. */
    void (*begin)(void);      /* A recording has begun. */
    void (*end)(void);        /* The probe is no longer active. */
    void (*clear)(void);      /* Then, under the ledger's lock. */
} features[] = {
    {.after_fork = modules_after_fork},
    {.begin = interpreted_start},

    {.after_fork = labels_announce, .begin = labels_announce},
    {.before_fork = blame_before_fork, .after_fork = blame_after_fork},
    {.after_fork = waits_after_fork, .begin = waits_start},
    {.begin = allocators_start},
    {.after_fork = heap_restart, .begin = heap_restart, .clear = blocks_clear},
    {.clear = regions_clear},
    {.after_fork = threads_after_fork, .begin = threads_sample_all, .end = threads_stop_all},
    {.after_fork = existing_threads_after_fork,
     .begin = existing_threads_summon,
     .end = existing_threads_dismiss},
};

#define TAKE_STEP(step)                                             \
    for (size_t i = 0; i < sizeof features / sizeof *features; i++) \
        if (features[i].step)                                       \
    features[i].step()

static void before_fork(void)
{
    TAKE_STEP(before_fork);
}

void lifecycle_after_fork(void)
{
    struct thread_status status = {0};
    struct arena *const parent = !probe_is_confined() && probe_is_active() ? probe.arena : NULL;
    probe.is_active = false;
    probe.arena = NULL;
    if (parent && !seccomp_check(&status))
        probe.confined = true;
    if (!probe.confined)
        probe.pid = (pid_t)raw_syscall(SYS_getpid);
    if (parent && (probe.confined || !connection_open(false, &status)))
        atomic_fetch_add(&parent->counters[COUNTER_UNREACHED_CHILDREN], 1);
    if (parent && !probe.confined)
        connection_leave(parent);
    TAKE_STEP(after_fork);
}

static void after_fork(void)
{
    probe.changing_pid = 0;
    lifecycle_after_fork();
}

/* fork without its handlers. */
HOOK pid_t hook__Fork(void);
HOOK pid_t hook__Fork(void)
{
    request_fds_before_fork();
    const pid_t child = REAL(_Fork)();
    if (child == 0)
        request_fds_in_child();
    else
        request_fds_in_parent();
    if (child == 0 && probe.is_following)
        after_fork();
    return child;
}
HOOK_VERSION(_Fork, 34);

bool lifecycle_follow(void)
{
    if (!signal_claim_first())
        return false;
    clock_start();
    pthread_atfork(before_fork, NULL, after_fork);
    probe.is_following = true;
    threads_start();
    return true;
}

bool lifecycle_follow_late(void)
{
    if (!probe.is_following) {
        existing_threads_expect();
        if (!lifecycle_follow())
            return false;
    }
    if (!current_thread)
        threads_adopt_caller();
    return true;
}

void lifecycle_take_settings(const struct settings *settings)
{
    const uint64_t forbidden = probe.settings.forbidden;
    /* Word by word, since a thread may still be reading those of an earlier recording. */
    for (size_t i = 0; i < sizeof *settings / sizeof(uint64_t); i++)
        ((volatile uint64_t *)&probe.settings)[i] = ((const uint64_t *)settings)[i];
    probe.settings.forbidden |= forbidden;
    probe.in_tree = true;
}

bool lifecycle_join(const struct thread_status *status)
{
    if (!connection_open(true, status))
        return false;
    if (!lifecycle_follow()) {
        probe.is_active = false;
        return false;
    }
    allocators_bind(probe.settings.records & RECORDS_HEAP);
    unhook_unwanted();

    TAKE_STEP(begin);
    return true;
}

bool lifecycle_begin(void)
{
    struct thread_status status;
    seccomp_check(&status); /* The program has asked, so it is not turned down. */
    if (!connection_open(true, &status))
        return false;
    if (!probe.is_in_front)
        probe_count(COUNTER_UNHOOKED, 1);
    unhook_check();

    TAKE_STEP(begin);
    return true;
}

static void clear(void)
{
    TAKE_STEP(clear);
}

void lifecycle_end(void)
{
    if (waits_are_deferred)
        waits_flush(NULL);
    if (current_thread)
        cpu_settle(current_thread, NULL);
    resident_before_exit();
    probe.is_active = false;
    TAKE_STEP(end);
    ledger_close(clear);
}

/* The agent compares the rest of the process's time with its samples. */
void lifecycle_exit(void)
{
    if (waits_are_deferred)
        waits_flush(NULL);
    if (current_thread && current_thread->cpu.idle.has_dozed)
        cpu_settle(current_thread, NULL);
    resident_before_exit();
}
