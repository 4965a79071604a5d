/* masked_waits.c: hooks for the calls that wait for a signal, so that a sample never answers one.
 */
#include "probe/real.h"
#include "probe/signal/actions.h"
#include "probe/thread/threads.h"

#include <errno.h>

/* A sample can be pending where our signal was blocked unseen. The host must not collect it. */

HOOK int sigtimedwait(const sigset_t *set, siginfo_t *info, const struct timespec *timeout)
{
    siginfo_t taken;
    int result;
    do
        result = REAL(sigtimedwait)(set, &taken, timeout);
    while (result > 0 && cpu_owns_signal(&taken));
    if (result > 0 && info)
        *info = taken;
    return result;
}

HOOK int sigwaitinfo(const sigset_t *set, siginfo_t *info)
{
    return sigtimedwait(set, info, NULL);
}

HOOK int sigwait(const sigset_t *set, int *signal_number)
{
    const int result = (int)TEMP_FAILURE_RETRY(sigtimedwait(set, NULL, NULL));
    if (result < 0)
        return errno;
    *signal_number = result;
    return 0;
}

/* These calls open signals only while they wait. When a sample is due just as the host's signal
 * ends the wait, the kernel may deliver ours, and close the mask again on the host's. */

static void begin_wait(void)
{
    if (current_thread)
        current_thread->signals.sampled_at_eintr = false;
}

static bool was_overtaken(int result, const sigset_t *mask)
{
    uint64_t pending = 0;
    return result < 0 && errno == EINTR && mask && current_thread &&
           current_thread->signals.sampled_at_eintr && !probe_is_confined() &&
           raw_syscall(SYS_rt_sigpending, &pending, sizeof pending) == 0 &&
           (pending & ~*signal_bits(mask));
}

#define WAIT_WITH_MASK(mask, call)              \
    ({                                          \
        int result_;                            \
        do {                                    \
            begin_wait();                       \
            result_ = call;                     \
        } while (was_overtaken(result_, mask)); \
        result_;                                \
    })

HOOK int sigsuspend(const sigset_t *mask)
{
    return WAIT_WITH_MASK(mask, REAL(sigsuspend)(mask));
}

HOOK int __sigsuspend(const sigset_t *) __attribute__((alias("sigsuspend"), nonnull));

HOOK int ppoll(struct pollfd *fds, nfds_t count, const struct timespec *timeout,
               const sigset_t *mask)
{
    return WAIT_WITH_MASK(mask, REAL(ppoll)(fds, count, timeout, mask));
}

HOOK int pselect(int limit, fd_set *reads, fd_set *writes, fd_set *errors,
                 const struct timespec *timeout, const sigset_t *mask)
{
    return WAIT_WITH_MASK(mask, REAL(pselect)(limit, reads, writes, errors, timeout, mask));
}

HOOK int epoll_pwait(int fd, struct epoll_event *events, int count, int timeout,
                     const sigset_t *mask)
{
    return WAIT_WITH_MASK(mask, REAL(epoll_pwait)(fd, events, count, timeout, mask));
}

HOOK ppoll_chk_function __ppoll_chk;
HOOK int __ppoll_chk(struct pollfd *fds, nfds_t count, const struct timespec *timeout,
                     const sigset_t *mask, size_t room)
{
    return WAIT_WITH_MASK(mask, REAL(__ppoll_chk)(fds, count, timeout, mask, room));
}

HOOK epoll_pwait2_function hook_epoll_pwait2;
HOOK int hook_epoll_pwait2(int fd, struct epoll_event *events, int count,
                           const struct timespec *timeout, const sigset_t *mask)
{
    return WAIT_WITH_MASK(mask, REAL(epoll_pwait2)(fd, events, count, timeout, mask));
}
HOOK_VERSION(epoll_pwait2, 35);

/* The System V and BSD forms, which call glibc's sigsuspend directly. */
HOOK int __sigpause(int signal_or_mask, int is_signal);
HOOK int __sigpause(int signal_or_mask, int is_signal)
{
    sigset_t mask = {0};
    if (!is_signal)
        *signal_bits(&mask) = (unsigned)signal_or_mask;
    else if (sigprocmask(SIG_BLOCK, NULL, &mask) != 0 || sigdelset(&mask, signal_or_mask) != 0)
        return -1;
    return sigsuspend(&mask);
}

HOOK int __xpg_sigpause(int signal_number);
HOOK int __xpg_sigpause(int signal_number)
{
    return __sigpause(signal_number, true);
}

HOOK int hook_sigpause(int mask) __asm__("sigpause");
HOOK int hook_sigpause(int mask)
{
    return __sigpause(mask, false);
}
