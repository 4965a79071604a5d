/* system_calls.c: hooks for libc's two catch-all calls, which are variadic to their callers, and
 * for those that change namespaces. */
#include "probe/probe.h"
#include "probe/process/seccomp.h"
#include "probe/real.h"
#include "probe/thread/name.h"
#include "probe/wait/futex.h"
#include "protocol/message.h"
#include "sys/executable.h"

#include <linux/prctl.h>
#include <sched.h>

HOOK prctl_function hook_prctl __asm__("prctl");
HOOK int hook_prctl(int option, long a, long b, long c, long d)
{
    const bool is_filter = seccomp_watch(SYS_prctl, option, a, b);
    const int result = REAL(prctl)(option, a, b, c, d);
    if (result < 0 && is_filter)
        seccomp_undo();
    if (result == 0 && option == PR_SET_NAME)
        thread_name_reread();
    return result;
}

/* The calls that change what the probe may do, or what it calls the thread. */
__attribute__((noinline)) static long change_thread(long number, long a, long b, long c, long d,
                                                    long e)
{
    if ((int)number == SYS_prctl)
        return hook_prctl((int)a, b, c, d, e);
    const bool is_filter = seccomp_watch(number, a, b, c);
    const long result = REAL(syscall)(number, a, b, c, d, e, 0);
    if (result < 0 && is_filter)
        seccomp_undo();
    return result;
}

/* No process can reach the agent from another network namespace, so it has to watch from outside.
 */
__attribute__((noinline)) static void warn_of_network(void)
{
    if (!probe_is_confined() && probe_is_active())
        message_send(&probe.settings, MESSAGE_UNPROBED, EXECUTABLE_OTHER_NETWORK, "", -1);
}

static inline void watch_namespaces(long number, long a, long b)
{
    if ((((int)number == SYS_clone || (int)number == SYS_unshare) && (a & CLONE_NEWNET)) ||
        ((int)number == SYS_setns && ((int)b == 0 || (b & CLONE_NEWNET))))
        warn_of_network();
}

HOOK int unshare(int flags)
{
    watch_namespaces(SYS_unshare, flags, 0);
    return REAL(unshare)(flags);
}

HOOK int setns(int fd, int type)
{
    watch_namespaces(SYS_setns, fd, type);
    return REAL(setns)(fd, type);
}

/* Ends in a tail call, since it may be asked to clone. */
HOOK syscall_function hook_syscall __asm__("syscall");
HOOK long hook_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    if ((int)number == SYS_futex && futex_is_wait(b))
        return futex_wait(a, b, c, d, e, f);
    if ((int)number == SYS_futex && (int)b == FUTEX_WAKE_PRIVATE)
        return futex_wake(a, b, c);
    if ((int)number == SYS_seccomp ||
        ((int)number == SYS_prctl &&
         ((int)a == PR_SET_SECCOMP || (int)a == PR_SET_TSC || (int)a == PR_SET_NAME)))
        return change_thread(number, a, b, c, d, e);
    watch_namespaces(number, a, b);
    return REAL(syscall)(number, a, b, c, d, e, f);
}
