#include "probe/span/thread.h"

#include "probe/probe.h"
#include "probe/real.h"
#include "probe/span/profile.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

PROBE_LOCAL struct span_thread *current_span_thread;

/* By number. A forked child starts with none. */
static struct {
    _Alignas(MAX_PAGE_BYTES) _Atomic bool is_taken[SPAN_MAX_THREADS];
    struct span_thread *_Atomic threads[SPAN_MAX_THREADS];
} all PROBE_TABLE;

static pthread_key_t exit_key;
static bool has_exit_key;

struct span_thread *span_thread_find(uint32_t number)
{
    return number < SPAN_MAX_THREADS ? all.threads[number] : NULL;
}

static void count_unended(const struct span_thread *thread)
{
    if (!thread || thread->generation != probe.generation)
        return;
    for (const struct open_span *span = thread->newest; span; span = span->next)
        if (span->abandoned != span->serial)
            probe_count(COUNTER_SPANS_NEVER_ENDED, 1);
}

static void forget_arena(struct span_thread *thread)
{
    for (struct open_span *span = thread->newest; span; span = span->next) {
        span->serial = 0;
        span_profile_release(span->profile);
    }
    span_index_release(thread->index);
    thread->index = NULL;
    thread->generation = 0;
    thread->newest = thread->spare = NULL;
    thread->n_used = 0;
    thread->name_site = 0;
    memset(thread->labels, 0, sizeof thread->labels);
}

static void end_thread(void *value)
{
    struct span_thread *const thread = value;
    thread->is_busy = true;
    count_unended(thread);
    forget_arena(thread);
    current_span_thread = NULL;
    thread->is_busy = false;
    all.is_taken[thread->number] = false;
}

__attribute__((destructor)) static void end_process(void)
{
    count_unended(current_span_thread);
}

/* Without a key to be had, a thread that ends keeps its memory and its number. */
static bool set_up(void)
{
    enum { NOT_BEGUN, UNDER_WAY, DONE, FAILED };
    static _Atomic int stage;
    if (atomic_compare_exchange_strong(&stage, &(int){NOT_BEGUN}, UNDER_WAY)) {
        has_exit_key = real_create_key(&exit_key, end_thread);
        stage = ledger_wipe_on_fork(&all, sizeof all) ? DONE : FAILED;
    }
    /* Bounded, since a fork or a signal may have stopped the thread that was at it. */
    for (int i = 0; stage == UNDER_WAY && i < 1000; i++)
        probe_nap();
    return stage == DONE;
}

static struct span_thread *map_thread(void)
{
    const size_t size = sizeof(struct span_thread);
    const long start = raw_syscall(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE,
                                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (raw_failed(start))
        return NULL;
    raw_syscall(SYS_madvise, start, size, MADV_NOHUGEPAGE);
    ledger_wipe_on_fork((void *)start, size);
    return (struct span_thread *)start;
}

/* Takes the lowest free number. `inherited` is the caller's from before a fork, or NULL. */
static struct span_thread *take_thread(struct span_thread *inherited)
{
    uint32_t number = 1;
    while (all.is_taken[number] || atomic_exchange(&all.is_taken[number], true))
        if (++number == SPAN_MAX_THREADS)
            return NULL;
    struct span_thread *const thread = all.threads[number] ?: inherited ?: map_thread();
    if (!thread) {
        all.is_taken[number] = false;
        return NULL;
    }
    thread->number = number;
    all.threads[number] = thread;
    return thread;
}

struct span_thread *span_thread_prepare(void)
{

    struct span_thread *thread = current_span_thread;
    if (!thread || thread->number == 0) {
        thread = !probe_is_confined() && set_up() ? take_thread(thread) : NULL;
        if (!thread)
            return NULL;
    }
    const int saved_errno = errno;
    thread->is_busy = true;
    current_span_thread = thread;
    if (has_exit_key)
        real_functions.pthread_setspecific(exit_key, thread);
    forget_arena(thread);
    thread->first_serial = thread->last_serial + 1;
    /* A failure holds for this arena, unless it was only not yet recording. */
    const uint32_t generation = probe.generation;
    if (probe_is_active()) {
        thread->index = span_index_hold();
        thread->generation = thread->index ? thread->index->generation : generation;
    }
    thread->is_busy = false;
    errno = saved_errno;
    return thread;
}
