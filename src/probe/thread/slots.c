#include "probe/thread/slots.h"

#include <sys/mman.h>
#include <sys/resource.h>

#ifndef MADV_GUARD_INSTALL
#define MADV_GUARD_INSTALL 102 /* Linux 6.13 */
#endif

enum {
    STACKS_BYTES = SIGNAL_STACK_BYTES + WORK_STACK_BYTES,
    LIMIT_FRACTION = 32,
    GROWTH_FRACTION = 4, /* Each mapping adds this part of what there is. */
    MAX_GROWTH = 1024,
};

_Static_assert(DEFERRED_WAITS * sizeof(struct deferred_wait) <= SIGNAL_STACK_BYTES, "they fit");

static struct thread *_Atomic all_made;

/* The top of the stack of free ones: its page number, above a count of changes that stops a stale
 * exchange from succeeding. No lock, since a sanitizer's cannot be taken as a thread ends. */
static _Atomic uint64_t all_free;
enum { CHANGE_BITS = 28 };

/* The address of the next slot that has never been used, plus how many there are. */
static _Atomic uintptr_t unused;
static _Atomic size_t n_mapped, n_kept, max_kept;

/* A guard page, the stacks, and the thread. */
static size_t slot_bytes(void)
{
    return page_bytes() + page_round_up(STACKS_BYTES + sizeof(struct thread));
}

static struct thread *top_of(uint64_t stack)
{
    return (struct thread *)((stack >> CHANGE_BITS) * MIN_PAGE_BYTES);
}

static uint64_t with_top(uint64_t stack, const struct thread *top)
{
    return (uintptr_t)top / MIN_PAGE_BYTES << CHANGE_BITS |
           ((stack + 1) & ((1 << CHANGE_BITS) - 1));
}

void slots_give_back(struct thread *thread)
{
    uint64_t stack = all_free;
    do
        thread->next_free = top_of(stack);
    while (!atomic_compare_exchange_weak(&all_free, &stack, with_top(stack, thread)));
}

static size_t read_max_kept(void)
{
    struct rlimit space = {0}, data = {0};
    raw_syscall(SYS_prlimit64, 0, RLIMIT_AS, NULL, &space);
    raw_syscall(SYS_prlimit64, 0, RLIMIT_DATA, NULL, &data);
    const rlim_t least = space.rlim_cur < data.rlim_cur ? space.rlim_cur : data.rlim_cur;
    return least / LIMIT_FRACTION / slot_bytes() ?: 1;
}

/* Returns the first of some new slots, or 0, and offers the others. */
static uintptr_t map_slots(void)
{
    const size_t mapped = n_mapped;
    size_t count = mapped / GROWTH_FRACTION < MAX_GROWTH ? mapped / GROWTH_FRACTION : MAX_GROWTH;
    if (mapped > 0)
        max_kept = read_max_kept();
    if (count == 0 || mapped + count > max_kept)
        count = mapped < max_kept && count > 0 ? max_kept - mapped : 1;

    const long start = raw_syscall(SYS_mmap, NULL, count * slot_bytes(), PROT_READ | PROT_WRITE,
                                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (raw_failed(start))
        return 0;
    raw_syscall(SYS_madvise, start, count * slot_bytes(), MADV_NOHUGEPAGE);

    uintptr_t spent = unused;
    if (count > 1 && (spent % MIN_PAGE_BYTES != 0 ||
                      !atomic_compare_exchange_strong(
                          &unused, &spent, (uintptr_t)start + slot_bytes() + count - 1))) {
        /* Another thread was quicker. */
        raw_syscall(SYS_munmap, start + slot_bytes(), (count - 1) * slot_bytes());
        count = 1;
    }
    n_mapped += count;
    return (uintptr_t)start;
}

static struct thread *acquire(void)
{
    for (uint64_t stack = all_free; top_of(stack);)
        if (atomic_compare_exchange_weak(&all_free, &stack,
                                         with_top(stack, top_of(stack)->next_free)))
            return top_of(stack);

    uintptr_t next = unused;
    while (next % MIN_PAGE_BYTES != 0 &&
           !atomic_compare_exchange_weak(&unused, &next, next + slot_bytes() - 1))
        continue;
    const uintptr_t start = next % MIN_PAGE_BYTES != 0 ? next - next % MIN_PAGE_BYTES : map_slots();
    if (start == 0)
        return NULL;
    /* A guard made with mprotect would split the mapping, so older kernels go without. */
    raw_syscall(SYS_madvise, start, page_bytes(), MADV_GUARD_INSTALL);

    struct thread *const thread = (struct thread *)(start + page_bytes() + STACKS_BYTES);
    cpu_forget(&thread->cpu);
    thread->next_made = all_made;
    while (!atomic_compare_exchange_weak(&all_made, &thread->next_made, thread))
        continue;
    return thread;
}

struct thread *slots_take(void)
{
    const size_t count = ++n_kept;
    if (count > 1 && count > max_kept) /* The limits may have been raised. */
        max_kept = read_max_kept();
    struct thread *const thread = count == 1 || count <= max_kept ? acquire() : NULL;
    if (!thread)
        n_kept--;
    return thread;
}

void slots_give(struct thread *thread)
{
    struct deferred_wait *const deferred = thread->deferred;
    thread->deferred = NULL;
    if (deferred) {
        slots_give_back((struct thread *)((char *)deferred + STACKS_BYTES));
        n_kept--;
    }
    slots_give_back(thread);
    n_kept--;
}

struct thread *slots_borrow(void)
{
    struct thread *const thread = acquire();
    if (thread) {
        thread->tid = (pid_t)raw_syscall(SYS_gettid);
        thread->stack_start = thread->stack_end = 0;
    }
    return thread;
}

bool slots_add_deferred(struct thread *thread)
{
    struct thread *const second = probe_is_confined() ? NULL : slots_take();
    if (!second)
        return false;
    struct deferred_wait *const deferred = thread_signal_stack(second);
    for (size_t i = 0; i < DEFERRED_WAITS; i++)
        deferred[i].is_set = false;
    thread->deferred = deferred;
    return true;
}

struct thread *slots_first(void)
{
    return all_made;
}

void slots_after_fork(void)
{
    all_free = 0;
    n_kept = current_thread != NULL;
    for (struct thread *thread = all_made; thread; thread = thread->next_made) {
        thread->deferred = NULL;
        if (thread != current_thread)
            slots_give_back(thread);
    }
}
