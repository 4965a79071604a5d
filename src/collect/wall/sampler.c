#include "collect/wall/sampler.h"

#include "base/clock.h"
#include "base/file.h"
#include "collect/wall/process.h"

#include <sys/param.h>

/* Each period earns this much CPU time, which at 20 Hz is 1.5% of a core. Savings pay for bursts,
 * such as the first look at a thousand threads. */
#define CREDIT_PER_PERIOD_NS INT64_C(750000)
#define MAX_CREDIT_NS (200 * NS_PER_MS)

/* Threads get this fraction of the descriptors at most: processes and binaries need theirs more. */
enum { DESCRIPTOR_SHARE = 8, MAX_KEPT_DESCRIPTORS = 8192 };
enum { FIRST_LOOKS_PER_PERIOD = 4, STEADY_PERIODS = 4, IDLE_PERIODS = 2 };

void wall_sampler_start(struct collector *collector)
{
    const size_t share = file_descriptor_share(DESCRIPTOR_SHARE);
    collector->wall = (struct wall_sampler){
        .next_look_ns = collector->settings.records & RECORDS_THREADS
                            ? collector->started_ns + (int64_t)collector->settings.wall_period_ns
                            : INT64_MAX,
        .credit_ns = MAX_CREDIT_NS,
        .weight = 1,
        .random = (uint64_t)collector->started_ns,
        .spare_descriptors = share < MAX_KEPT_DESCRIPTORS ? share : MAX_KEPT_DESCRIPTORS};
}

/* From half the usual interval to one and a half, so as not to keep step with the program; and
 * longer by what it takes to earn back an overdraft. */
static int64_t next_interval(struct wall_sampler *sampler, int64_t period_ns, int64_t cost_ns)
{
    sampler->random = hash_pair(sampler->random, (uint64_t)cost_ns);
    const int64_t periods = sampler->is_slowed ? STEADY_PERIODS : 1;
    const int64_t usual_ns = periods * period_ns;
    int64_t delay_ns = 0;
    sampler->credit_ns += periods * CREDIT_PER_PERIOD_NS - cost_ns;
    if (sampler->credit_ns > MAX_CREDIT_NS)
        sampler->credit_ns = MAX_CREDIT_NS;
    if (sampler->credit_ns < 0) {
        delay_ns =
            (int64_t)((double)-sampler->credit_ns / CREDIT_PER_PERIOD_NS * (double)period_ns);
        sampler->credit_ns = 0;
    }
    for (sampler->weight = 1; sampler->weight * period_ns * 3 / 2 < usual_ns + delay_ns;)
        sampler->weight *= 2;
    return usual_ns / 2 + (int64_t)(sampler->random % (uint64_t)usual_ns) + delay_ns;
}

void wall_sampler_want(struct collector *collector, bool is_wanted)
{
    struct wall_sampler *const sampler = &collector->wall;
    sampler->is_slowed &= is_wanted;
    if (!is_wanted)
        sampler->next_look_ns = INT64_MAX;
    else if (sampler->next_look_ns == INT64_MAX)
        sampler->next_look_ns =
            clock_ns(CLOCK_MONOTONIC) +
            next_interval(sampler, (int64_t)collector->settings.wall_period_ns, 0) / 2;
}

void wall_sampler_hurry(struct collector *collector)
{
    struct wall_sampler *const sampler = &collector->wall;
    collector_expect_change(collector, UNSTEADY_NS);
    if (!sampler->is_slowed)
        return;
    sampler->next_round_ns =
        MIN(sampler->next_round_ns,
            clock_ns(CLOCK_MONOTONIC) + (int64_t)collector->settings.wall_period_ns);
    sampler->next_look_ns = MIN(sampler->next_look_ns, sampler->next_round_ns);
}

/* Only a busy thread's CPU samples can show what slow looks have missed. */
static bool is_steady(struct collector *collector, int64_t now)
{
    struct wall_sampler *const sampler = &collector->wall;
    if (sampler->sampled_ns != collector->sampled_cpu_ns)
        sampler->busy_ns = now;
    sampler->sampled_ns = collector->sampled_cpu_ns;
    if (now - sampler->busy_ns >= IDLE_PERIODS * (int64_t)collector->settings.wall_period_ns)
        collector_expect_change(collector, UNSTEADY_NS);
    return sampler->may_adapt && collector->outside.n_looked_at == 0 &&
           now >= collector->steady_from_ns;
}

static bool is_new(const struct process *process)
{
    return !process->wall || process->wall->n_looks == 0;
}

/* The next round could be too late for a process that was too young for this one. Those that come
 * of age together share a look. */
static int64_t next_first_look(const struct collector *collector, int64_t now)
{
    const int64_t period_ns = (int64_t)collector->settings.wall_period_ns;
    const int64_t earliest_ns = now + period_ns / FIRST_LOOKS_PER_PERIOD;
    int64_t next_ns = INT64_MAX;
    vec_for_each (process, &collector->processes) {
        const int64_t of_age_ns = (*process)->started_ns + period_ns;
        if (of_age_ns > now && of_age_ns < next_ns)
            next_ns = of_age_ns;
    }
    return next_ns > earliest_ns ? next_ns : earliest_ns;
}

void wall_sampler_look(struct collector *collector)
{
    struct wall_sampler *const sampler = &collector->wall;
    const int64_t period_ns = (int64_t)collector->settings.wall_period_ns;
    const int64_t now = clock_ns(CLOCK_MONOTONIC);
    const int64_t cpu_before_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    const bool is_round = now >= sampler->next_round_ns;
    /* Before the looks, or what they find would be given less time than it stands for. */
    const bool slows = is_round && is_steady(collector, now);
    vec_for_each (process, &collector->processes)
        if (now - (*process)->started_ns >= period_ns && (is_round || is_new(*process)))
            wall_look(*process);
    const int64_t cost_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before_ns;
    if (is_round) {
        sampler->is_slowed = slows;
        sampler->next_round_ns = now + next_interval(sampler, period_ns, cost_ns);
    } else {
        sampler->credit_ns -= cost_ns;
    }
    const int64_t first_ns = sampler->credit_ns > 0 ? next_first_look(collector, now) : INT64_MAX;
    sampler->next_look_ns = first_ns < sampler->next_round_ns ? first_ns : sampler->next_round_ns;
}
