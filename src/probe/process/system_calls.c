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
    const bool is_filter = seccomp_watch(SYS_prctl, option, a, b);
    const int result = REAL(prctl)(option, a, b, c, d);
    if (result < 0 && is_filter)
        seccomp_undo();
    if (result == 0 && option == PR_SET_NAME)
        thread_name_reread();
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

/* Ends in a tail call, since it may be asked to clone. */
HOOK syscall_function hook_syscall __asm__("syscall");
HOOK long hook_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    if (is_futex_wait(number, b))
        return wait_on_futex(a, b, c, d, e, f);
    if ((int)number == SYS_seccomp ||
        ((int)number == SYS_prctl &&
         ((int)a == PR_SET_SECCOMP || (int)a == PR_SET_TSC || (int)a == PR_SET_NAME)))
        return change_thread(number, a, b, c, d, e);
    return REAL(syscall)(number, a, b, c, d, e, f);
}
