#include "collect/demand.h"

#include "base/clock.h"
#include "collect/capture.h"
#include "collect/wall/process.h"

int64_t demand_read_cpu_ns(pid_t pid)
{
    clockid_t clock;
    return clock_getcpuclockid(pid, &clock) == 0 ? clock_ns(clock) : 0;
}

static void start_sampling(const struct process *process)
{
    struct arena_demand *const demand = &process->arena->demand;
    if (demand->n_dozing > 0)
        demand->owed_from_cpu_ns = demand_read_cpu_ns(process->pid);
    demand->rests_until_ns = 0;
}

/* A running thread is shown with its latest sample, which will soon be long out of date. */
static void stop_sampling(const struct process *process)
{
    process->arena->demand.owed_from_cpu_ns = 0;
    if (process->wall)
        vec_for_each (thread, &process->wall->threads)
            wall_stack_free(&(*thread)->account.running_stack);
}

bool demand_update(struct collector *collector, int64_t next_start_ns)
{
    const uint64_t of_all = captures_need(collector, CAPTURE_WHOLE_TREE);
    uint64_t of_any = of_all;
    vec_for_each (slot, &collector->processes) {
        const struct process *process = *slot;
        const uint64_t needs =
            of_all & RECORDS_THREADS ? of_all : captures_need(collector, process->pid);
        of_any |= needs;
        const int64_t wish_ns = needs & RECORDS_CPU ? 0 : next_start_ns;
        const int64_t last_wish_ns = process->arena->demand.rests_until_ns;
        if (wish_ns == last_wish_ns)
            continue;
        if (wish_ns == 0) {
            start_sampling(process);
            continue;
        }
        process->arena->demand.rests_until_ns = wish_ns;
        if (last_wish_ns == 0)
            stop_sampling(process);
    }
    wall_sampler_want(collector, of_any & RECORDS_THREADS);
    return of_any & RECORDS_CPU;
}

void demand_settle(struct process *process)
{
    struct arena_demand *const demand = &process->arena->demand;
    int64_t from_ns = demand->owed_from_cpu_ns;
    const int64_t now_ns = from_ns > 0 ? demand_read_cpu_ns(process->pid) : 0;
    if (now_ns <= from_ns || from_ns <= 0 ||
        !atomic_compare_exchange_strong(&demand->owed_from_cpu_ns, &from_ns, now_ns))
        return;

    /* Counting the multiples of the period that were passed leaves no remainder to carry. */
    const int64_t period_ns = (int64_t)process->collector->settings.cpu_period_ns;
    const int64_t periods = now_ns / period_ns - from_ns / period_ns;
    if (periods > 0)
        captures_add(process->collector, &kind_cpu,
                     &(struct sample){.frames = &(struct frame){SOURCE_NAME, NAME_LOST},
                                      .n_frames = 1,
                                      .labels = {.process = process->name, .pid = process->pid},
                                      .values = {periods, periods * period_ns}});
}
