#include "probe/cpu/idle.h"

#include "probe/clock.h"
#include "probe/random.h"
#include "probe/thread/threads.h"

#include <time.h>

#define HEARTBEAT_NS INT64_C(100000000)
/* Longer than most bursts of a light thread, which must not pass for a busy one. */
#define GAUGE_NS INT64_C(200000000)

enum { FULL_LOAD = 1024 };

static _Atomic uint32_t unpaid_periods;

static bool stop_dozing(struct cpu_clock *clock)
{
    const bool was_dozing = clock->idle.is_dozing && atomic_exchange(&clock->idle.is_dozing, false);
    if (was_dozing && probe.arena)
        probe.arena->demand.n_dozing--;
    return was_dozing;
}

void idle_stop(struct cpu_clock *clock)
{
    stop_dozing(clock);
}

void idle_wake(struct cpu_clock *clock, uint64_t *random)
{
    if (stop_dozing(clock))
        cpu_arm_at_random(clock, random_next(random));
}

static void gauge_load(struct idle_state *idle, int64_t now_ns)
{
    if (now_ns - idle->gauged_ns < GAUGE_NS)
        return;
    const int64_t cpu_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    idle->load = (cpu_ns - idle->gauged_cpu_ns) / ((now_ns - idle->gauged_ns) / FULL_LOAD);
    if (idle->load > FULL_LOAD)
        idle->load = FULL_LOAD;
    idle->gauged_ns = now_ns;
    idle->gauged_cpu_ns = cpu_ns;
}

static void doze(struct cpu_clock *clock, struct arena_demand *demand, int64_t until_ns)
{
    const int64_t now_ns = clock_read_ns(CLOCK_MONOTONIC);
    gauge_load(&clock->idle, now_ns);
    /* Half of the way, so that it is on time even if its load halves. */
    const int64_t wait_ns = until_ns > now_ns ? (until_ns - now_ns) / 2 : 0;
    const int64_t cpu_ns =
        (wait_ns < HEARTBEAT_NS ? wait_ns : HEARTBEAT_NS) * clock->idle.load / FULL_LOAD;
    if (cpu_ns <= 2 * (int64_t)probe.settings.cpu_period_ns) {
        stop_dozing(clock); /* The timer goes on at its period by itself. */
        return;
    }
    clock->idle.has_dozed = true;
    if (!atomic_exchange(&clock->idle.is_dozing, true))
        demand->n_dozing++;
    cpu_arm(clock, (uint64_t)cpu_ns);
    if (demand->rests_until_ns == 0) { /* Another thread may have woken this one too early. */
        stop_dozing(clock);
        cpu_arm_at_random(clock, random_next(&clock->random));
    }
}

/* Returns whether there was a debt. It is then among the unpaid periods. */
static bool wake_all(struct cpu_clock *clock, struct arena_demand *demand)
{
    if (demand->n_dozing > 0)
        threads_wake_all(&clock->random);
    const int64_t from_ns =
        demand->owed_from_cpu_ns ? atomic_exchange(&demand->owed_from_cpu_ns, 0) : 0;
    if (from_ns <= 0)
        return false;
    const uint64_t period = probe.settings.cpu_period_ns;
    const int64_t owed_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID) - from_ns;
    if (owed_ns > 0)
        unpaid_periods =
            (uint32_t)(((uint64_t)owed_ns + random_next(&clock->random) % period) / period);
    return true;
}

/* A thread that was not dozing can have used one period of the debt at most. */
static uint32_t take_one_period(void)
{
    uint32_t unpaid = unpaid_periods;
    while (unpaid > 0 && !atomic_compare_exchange_weak(&unpaid_periods, &unpaid, unpaid - 1))
        continue;
    return unpaid > 0;
}

uint32_t idle_review(struct cpu_clock *clock, uint32_t periods)
{
    struct arena_demand *const demand = &probe.arena->demand;
    const int64_t rests_until_ns = demand->rests_until_ns;
    /* A handler could not open a perf clock again, so at such rates the clocks keep running. */
    if (probe.settings.cpu_period_ns < probe.settings.tick_ns)
        return rests_until_ns == 0 ? periods : 0;
    if (rests_until_ns != 0) {
        unpaid_periods = 0;
        doze(clock, demand, rests_until_ns);
        return 0;
    }
    if (wake_all(clock, demand)) {
        periods = take_one_period();
        cpu_arm_at_random(clock, random_next(&clock->random));
    }
    if (!clock->idle.has_dozed)
        return periods;
    clock->idle.has_dozed = false;
    clock->covered_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    return periods + atomic_exchange(&unpaid_periods, 0);
}

bool idle_is_counted(const struct cpu_clock *clock)
{
    return !clock->idle.has_dozed && probe.arena->demand.rests_until_ns == 0;
}

uint32_t idle_settle(struct cpu_clock *clock)
{
    struct arena_demand *const demand = &probe.arena->demand;
    if (demand->rests_until_ns != 0 || !probe_owns_process())
        return 0;
    wake_all(clock, demand);
    return atomic_exchange(&unpaid_periods, 0);
}
