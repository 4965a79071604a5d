/* timer.h: samples a thread as it uses CPU time. Everything here is async-signal-safe.
 *
 * Each thread has a POSIX timer on its own CPU clock. The kernel looks at those only on its tick,
 * and signals on the way back to user mode, so no sleeping call is ever interrupted.
 *
 * For a period shorter than the tick, a perf clock adds samples in between. It counts user mode
 * only, which needs no privilege and causes no EINTR; ticks that land in the kernel supply the
 * rest. Its first period cannot be randomized, so a young thread is sampled by ticks alone. */
#ifndef WICK_PROBE_CPU_TIMER_H
#define WICK_PROBE_CPU_TIMER_H

#include "probe/cpu/idle.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct thread;

struct cpu_clock {
    _Atomic int timer;   /* The kernel's id, or -1. */
    _Atomic int summons; /* Likewise. */

    int64_t started_ns;      /* On the thread's exact clock. */
    int64_t covered_ns;      /* The reading of the thread's exact clock that samples account for. */
    int64_t phase_ns;        /* Within a tick, of the last signal that came as the mask was set. */
    bool ran_closed_handler; /* Since the last sample, one of the host's kept our signal out. */
    struct idle_state idle;

    /* The rest serves periods shorter than the tick. */
    int perf_fd;             /* Closed, but the kernel still puts its number in each signal. */
    void *_Atomic perf_page; /* The mapping that keeps the perf event alive, or NULL. */
    uint32_t perf_signals;   /* Counted until the thread is no longer young. */
    uint64_t random;
    int64_t ticked_ns, ticked_kernel_ns; /* The kernel's tick counts at the last timer signal. */
    int64_t carry_ns;                    /* Less than a period, waiting for the next sample. */
};

/* A perf clock briefly needs a descriptor, which a handler must not take from under the host. */
enum cpu_caller { CPU_FROM_HOOK, CPU_FROM_HANDLER };

/* Starts sampling the calling thread, unless that is under way or the probe is not active. */
void cpu_start(struct thread *thread, enum cpu_caller caller);

/* As the calling thread ends: reports time that samples have missed (overdue.h). `body` is the
 * thread's function, or NULL. */
void cpu_settle(struct thread *thread, const void *body);

/* Only a thread itself can start its sampling. A summons is a timer that signals it once, as soon
 * as it uses the CPU, so that its handler can. The first returns the timer, or -1. */
int cpu_make_summons(pid_t tid, int signal_number);
void cpu_send_summons(int timer);
bool cpu_is_summons(const siginfo_t *info);

/* Summons another thread that the probe follows. */
void cpu_summon(struct thread *thread);

/* Has a running timer fire after `first_ns` of CPU time, or at a fair point in a period, and then
 * once a period. Any thread may call them. */
void cpu_arm(const struct cpu_clock *clock, uint64_t first_ns);
void cpu_arm_at_random(const struct cpu_clock *clock, uint64_t random);

/* May be called from any thread. */
void cpu_stop(struct cpu_clock *clock);

/* For a clock that never ran in this process. */
void cpu_forget(struct cpu_clock *clock);

/* Whether the calling thread's clock sent this. */
bool cpu_owns_signal(const siginfo_t *info);

void cpu_take_sample(struct thread *thread, const siginfo_t *info, const ucontext_t *context);

#endif
