#include "probe/process/seccomp.h"

#include "probe/probe.h"
#include "probe/signal/actions.h"
#include "probe/thread/existing.h"
#include "probe/thread/tasks.h"
#include "probe/thread/threads.h"
#include "sys/seccomp_filter.h"

#include <fcntl.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>

bool seccomp_check(struct thread_status *status)
{
    if (!thread_status_read(AT_FDCWD, THREAD_STATUS_OWN, status)) {
        struct rlimit limit = {0};
        if (probe.settings.n_filters == 0 && raw_syscall(SYS_prctl, PR_GET_SECCOMP) != 0)
            return false;
        raw_syscall(SYS_prlimit64, 0, RLIMIT_SIGPENDING, NULL, &limit);
        status->n_filters = probe.settings.n_filters;
        status->max_queued_signals = limit.rlim_cur;
    }
    return status->n_filters <= probe.settings.n_filters;
}

/* Adds to `forbidden` what the probe must do without. Returns false if it cannot run at all. */
static bool judge(const struct sock_fprog *program, uint64_t *forbidden)
{
    for (const struct system_call *call = probe_calls; call < probe_calls + n_probe_calls; call++) {
        const enum filter_outcome outcome = filter_judge(program, call);
        /* A thread cannot survive failing to return from a handler or to restore its mask. */
        const bool must_work =
            call->number == SYS_rt_sigreturn || call->number == SYS_rt_sigprocmask;
        if ((call->purpose & (CALLS_TO_RECORD | CALLS_TO_CONNECT)) &&
            outcome >= (must_work ? FILTER_FAILS : FILTER_HARMS))
            return false;
        if (outcome >= (call->purpose == CALLS_TO_CONNECT ? FILTER_FAILS : FILTER_HARMS))
            *forbidden |= call->purpose;
    }
    return true;
}

static void set_known_filters(uint64_t count)
{
    probe.settings.n_filters = count;
    if (probe.arena)
        probe.arena->n_known_filters = count;
}

/* `program` is NULL for the strict mode. Returns whether it has raised the count of filters. */
__attribute__((noinline)) static bool before_filter(const struct sock_fprog *program,
                                                    bool binds_all_threads)
{
    struct thread_status status;
    uint64_t forbidden = 0;
    if (probe_is_confined())
        return false;
    /* A filter that no hook saw may forbid even the calls that stop the timers. */
    const bool may_call = !probe.in_tree || seccomp_check(&status);
    /* Another thread may be past its look at what is allowed, or have a signal on its way. */
    const bool must_wait = binds_all_threads && may_call && probe.is_following;
    const uint64_t forbidden_before = probe.settings.forbidden;
    const bool may_list = !(forbidden_before & CALLS_TO_START_AGENT);
    if (may_call && program && judge(program, &forbidden)) {
        probe.settings.forbidden |= forbidden;
        if (must_wait && (forbidden & ~forbidden_before))
            tasks_wait_outside_probe(may_list);
        /* Another thread may have installed its own, and raised it already. */
        const bool raises = probe.in_tree && status.n_filters == probe.settings.n_filters;
        if (raises)
            set_known_filters(probe.settings.n_filters + 1);
        return raises;
    }

    const bool has_signal = may_call && probe.is_following && probe_owns_process();
    const bool has_timers = has_signal && probe_is_active();
    probe_count(COUNTER_SECCOMP_STOPS, 1);
    probe.confined = true;
    probe.is_active = false;
    if (must_wait)
        tasks_wait_outside_probe(may_list); /* One may be making a timer. */
    if (has_timers) {
        threads_stop_all();
        existing_threads_dismiss();
    }
    if (has_timers && must_wait)
        tasks_wait_outside_probe(may_list);
    if (has_signal) /* Or a signal that the host ignores would need sigreturn. */
        signal_hand_back_primary();
    return false;
}

/* Libraries test for seccomp with calls that are bound to fail: those pass no filter, or flags
 * with the strict mode. */
bool seccomp_watch(long number, long a, long b, long c)
{
    const bool is_prctl = (int)number == SYS_prctl;
    if (!is_prctl && (int)number != SYS_seccomp)
        return false;
    const bool sets_mode = is_prctl && (int)a == PR_SET_SECCOMP;
    /* Reading the processor's counter would fault after PR_TSC_SIGSEGV. */
    if ((sets_mode && (int)b == SECCOMP_MODE_STRICT) ||
        (is_prctl && (int)a == PR_SET_TSC && (int)b == PR_TSC_SIGSEGV) ||
        (!is_prctl && (int)a == SECCOMP_SET_MODE_STRICT && (int)b == 0))
        return before_filter(NULL, false);
    const bool adds_filter =
        is_prctl ? sets_mode && (int)b == SECCOMP_MODE_FILTER : (int)a == SECCOMP_SET_MODE_FILTER;
    return adds_filter && c &&
           before_filter((const struct sock_fprog *)c,
                         !is_prctl && (b & SECCOMP_FILTER_FLAG_TSYNC));
}

void seccomp_undo(void)
{
    set_known_filters(probe.settings.n_filters - 1);
}
