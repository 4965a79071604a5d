#include "probe/process/seccomp.h"

#include "probe/thread/threads.h"
#include "sys/probe_calls.h"

#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/prctl.h>
#include <linux/seccomp.h>

#define NUMBER(name) SYS_##name,
static const uint16_t probe_calls[] = {PROBE_CALLS(NUMBER)};
static const uint16_t connecting_calls[] = {PROBE_CONNECTING_CALLS(NUMBER)};

/* And those that only starting an agent needs: the probe's, and the first of the agent's. */
static const uint16_t spawn_calls[] = {
    SYS_accept4, SYS_getdents64, SYS_read, SYS_bind,   SYS_clone, SYS_close_range, SYS_dup3,
    SYS_execve,  SYS_exit,       SYS_kill, SYS_listen, SYS_pipe2, SYS_wait4,       SYS_writev,
};

static bool is_harmless(uint32_t verdict, uint32_t call)
{
    const uint32_t action = verdict & SECCOMP_RET_ACTION_FULL;
    /* A thread cannot survive failing to return from a handler or to restore its mask. */
    const bool may_fail = call != SYS_rt_sigreturn && call != SYS_rt_sigprocmask;
    return action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG ||
           (action == SECCOMP_RET_ERRNO && may_fail && (verdict & SECCOMP_RET_DATA) != 0);
}

static bool condition_holds(const struct sock_filter *step, uint32_t value)
{
    switch (BPF_OP(step->code)) {
    case BPF_JEQ:
        return value == step->k;
    case BPF_JGT:
        return value > step->k;
    case BPF_JGE:
        return value >= step->k;
    default:
        return value & step->k;
    }
}

/* Runs the filter. One that looks at the call's arguments counts as harmful. */
static uint32_t verdict_on(const struct sock_fprog *program, uint32_t call)
{
    uint32_t value = 0;

    for (size_t at = 0; program->filter && at < program->len; at++) {
        const struct sock_filter step = program->filter[at];
        if (step.code == (BPF_RET | BPF_K))
            return step.k;
        if (step.code == (BPF_LD | BPF_W | BPF_ABS) && step.k == offsetof(struct seccomp_data, nr))
            value = call;
        else if (step.code == (BPF_LD | BPF_W | BPF_ABS) &&
                 step.k == offsetof(struct seccomp_data, arch))
            value = MACHINE_AUDIT_ARCH;
        else if (step.code == (BPF_JMP | BPF_JA))
            at += step.k;
        else if (BPF_CLASS(step.code) == BPF_JMP && BPF_SRC(step.code) == BPF_K)
            at += condition_holds(&step, value) ? step.jt : step.jf;
        else
            break;
    }
    return SECCOMP_RET_KILL_PROCESS;
}

static bool tolerates(const struct sock_fprog *program, uint32_t call)
{
    return is_harmless(verdict_on(program, call), call);
}

static bool tolerates_probe(const struct sock_fprog *program)
{
    for (size_t i = 0; i < sizeof probe_calls / sizeof *probe_calls; i++)
        if (!tolerates(program, probe_calls[i]))
            return false;
    return probe.settings.cpu_period_ns >= probe.settings.tick_ns ||
           tolerates(program, SYS_perf_event_open);
}

/* `program` is NULL for the strict mode. */
__attribute__((noinline)) static void before_filter(const struct sock_fprog *program)
{
    if (probe.confined)
        return;
    if (program && tolerates_probe(program)) {
        for (size_t i = 0; i < sizeof spawn_calls / sizeof *spawn_calls; i++)
            probe.may_not_spawn |= !tolerates(program, spawn_calls[i]);
        for (size_t i = 0; i < sizeof connecting_calls / sizeof *connecting_calls; i++)
            probe.may_not_connect |= (verdict_on(program, connecting_calls[i]) &
                                      SECCOMP_RET_ACTION_FULL) == SECCOMP_RET_ERRNO;
        return;
    }
    const bool has_timers = probe_is_active() && probe_owns_process();
    probe_count(COUNTER_SECCOMP_STOPS, 1);
    probe.confined = true;
    probe.is_active = false;
    if (has_timers)
        threads_stop_all();
}

/* Libraries test for seccomp with calls that are bound to fail: those pass no filter, or flags
 * with the strict mode. */
void seccomp_watch_prctl(long option, long mode, long program)
{
    /* Reading the processor's counter would fault after PR_TSC_SIGSEGV. */
    if ((option == PR_SET_SECCOMP && mode == SECCOMP_MODE_STRICT) ||
        (option == PR_SET_TSC && mode == PR_TSC_SIGSEGV))
        before_filter(NULL);
    else if (option == PR_SET_SECCOMP && mode == SECCOMP_MODE_FILTER && program)
        before_filter((const struct sock_fprog *)program);
}

void seccomp_watch_call(long operation, long flags, long program)
{
    if ((int)operation == SECCOMP_SET_MODE_STRICT && (int)flags == 0)
        before_filter(NULL);
    else if ((int)operation == SECCOMP_SET_MODE_FILTER && program)
        before_filter((const struct sock_fprog *)program);
}
