#include "probe/wait/blame.h"

#include "probe/probe.h"
#include "probe/thread/threads.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>

#define CHECK_INTERVAL_NS UINT64_C(10000000)

enum { SHARED_WAITERS = 18 };
enum { SLOT_BITS = 8, SLOTS = 1 << SLOT_BITS, COUNT_BITS = 16, COUNT_MASK = (1 << COUNT_BITS) - 1 };

/* All waiting up to time t comes to count * t + departures - arrivals. Times are shifted up by
 * COUNT_BITS, and wrap. */
struct lock_waiters {
    _Alignas(64) const void *_Atomic lock;
    _Atomic uint64_t waiters; /* Arrivals less departures, plus the count. */
    _Atomic uint64_t taken;   /* All waiting, as of the last unlock. */
    _Atomic uint64_t waking_ns;
    const void *_Atomic last_caller;
    /* In the shared table, where a waiter's process may be killed. */
    _Atomic uint64_t taken_ns, checked_ns;
    _Atomic pid_t pids[SHARED_WAITERS];
};

static struct lock_waiters private_table[SLOTS] PROBE_TABLE;
static _Atomic bool private_table_is_used;
static struct lock_waiters *_Atomic shared_table;

/* A lock may have either of two neighbouring slots. */
static struct lock_waiters *slots_for(const void *lock, bool is_shared)
{
    struct lock_waiters *const table = is_shared && shared_table ? shared_table : private_table;
    return &table[((uintptr_t)lock * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SLOT_BITS)) & ~1U];
}

static bool is_in_shared_table(const struct lock_waiters *slot)
{
    return shared_table && slot >= shared_table && slot < shared_table + SLOTS;
}

static void replace_pid(struct lock_waiters *slot, pid_t old, pid_t new)
{
    for (size_t i = 0; is_in_shared_table(slot) && i < SHARED_WAITERS; i++)
        if (slot->pids[i] == old &&
            atomic_compare_exchange_strong(&slot->pids[i], &(pid_t){old}, new))
            return;
}

/* The thread's, since a process whose main thread has ended looks killed. */
static pid_t own_id(void)
{
    return current_thread ? current_thread->tid : probe.pid;
}

/* Each is taken to have waited until the last unlock. */
static void sign_out_killed(struct lock_waiters *slot, uint64_t now_ns)
{
    for (size_t i = 0; i < SHARED_WAITERS; i++) {
        pid_t pid = slot->pids[i];
        char byte;
        const struct iovec one = {&byte, 1};
        if (pid != 0 && raw_syscall(SYS_process_vm_readv, pid, &one, 1, &one, 1, 0) == -ESRCH &&
            atomic_compare_exchange_strong(&slot->pids[i], &pid, 0))
            slot->waiters -= (slot->taken_ns << COUNT_BITS) + 1;
    }
    slot->checked_ns = now_ns;
}

static uint64_t all_waiting(uint64_t waiters, uint64_t now_ns)
{
    return ((waiters & COUNT_MASK) * now_ns << COUNT_BITS) - (waiters & ~(uint64_t)COUNT_MASK);
}

static struct lock_waiters *claim_slot(struct lock_waiters *slots, const void *lock)
{
    for (size_t i = 0; i < 2; i++)
        if (slots[i].lock == lock)
            return &slots[i];
    private_table_is_used = true;
    for (size_t i = 0; i < 2; i++) {
        struct lock_waiters *const slot = &slots[i ^ (slots[0].lock && !slots[1].lock)];
        const void *previous = slot->lock;
        const uint64_t waiters = slot->waiters;
        if (previous == lock)
            return slot;
        if ((waiters & COUNT_MASK) != 0)
            continue;
        if (atomic_compare_exchange_strong(&slot->lock, &previous, lock)) {
            slot->taken = all_waiting(waiters, 0);
            slot->last_caller = NULL;
            return slot;
        }
        if (previous == lock)
            return slot;
    }
    return NULL;
}

struct lock_waiters *blame_begin_wait(const void *lock, bool is_shared, uint64_t now_ns)
{
    struct lock_waiters *const slot = claim_slot(slots_for(lock, is_shared), lock);
    if (!slot) {
        probe_count(COUNTER_UNBLAMED_WAITS, 1);
        return NULL;
    }
    if ((atomic_fetch_add(&slot->waiters, (now_ns << COUNT_BITS) + 1) & COUNT_MASK) == 0 &&
        is_shared)
        slot->taken_ns = now_ns;
    replace_pid(slot, 0, own_id());
    return slot;
}

static uint64_t take_up_to(struct lock_waiters *slot, uint64_t total)
{
    uint64_t taken = slot->taken;
    /* Threads may get here together, with clocks read at slightly different times. */
    if ((int64_t)(total - taken) <= 0 ||
        !atomic_compare_exchange_strong(&slot->taken, &taken, total))
        return 0;
    return (total - taken) >> COUNT_BITS;
}

void blame_end_wait(struct lock_waiters *slot, bool got_lock, uint64_t now_ns)
{
    replace_pid(slot, own_id(), 0);
    const uint64_t change = (now_ns << COUNT_BITS) + 1;
    const uint64_t waiters = atomic_fetch_sub(&slot->waiters, change) - change;
    if (got_lock && (waiters & COUNT_MASK) == 0)
        atomic_store_explicit(&slot->waking_ns, take_up_to(slot, all_waiting(waiters, 0)),
                              memory_order_relaxed);
}

static bool is_owed(const struct lock_waiters *slot)
{
    const uint64_t waiters = slot->waiters;
    return (waiters & COUNT_MASK) != 0 || (int64_t)(all_waiting(waiters, 0) - slot->taken) > 0;
}

struct lock_waiters *blame_find(const void *lock, bool is_shared)
{
    struct lock_waiters *const slots = slots_for(lock, is_shared);
    for (size_t i = 0; i < 2; i++)
        if (slots[i].lock == lock && is_owed(&slots[i]))
            return &slots[i];
    return NULL;
}

uint64_t blame_take(struct lock_waiters *slot, const void *caller, uint64_t now_ns)
{
    if (is_in_shared_table(slot)) {
        if (now_ns - slot->checked_ns > CHECK_INTERVAL_NS && !probe_is_confined())
            sign_out_killed(slot, now_ns);
        slot->taken_ns = now_ns;
    }
    /* The holder has these two to itself. */
    const uint64_t waking_ns = slot->last_caller == caller ? slot->waking_ns : 0;
    atomic_store_explicit(&slot->waking_ns, 0, memory_order_relaxed);
    atomic_store_explicit(&slot->last_caller, caller, memory_order_relaxed);
    return take_up_to(slot, all_waiting(slot->waiters, now_ns)) + waking_ns;
}

void blame_before_fork(void)
{
    if (shared_table || probe_is_confined() || !probe_is_active() ||
        !(probe.settings.records & RECORDS_HOLDS))
        return;
    const long mapped = raw_syscall(SYS_mmap, NULL, sizeof private_table, PROT_READ | PROT_WRITE,
                                    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (!raw_failed(mapped))
        shared_table = (struct lock_waiters *)mapped;
}

void blame_after_fork(void)
{
    if (atomic_exchange(&private_table_is_used, false))
        memset(private_table, 0, sizeof private_table);
}
