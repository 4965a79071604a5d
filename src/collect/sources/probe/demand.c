#include "collect/sources/probe/demand.h"

#include "collect/cpu_account.h"
#include "collect/sources/probe/link.h"

void demand_tell_probe(struct process *process, uint64_t records, int64_t next_start_ns)
{
    if (!process->probe)
        return;
    struct arena_demand *const demand = &process->probe->arena->demand;
    const int64_t wish_ns = records & RECORDS_CPU ? 0 : next_start_ns;
    const int64_t last_wish_ns = demand->rests_until_ns;
    if (wish_ns == last_wish_ns)
        return;
    if (wish_ns == 0 && demand->n_dozing > 0)
        demand->owed_from_cpu_ns = process_read_cpu_ns(process);
    demand->rests_until_ns = wish_ns;
    if (last_wish_ns == 0)
        demand->owed_from_cpu_ns = 0;
}

void demand_settle(struct process *process)
{
    struct arena_demand *const demand = &process->probe->arena->demand;
    int64_t from_ns = demand->owed_from_cpu_ns;
    const int64_t now_ns = from_ns > 0 ? process_read_cpu_ns(process) : 0;
    if (now_ns <= from_ns || from_ns <= 0 ||
        !atomic_compare_exchange_strong(&demand->owed_from_cpu_ns, &from_ns, now_ns))
        return;
    /* Counting the multiples of the period that were passed leaves no remainder to carry. */
    const int64_t period_ns = (int64_t)process->collector->settings.cpu_period_ns;
    cpu_account_add_lost(process, now_ns / period_ns - from_ns / period_ns);
}
