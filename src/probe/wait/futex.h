/* futex.h: futex calls through libc's `syscall`, which is how Rust's, Abseil's and C++20's locks
 * wait.
 *
 * The classic mutex, as Rust has it, is 0 when free, 1 when held and 2 when contended. A thread
 * that waits for a 2 is taken to wait for such a lock, and the one that wakes it to have held it. A
 * counter that happens to be 2 has moved past that by then. */
#ifndef WICK_PROBE_WAIT_FUTEX_H
#define WICK_PROBE_WAIT_FUTEX_H

#include <linux/futex.h>
#include <stdbool.h>

enum { FUTEX_LOCK_CONTENDED = 2 };

static inline bool futex_is_wait(long operation)
{
    const int command = (int)operation & FUTEX_CMD_MASK;
    return command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET || command == FUTEX_LOCK_PI;
}

/* These take the call's arguments. The hook reaches them by a jump. */
long futex_wait(long word, long operation, long c, long d, long e, long f);
long futex_wake(long word, long operation, long count);

#endif
