#include "probe/signal/mask.h"

#include "probe/real.h"
#include "probe/signal/actions.h"
#include "probe/thread/threads.h"

#include <errno.h>

static uint64_t kernel_mask(void)
{
    uint64_t mask = 0;
    raw_syscall(SYS_rt_sigprocmask, SIG_BLOCK, NULL, &mask, sizeof mask);
    return mask;
}

static bool hides(const struct thread_signals *signals, uint64_t mask)
{
    return signals->hidden && (mask & signals->escort) == signals->escort;
}

static uint64_t host_view(const struct thread_signals *signals, uint64_t kernel)
{
    return hides(signals, kernel) ? kernel | signal_bit(signals->number) : kernel;
}

static bool singles_out_primary(uint64_t host)
{
    return (host & signal_bit(SIGNAL_PRIMARY)) && !(host & signal_bit(SIGNAL_SPARE));
}

static uint64_t escort_bit(const struct thread_signals *signals)
{
    return signal_bit(signals->number == SIGNAL_PRIMARY ? SIGNAL_SPARE : SIGPWR);
}

/* Records the host's mask, and returns the one that the kernel should have. */
static uint64_t hide(struct thread_signals *signals, uint64_t host)
{
    const uint64_t ours = signal_bit(signals->number);
    if (host & ours) {
        signals->escort = host & escort_bit(signals);
        signals->hidden = true;
    } else if (hides(signals, host)) {
        signals->hidden = false;
    }
    return signals->parked ? host : host & ~ours;
}

/* Stops sampling, with our signal blocked, and makes sure that the host finds none pending. */
static void stop_sampling(struct thread *thread)
{
    const uint64_t ours = signal_bit(thread->signals.number);
    siginfo_t info = {0};
    cpu_stop(&thread->cpu);
    while (raw_syscall(SYS_rt_sigtimedwait, &ours, &info, &(struct timespec){0}, sizeof ours) > 0) {
        if (!cpu_owns_signal(&info)) {
            signal_requeue(&info);
            return;
        }
    }
}

static bool must_move(const struct thread *thread, uint64_t host)
{
    return thread->signals.number == SIGNAL_PRIMARY && !probe_is_confined() &&
           (signal_primary_is_contested() || singles_out_primary(host));
}

/* Call with every signal blocked. */
static void move_to_spare(struct thread *thread, enum cpu_caller caller)
{
    signal_contest_primary();
    stop_sampling(thread);
    signal_claim(SIGNAL_SPARE);
    thread->signals.number = SIGNAL_SPARE;
    thread->signals.hidden = false;
    signal_leave_primary();
    cpu_start(thread, caller);
}

/* Gives the kernel, whose mask is `kernel`, the right one for a host that wants `host`. */
static void apply(struct thread *thread, uint64_t host, uint64_t kernel)
{
    struct thread_signals *const signals = &thread->signals;
    const bool moves = must_move(thread, host);
    const bool resumes = signals->parked && !(host & signal_bit(signals->number));
    struct thread_signals after = *signals;
    uint64_t wanted = hide(&after, host);
    const bool differs = after.hidden != signals->hidden || after.escort != signals->escort;

    if ((moves || resumes || differs) && !probe_owns_process()) {
        wanted = host;
    } else if (moves || resumes) {
        kernel = UINT64_MAX;
        signal_block_all();
        signals->parked = false;
        if (resumes)
            cpu_start(thread, CPU_FROM_HOOK);
        else if (must_move(thread, host)) /* A handler may have been quicker. */
            move_to_spare(thread, CPU_FROM_HOOK);
        wanted = hide(signals, host);
    } else {
        signals->hidden = after.hidden;
        signals->escort = after.escort;
    }
    if (wanted != kernel)
        signal_set_mask(wanted);
}

void signal_mask_inherit(struct thread *thread, const struct thread *creator)
{
    thread->signals =
        creator ? creator->signals : (struct thread_signals){.number = SIGNAL_PRIMARY};
    thread->signals.parked = false;
}

void signal_mask_begin_thread(struct thread *thread)
{
    const uint64_t kernel = kernel_mask();
    const uint64_t host = host_view(&thread->signals, kernel);

    if (singles_out_primary(host))
        signal_contest_primary();
    const int number = signal_join_primary() ? SIGNAL_PRIMARY : SIGNAL_SPARE;
    thread->signals.hidden &= number == thread->signals.number;
    thread->signals.number = number;
    if (number == SIGNAL_SPARE)
        signal_claim(SIGNAL_SPARE);
    const uint64_t wanted = hide(&thread->signals, host);
    cpu_start(thread, CPU_FROM_HOOK);
    if (wanted != kernel)
        signal_set_mask(wanted);
}

void signal_mask_after_fork(struct thread *thread)
{
    signal_actions_after_fork();
    thread->signals.parked = false;
    signal_mask_begin_thread(thread);
}

void signal_mask_end_thread(const struct thread *thread)
{
    if (thread->signals.hidden)
        signal_set_mask(host_view(&thread->signals, kernel_mask()));
    if (thread->signals.number == SIGNAL_PRIMARY)
        signal_leave_primary();
}

void signal_mask_review(void)
{
    struct thread *const thread = current_thread;
    if (thread && must_move(thread, 0)) {
        const uint64_t kernel = kernel_mask();
        apply(thread, host_view(&thread->signals, kernel), kernel);
    }
}

