#include "collect/cpu_account.h"

#include "collect/wall/process.h"

enum { TAIL_TICKS = 4, DEVIATIONS = 3 };

/* Returns how much of it has not been given as [lost] already. */
static int64_t book(struct process *process, int64_t sampled_ns)
{
    const int64_t period_ns = (int64_t)process->collector->settings.cpu_period_ns;
    /* A signal that was long held back stands for all that time. */
    const int64_t excess_ns = sampled_ns > period_ns ? sampled_ns - period_ns : 0;
    const int64_t known_ns = excess_ns < process->advanced_ns ? excess_ns : process->advanced_ns;
    process->advanced_ns -= known_ns;
    process->sampled_ns += sampled_ns - known_ns;
    return sampled_ns - known_ns;
}

void cpu_account_restart(struct process *process, int64_t cpu_ns)
{
    process->compared_from_ns = cpu_ns;
    process->sampled_ns = 0;
}

void cpu_account_catch_up(struct process *process)
{
    const int64_t cpu_ns = process_read_cpu_ns(process);
    if (process->compared_from_ns < 0 || !(process->collector->settings.records & RECORDS_CPU))
        return;
    process->advanced_ns = 0;
    cpu_account_add_lost(process, (cpu_ns - process->compared_from_ns - process->sampled_ns) /
                                      (int64_t)process->collector->settings.cpu_period_ns);
    cpu_account_restart(process, cpu_ns);
}

void cpu_account_hand_over(struct process *old, struct process *process)
{
    cpu_account_restart(process,
                        old->compared_from_ns < 0 ? -1 : old->compared_from_ns + old->sampled_ns);
    cpu_account_restart(old, -1);
}

void cpu_account_settle(struct process *process, int64_t cpu_ns)
{
    const struct settings *settings = &process->collector->settings;
    const int64_t period_ns = (int64_t)settings->cpu_period_ns;
    const int64_t tick_ns = (int64_t)settings->tick_ns;
    const int64_t used_ns = cpu_ns - process->compared_from_ns;
    const int64_t missing_ns = used_ns - process->sampled_ns;
    if (process->compared_from_ns < 0 || used_ns <= 0 || !(settings->records & RECORDS_CPU))
        return;

    /* A count of n samples has a variance of at most n. */
    const double step_ns = (double)(period_ns > tick_ns ? period_ns : tick_ns);
    if (missing_ns >= period_ns + TAIL_TICKS * tick_ns &&
        (double)missing_ns * (double)missing_ns >
            DEVIATIONS * DEVIATIONS * (double)used_ns * step_ns) {
        const int64_t advanced_ns = process->advanced_ns;
        process->advanced_ns = 0;
        cpu_account_add_lost(process, missing_ns / period_ns);
        process->advanced_ns = advanced_ns + missing_ns / period_ns * period_ns;
    }
    cpu_account_restart(process, cpu_ns);
}

void cpu_account_add(struct process *process, struct sample *sample, int64_t periods)
{
    struct collector *const collector = process->collector;
    sample->values[1] = book(process, periods * (int64_t)collector->settings.cpu_period_ns);
    sample->values[0] = sample->values[1] / (int64_t)collector->settings.cpu_period_ns;
    if (__builtin_add_overflow(collector->sampled_cpu_ns, sample->values[1],
                               &collector->sampled_cpu_ns))
        collector->sampled_cpu_ns = INT64_MAX;
    sink_add(collector->sink, sample);
    if (sample->tid != 0 && (collector->settings.records & RECORDS_THREADS))
        wall_add_cpu_sample(process, sample);
}

void cpu_account_add_lost(struct process *process, int64_t periods)
{
    const struct frame lost = frame_named(NAME_LOST);
    struct sample sample = process_sample(process, &kind_cpu);
    sample.frames = &lost;
    sample.n_frames = 1;
    if (periods > 0)
        cpu_account_add(process, &sample, periods);
}
