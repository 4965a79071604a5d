#include "probe/intervals.h"

#include "probe/clock.h"
#include "probe/thread/threads.h"

enum {
    SORTS = COUNTER_UNTIMED_SPANS - COUNTER_UNTIMED_WAITS + 1,
    SHORTEST_CLASS_BITS = 20, /* About a millisecond. The last class begins at a second. */
    CLASSES = 12,
    PER_SECOND = 32,
    BURST = 128,
    SPACING_NS = 1000000000 / PER_SECOND,
};

/* When each allowance will be whole again. */
static _Atomic int64_t whole_at_ns[SORTS][CLASSES];

static size_t class_of(uint64_t length_ns)
{
    const uint64_t units = length_ns >> SHORTEST_CLASS_BITS;
    const size_t bits = units ? 64 - (size_t)__builtin_clzll(units) : 0;
    return bits < CLASSES ? bits : CLASSES - 1;
}

static bool take_allowance(_Atomic int64_t *whole_ns, int64_t now_ns)
{
    int64_t seen_ns = atomic_load_explicit(whole_ns, memory_order_relaxed);
    while (seen_ns - now_ns < (int64_t)BURST * SPACING_NS)
        if (atomic_compare_exchange_weak(whole_ns, &seen_ns,
                                         (seen_ns > now_ns ? seen_ns : now_ns) + SPACING_NS))
            return true;
    return false;
}

void intervals_report(enum arena_counter untimed, struct interval_record record)
{
    if (probe_is_confined() || !probe_is_active())
        return;
    const struct ring *ring = &probe.arena->ring;
    const int64_t now_ns = clock_now_ns();
    const bool has_room =
        take_allowance(&whole_at_ns[untimed - COUNTER_UNTIMED_WAITS][class_of(record.length_ns)],
                       now_ns) &&
        ring->head - ring->tail < probe.settings.ring_words / 2; /* Samples need the room more. */
    if (has_room) {
        record.tid = (uint32_t)(current_thread ? current_thread->tid : raw_syscall(SYS_gettid));
        record.ended_ns = now_ns - record.ended_ns;
    }
    if (!has_room || !probe_record(RECORD_INTERVAL, &record, sizeof record))
        probe_count(untimed, 1);
}
