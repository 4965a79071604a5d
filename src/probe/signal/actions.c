#include "probe/signal/actions.h"

#include "probe/real.h"
#include "probe/signal/handler.h"
#include "probe/signal/host_handler.h"
#include "probe/thread/threads.h"

#include <errno.h>

/* glibc's own name, which sanitizers do not intercept: they would defer our handler. */
extern int __sigaction(int signal_number, const struct sigaction *action, struct sigaction *old);

enum { ACTION_VERSIONS = 4 };

struct shared_signal {
    _Atomic bool claimed; /* The kernel has our handler, and the host's action is kept here. */
    /* A writer fills the next version and then points to it, so a handler never reads a mix. */
    _Atomic uint32_t newest;
    _Atomic uint32_t written;
    struct sigaction versions[ACTION_VERSIONS];
};

static struct shared_signal primary, spare;
static _Atomic bool contested;
static _Atomic int threads_on_primary;

static struct shared_signal *shared(int signal_number)
{
    return signal_number == SIGNAL_PRIMARY ? &primary : &spare;
}

static bool is_claimed(int signal_number)
{
    return (signal_number == SIGNAL_PRIMARY || signal_number == SIGNAL_SPARE) &&
           shared(signal_number)->claimed;
}

static const struct sigaction *host_action(int signal_number)
{
    const struct shared_signal *state = shared(signal_number);
    return &state->versions[state->newest];
}

static void keep_host_action(int signal_number, const struct sigaction *action)
{
    struct shared_signal *const state = shared(signal_number);
    const uint32_t version = ++state->written % ACTION_VERSIONS;
    state->versions[version] = *action;
    state->newest = version;
}

static int install_handler(int signal_number, bool restart, struct sigaction *old)
{
    struct sigaction action = {.sa_sigaction = handler_entry,
                               .sa_flags = SA_SIGINFO | SA_ONSTACK | (restart ? SA_RESTART : 0)};
    /* sigfillset would leave out glibc's signal for cancellation. */
    *signal_bits(&action.sa_mask) = UINT64_MAX;
    return __sigaction(signal_number, &action, old);
}

/* Whether a signal that the host gets restarts its system calls is the host's choice. */
static void follow_host_action(int signal_number)
{
    const struct sigaction *action = host_action(signal_number);
    install_handler(signal_number, !action_has_handler(action) || (action->sa_flags & SA_RESTART),
                    NULL);
}

bool signal_claim(int signal_number)
{
    struct sigaction old;
    if (is_claimed(signal_number))
        return true;
    if (install_handler(signal_number, true, &old) != 0)
        return false;
    if (old.sa_sigaction != handler_entry) {
        keep_host_action(signal_number, &old);
        if (action_has_handler(&old))
            follow_host_action(signal_number);
    }
    shared(signal_number)->claimed = true;
    return true;
}

bool signal_claim_first(void)
{
    struct sigaction action;
    if (__sigaction(SIGNAL_PRIMARY, NULL, &action) == 0 && action_has_handler(&action)) {
        host_handler_notice(SIGNAL_PRIMARY, &action);
        contested = true;
    }
    return signal_claim(contested ? SIGNAL_SPARE : SIGNAL_PRIMARY);
}

void signal_hand_back_primary(void)
{
    if (atomic_exchange(&primary.claimed, false))
        host_handler_set(SIGNAL_PRIMARY, host_action(SIGNAL_PRIMARY), NULL);
}

void signal_contest_primary(void)
{
    contested = true;
}

bool signal_primary_is_contested(void)
{
    return contested;
}

bool signal_join_primary(void)
{
    threads_on_primary++;
    if (!contested)
        return true;
    signal_leave_primary();
    return false;
}

void signal_leave_primary(void)
{
    if (--threads_on_primary == 0 && contested)
        signal_hand_back_primary();
}

void signal_actions_after_fork(void)
{
    threads_on_primary = 0;
}

void signal_requeue(const siginfo_t *info)
{
    /* The kernel lets a thread forge a signal's origin only when it names itself. */
    const long tid = raw_syscall(SYS_gettid);
    if (info->si_code == SI_TKILL)
        raw_syscall(SYS_rt_tgsigqueueinfo, raw_syscall(SYS_getpid), tid, info->si_signo, info);
    else
        raw_syscall(SYS_rt_sigqueueinfo, tid, info->si_signo, info);
}

