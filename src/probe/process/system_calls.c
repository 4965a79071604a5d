/* system_calls.c: hooks for libc's two catch-all calls, which are variadic to their callers. */
#include "probe/probe.h"
#include "probe/process/seccomp.h"
#include "probe/real.h"
#include "probe/thread/name.h"
#include "probe/wait/waits.h"

#include <errno.h>
#include <linux/futex.h>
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

static bool is_futex_wait(long number, long operation)
{
    const int command = (int)operation & FUTEX_CMD_MASK;
    return (int)number == SYS_futex &&
           (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET || command == FUTEX_LOCK_PI);
}

/* How Rust's, Abseil's and C++20's locks wait. Their holders are not known. */
__attribute__((noinline)) static long wait_on_futex(long word, long b, long c, long d, long e,
                                                    long f)
{
    const uint64_t start_ns = waits_now();
    const long result = REAL(syscall)(SYS_futex, word, b, c, d, e, f);
    if (start_ns != 0 && (result >= 0 || errno == ETIMEDOUT || errno == EINTR))
        waits_record(SITE_WAIT_FUTEX, (const void *)word, waits_now() - start_ns, NULL);
    return result;
}

/* Ends in a tail call, since it may be asked to clone. */
HOOK syscall_function hook_syscall __asm__("syscall");
HOOK long hook_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    if (is_futex_wait(number, b))
        return wait_on_futex(a, b, c, d, e, f);
    if ((int)number == SYS_seccomp)
        seccomp_watch_call(a, b, c);
    else if ((int)number == SYS_prctl)
        seccomp_watch_prctl((int)a, (int)b, c);
    return REAL(syscall)(number, a, b, c, d, e, f);
}
