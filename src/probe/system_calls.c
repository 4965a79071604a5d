/* system_calls.c: hooks for libc's two catch-all calls, which are variadic to their callers. */
#include "probe/probe.h"
#include "probe/real.h"
#include "probe/seccomp.h"
#include "probe/thread_name.h"

#include <linux/prctl.h>

HOOK prctl_function hook_prctl __asm__("prctl");
HOOK int hook_prctl(int option, long a, long b, long c, long d)
{
    seccomp_watch_prctl(option, (int)a, b);
    const int result = REAL(prctl)(option, a, b, c, d);
    if (option == PR_SET_NAME)
        thread_name_changed();
    return result;
}

/* Ends in a tail call, since it may be asked to clone. */
HOOK syscall_function hook_syscall __asm__("syscall");
HOOK long hook_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    if ((int)number == SYS_seccomp)
        seccomp_watch_call(a, b, c);
    else if ((int)number == SYS_prctl)
        seccomp_watch_prctl((int)a, (int)b, c);
    return REAL(syscall)(number, a, b, c, d, e, f);
}