void signal_forward(int signal_number, siginfo_t *info, ucontext_t *context, bool called_by_kernel)
{
    static const struct sigaction default_action = {.sa_handler = SIG_DFL};
    const struct sigaction *action = host_action(signal_number);

    if (action->sa_handler == SIG_DFL && signal_number == SIGNAL_SPARE) {
        __sigaction(signal_number, &default_action, NULL); /* It kills, as soon as we return. */
        signal_requeue(info);
    }
    if (!action_has_handler(action))
        return;

    uint64_t mask = *signal_bits(&context->uc_sigmask) | *signal_bits(&action->sa_mask);
    if (!(action->sa_flags & SA_NODEFER))
        mask |= signal_bit(signal_number);
    if (action->sa_flags & SA_RESETHAND)
        keep_host_action(signal_number, &default_action);
    signal_set_mask(mask);
    if (called_by_kernel)
        host_handler_enter(action, signal_number, info, context);
    else
        action->sa_sigaction(signal_number, info, context);
}

static int set_claimed_action(int signal_number, const struct sigaction *action,
                              struct sigaction *old)
{
    const struct sigaction before = *host_action(signal_number);

    if (action && !probe_owns_process()) {
        /* No timer runs in this child, and our memory may be its parent's. */
        if (REAL(sigaction)(signal_number, action, NULL) != 0)
            return -1;
    } else if (action) {
        keep_host_action(signal_number, action);
        follow_host_action(signal_number);
        if (!shared(signal_number)->claimed) /* Handed back meanwhile by another thread. */
            host_handler_set(signal_number, action, NULL);
        if (signal_number == SIGNAL_PRIMARY && action_has_handler(action)) {
            signal_contest_primary();
            signal_mask_review();
        }
    }
    if (old)
        *old = before;
    return 0;
}

HOOK int sigaction(int signal_number, const struct sigaction *action, struct sigaction *old)
{
    if (action)
        host_handler_notice(signal_number, action);
    if (is_claimed(signal_number))
        return set_claimed_action(signal_number, action, old);
    if (!probe.is_following)
        return REAL(sigaction)(signal_number, action, old);
    return host_handler_set(signal_number, action, old);
}

/* glibc's older interfaces call its sigaction directly, so each needs a hook of its own. */

static sighandler_t set_claimed_handler(int signal_number, sighandler_t handler, unsigned flags)
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = (int)flags};
    struct sigaction old;
    if (handler == SIG_ERR) {
        errno = EINVAL;
        return SIG_ERR;
    }
    if (flags & SA_RESTART)
        *signal_bits(&action.sa_mask) = signal_bit(signal_number);
    return set_claimed_action(signal_number, &action, &old) == 0 ? old.sa_handler : SIG_ERR;
}

HOOK sighandler_t signal(int signal_number, sighandler_t handler)
{
    if (!is_claimed(signal_number))
        return host_handler_unwrap(signal_number, REAL(signal)(signal_number, handler));
    return set_claimed_handler(signal_number, handler, SA_RESTART);
}

HOOK sighandler_t sysv_signal(int signal_number, sighandler_t handler)
{
    if (!is_claimed(signal_number))
        return host_handler_unwrap(signal_number, REAL(sysv_signal)(signal_number, handler));
    return set_claimed_handler(signal_number, handler, SA_RESETHAND | SA_NODEFER);
}

HOOK sighandler_t bsd_signal(int, sighandler_t)
__THROW __attribute__((alias("signal")));
HOOK sighandler_t ssignal(int, sighandler_t) __attribute__((alias("signal")));
HOOK sighandler_t __sysv_signal(int, sighandler_t) __attribute__((alias("sysv_signal")));

HOOK sighandler_t sigset(int signal_number, sighandler_t handler)
{
    if (!is_claimed(signal_number))
        return host_handler_unwrap(signal_number, REAL(sigset)(signal_number, handler));

    const sighandler_t old = handler == SIG_HOLD ? host_action(signal_number)->sa_handler
                                                 : set_claimed_handler(signal_number, handler, 0);
    sigset_t just_this = {0};
    sigset_t before = {0};
    *signal_bits(&just_this) = signal_bit(signal_number);
    pthread_sigmask(handler == SIG_HOLD ? SIG_BLOCK : SIG_UNBLOCK, &just_this, &before);
    return *signal_bits(&before) & signal_bit(signal_number) ? SIG_HOLD : old;
}

HOOK int sigignore(int signal_number)
{
    return sigaction(signal_number, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
}