void signal_mask_review_in_handler(struct thread *thread, ucontext_t *context)
{
    uint64_t *const interrupted = signal_bits(&context->uc_sigmask);
    if (must_move(thread, 0) && probe_owns_process()) {
        const uint64_t host = host_view(&thread->signals, *interrupted);
        move_to_spare(thread, CPU_FROM_HANDLER);
        *interrupted = hide(&thread->signals, host);
    }
}

bool signal_mask_hold_back(struct thread *thread, const siginfo_t *info, ucontext_t *context)
{
    uint64_t *const interrupted = signal_bits(&context->uc_sigmask);
    const uint64_t bit = signal_bit(info->si_signo);
    /* A signal that the saved mask really blocks came through sigsuspend or the like. */
    if (probe_is_confined() || (*interrupted & bit) ||
        !(host_view(&thread->signals, *interrupted) & bit))
        return false;

    if (probe_owns_process() && info->si_signo == SIGNAL_PRIMARY) {
        signal_contest_primary();
        signal_mask_review_in_handler(thread, context);
    } else if (probe_owns_process()) {
        stop_sampling(thread);
        thread->signals.parked = true;
        probe_count(COUNTER_SIGNAL_CONFLICTS, 1);
    }
    *interrupted |= bit;
    signal_requeue(info);
    return true;
}

void signal_mask_open_in_handler(struct thread *thread, uint64_t blocked, const ucontext_t *context)
{
    struct thread_signals *const signals = &thread->signals;
    const uint64_t ours = signal_bit(signals->number), escort = escort_bit(signals);
    const uint64_t interrupted = *signal_bits(&context->uc_sigmask);
    /* The return from the handler must leave the host's view as it was. */
    if ((blocked & (ours | escort)) != (ours | escort) || (interrupted & ours) ||
        ((interrupted & escort) && !hides(signals, interrupted)) || signals->parked ||
        thread->cpu.timer < 0 || probe_is_confined() || !probe_owns_process())
        return;
    if (!hides(signals, interrupted)) {
        signals->escort = escort;
        signals->hidden = true;
    }
    raw_syscall(SYS_rt_sigprocmask, SIG_UNBLOCK, &ours, NULL, sizeof ours);
}

bool signal_mask_reveal(uint64_t *saved)
{
    struct thread *const thread = current_thread;
    /* exec discards a timer's pending signal, but not a perf clock's. */
    if (!thread || !(thread->signals.hidden || thread->cpu.perf_page) || probe_is_confined())
        return false;
    *saved = signal_block_all();
    if (probe_owns_process())
        stop_sampling(thread);
    signal_set_mask(host_view(&thread->signals, *saved));
    return true;
}

void signal_mask_conceal(uint64_t saved)
{
    if (probe_owns_process() && !current_thread->signals.parked)
        cpu_start(current_thread, CPU_FROM_HOOK);
    signal_set_mask(saved);
}

static uint64_t changed(uint64_t mask, int how, uint64_t set)
{
    /* Neither glibc's two signals nor these can be blocked through libc. */
    set &= ~(signal_bit(SIGKILL) | signal_bit(SIGSTOP) | signal_bit(32) | signal_bit(33));
    if (how == SIG_SETMASK)
        return set;
    return how == SIG_BLOCK ? mask | set : mask & ~set;
}

HOOK int pthread_sigmask(int how, const sigset_t *set, sigset_t *old)
{
    struct thread *const thread = current_thread;
    if (!thread)
        return REAL(pthread_sigmask)(how, set, old);

    const uint64_t asked = set ? *signal_bits(set) : 0;
    const struct thread_signals signals = thread->signals;
    sigset_t before;
    const int error = REAL(pthread_sigmask)(how, set, &before);
    if (error != 0)
        return error;

    const uint64_t kernel = *signal_bits(&before);
    const uint64_t host = host_view(&signals, kernel);
    if (old)
        *signal_bits(old) = host;
    /* Blocked before and after, it was a handler's mask or a raw call that did it: leave it. */
    if (set && !(kernel & changed(kernel, how, asked) & signal_bit(signals.number)))
        apply(thread, changed(host, how, asked), changed(kernel, how, asked));
    return 0;
}

HOOK int sigprocmask(int how, const sigset_t *set, sigset_t *old)
{
    const int error = pthread_sigmask(how, set, old);
    if (error != 0)
        errno = error;
    return error != 0 ? -1 : 0;
}

/* The BSD and System V forms, which call glibc's sigprocmask directly. */

static int change_bsd_mask(int how, int bits)
{
    sigset_t set = {0}, old = {0};
    *signal_bits(&set) = (unsigned)bits;
    return sigprocmask(how, &set, &old) == 0 ? (int)*signal_bits(&old) : -1;
}

HOOK int sigblock(int bits)
{
    return change_bsd_mask(SIG_BLOCK, bits);
}

HOOK int sigsetmask(int bits)
{
    return change_bsd_mask(SIG_SETMASK, bits);
}

HOOK int siggetmask(void)
{
    return change_bsd_mask(SIG_BLOCK, 0);
}

static int change_one(int how, int signal_number)
{
    sigset_t set = {0};
    return sigaddset(&set, signal_number) ?: sigprocmask(how, &set, NULL);
}

HOOK int sighold(int signal_number)
{
    return change_one(SIG_BLOCK, signal_number);
}

HOOK int sigrelse(int signal_number)
{
    return change_one(SIG_UNBLOCK, signal_number);
}
