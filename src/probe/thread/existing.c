#include "probe/thread/existing.h"

#include "probe/signal/actions.h"
#include "probe/thread/tasks.h"
#include "probe/thread/threads.h"

enum { MAX_THREADS = 16384 };

static int timers[MAX_THREADS] PROBE_TABLE;
static _Atomic size_t n_timers;
static bool is_expected;

static void summon(const struct task *task, void *context)
{
    const int signal_number = *(const int *)context;
    if (threads_follows(task->tid))
        return;
    probe.has_had_threads = true;
    struct thread_status status;
    thread_status_read(task->directory, task->status_path, &status);
    /* Only the thread itself could open the signal, and a pending one might reach a signalfd. */
    if ((status.blocked_signals & signal_bit(signal_number)) &&
        !tasks_mask_is_brief(status.blocked_signals)) {
        probe_count(COUNTER_SIGNAL_CONFLICTS, 1);
        return;
    }
    if (n_timers == MAX_THREADS) {
        probe_count(COUNTER_UNSAMPLED_THREADS, 1);
        return;
    }
    const int timer = cpu_make_summons(task->tid, signal_number);
    if (timer >= 0) {
        timers[n_timers] = timer;
        n_timers++;
        cpu_send_summons(timer);
    }
}

void existing_threads_expect(void)
{
    is_expected = true;
}

void existing_threads_summon(void)
{
    int signal_number = signal_primary_is_contested() ? SIGNAL_SPARE : SIGNAL_PRIMARY;
    if (!is_expected || !(probe.settings.records & RECORDS_CPU) || !signal_claim(signal_number))
        return;
    if (!tasks_visit(summon, &signal_number))
        probe_count(COUNTER_UNSAMPLED_THREADS, 1);
}

void existing_threads_dismiss(void)
{
    for (size_t left = atomic_exchange(&n_timers, 0); left > 0; left--)
        raw_syscall(SYS_timer_delete, timers[left - 1]);
}

void existing_threads_after_fork(void)
{
    n_timers = 0;
}
