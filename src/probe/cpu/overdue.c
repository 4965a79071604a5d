#include "probe/cpu/overdue.h"

#include "probe/probe.h"

enum {
    /* One thread's shorter tail is made up for, on average, by the early first expiry. */
    TAIL_TICKS = 4,
    DEVIATIONS = 3,
    ACCOUNT_BITS = 6,
};

/* Functions that share an account start it afresh for each other. */
static struct account {
    const void *_Atomic body;
    _Atomic int64_t spent_ns, owed_ns;
} accounts[1 << ACCOUNT_BITS] PROBE_TABLE;

uint32_t overdue_periods(const void *body, int64_t spent_ns, int64_t owed_ns)
{
    const int64_t period = (int64_t)probe.settings.cpu_period_ns;
    const int64_t tick = (int64_t)probe.settings.tick_ns;
    if (owed_ns >= period + TAIL_TICKS * tick)
        return (uint32_t)(owed_ns / period);

    struct account *const account =
        &accounts[(uintptr_t)body * UINT64_C(0x9e3779b97f4a7c15) >> (64 - ACCOUNT_BITS)];
    if (atomic_exchange(&account->body, body) != body)
        account->spent_ns = account->owed_ns = 0;

    /* A count of n samples has a variance of at most n. */
    const int64_t step = period > tick ? period : tick;
    const int64_t expected = (account->spent_ns += spent_ns) / step;
    const int64_t missing = (account->owed_ns += owed_ns) / step;
    if (missing <= 0 || missing * missing <= (expected + 1) * DEVIATIONS * DEVIATIONS)
        return 0;
    account->spent_ns = 0;
    const int64_t due = atomic_exchange(&account->owed_ns, 0);
    return due > 0 ? (uint32_t)(due / period) : 0;
}
