#include "probe/wait/waits.h"

#include "probe/clock.h"
#include "probe/intervals.h"
#include "probe/random.h"
#include "probe/stack/walk.h"
#include "probe/thread/slots.h"
#include "probe/wait/futex.h"
#include "probe/wait/place.h"

PROBE_LOCAL bool waits_are_deferred;
static PROBE_LOCAL uint64_t random_state;

static bool is_recording;
void waits_start(void)
{

    is_recording = probe.settings.records & (RECORDS_WAITS | RECORDS_HOLDS);
}

void waits_after_fork(void)
{
    waits_are_deferred = false;
    random_state = 0;
}

uint64_t waits_now(void)
{

    if (!is_recording || !probe_is_active())
        return 0;
    if (probe.settings.cycle_scale != 0)
        return (uint64_t)((unsigned __int128)machine_cycles() * probe.settings.cycle_scale >> 32);
    return (uint64_t)clock_now_ns();
}

struct job {
    const struct wait_sample *sample;
    const struct stack_copy *copy; /* NULL to walk the stack as it is. */
    struct call_site release;      /* Or zero. */
};

static void record(const struct ledger_visit *visit, void *argument)
{
    const struct job *job = argument;
    const struct wait_sample *sample = job->sample;
    uint32_t word;
    if (sample->kind == SITE_HOLD_FUTEX &&
        !(stack_read(visit->thread, sample->lock, &word, sizeof word) &&
          word <= FUTEX_LOCK_CONTENDED))
        return;
    uint64_t lock = 0;
    stack_of_function(sample->lock, &lock); /* Only a global lock lies in a module. */
    struct site *const described = ledger_describe(visit, sample->kind, job->copy);
    described->lock = lock;
    if (job->release.pc != 0)
        holder_restore(visit, described, sample->lock, job->release);
    if (!ledger_lock())
        return;
    if (lock == 0 && sample->lock)
        place_describe(described, sample->lock);
    const site_id site = ledger_site(described);
    ledger_add_allocated(site, (struct amount){sample->count_parts, sample->delay_ns});
    ledger_unlock();
    intervals_report(sample->kind < SITE_WAIT_MUTEX ? COUNTER_UNTIMED_HOLDS : COUNTER_UNTIMED_WAITS,
                     (struct interval_record){site, 0, (int64_t)(waits_now() - sample->ended_ns),
                                              sample->length_ns, sample->count_parts,
                                              sample->delay_ns});
}

static void flush(struct deferred_wait *deferred)
{
    if (!deferred->is_set)
        return;
    deferred->is_set = false;
    ledger_enter(record, &(struct job){&deferred->sample, &deferred->stack, {0}});
}

void waits_flush(const void *released)
{
    waits_are_deferred = false;
    for (size_t i = 0; current_thread && current_thread->deferred && i < DEFERRED_WAITS; i++) {
        struct deferred_wait *const deferred = &current_thread->deferred[i];
        if (!released || deferred->sample.held == released)
            flush(deferred);
        waits_are_deferred |= deferred->is_set;
    }
}

/* Returns false if the stack must be walked now. */
__attribute__((noinline)) static bool defer(struct thread *thread, const struct wait_sample *sample)
{
    if (!thread->deferred && !slots_add_deferred(thread))
        return false;
    struct deferred_wait *const deferred = &thread->deferred[sample->kind < SITE_WAIT_MUTEX];
    struct stack_origin origin;
    STACK_ORIGIN_HERE(origin);

    flush(deferred);
    if (!stack_copy(thread, &origin, &deferred->stack))
        return false;
    deferred->sample = *sample;
    atomic_signal_fence(memory_order_seq_cst);
    deferred->is_set = waits_are_deferred = true;
    return true;
}

/* Returns whether the wait is to be recorded, and then gives it its weight. */
static bool choose(struct wait_sample *sample)
{
    const uint64_t duration_ns = sample->delay_ns;
    const uint64_t threshold = probe.settings.block_threshold_ns;

    if ((int64_t)duration_ns <= 0 ||
        !(probe.settings.records &
          (sample->kind < SITE_WAIT_MUTEX ? RECORDS_HOLDS : RECORDS_WAITS)))
        return false;
    if (duration_ns < threshold) {
        if (random_state == 0)
            random_state = waits_now() ^ (uintptr_t)&random_state;
        if ((uint64_t)((unsigned __int128)random_next(&random_state) * threshold >> 64) >=
            duration_ns)
            return false;
        sample->count_parts = threshold * SITE_OBJECT_PARTS / duration_ns;
        sample->delay_ns = threshold;
    }
    sample->length_ns = duration_ns;
    sample->ended_ns = waits_now();
    return true;
}

void waits_record(enum site_kind kind, const void *lock, uint64_t duration_ns, const void *held)
{
    struct wait_sample sample = {kind, lock, held, SITE_OBJECT_PARTS, duration_ns, 0, 0};
    if (choose(&sample) && (!held || !current_thread || !defer(current_thread, &sample)))
        ledger_enter(record, &(struct job){&sample, NULL, {0}});
}

void waits_record_release(enum site_kind kind, const void *lock, uint64_t duration_ns,
                          struct call_site release)
{
    struct wait_sample sample = {kind, lock, NULL, SITE_OBJECT_PARTS, duration_ns, 0, 0};
    if (choose(&sample))
        ledger_enter(record, &(struct job){&sample, NULL, release});
}
