#include "probe/wait/futex.h"

#include "probe/real.h"
#include "probe/wait/blame.h"
#include "probe/wait/waits.h"

#include <errno.h>

long futex_wait(long word, long operation, long c, long d, long e, long f)
{
    const uint64_t start_ns = waits_now();
    const bool is_lock = start_ns != 0 && (probe.settings.records & RECORDS_HOLDS) &&
                         (uint32_t)c == FUTEX_LOCK_CONTENDED && (operation & FUTEX_PRIVATE_FLAG);
    struct lock_waiters *const slot =
        is_lock ? blame_begin_wait((const void *)word, false, start_ns) : NULL;
    const long result = REAL(syscall)(SYS_futex, word, operation, c, d, e, f);
    const uint64_t now = start_ns ? waits_now() ?: start_ns : 0;
    if (slot)
        blame_end_wait(slot, true, now);
    if (start_ns != 0 && (result >= 0 || errno == ETIMEDOUT || errno == EINTR))
        waits_record(SITE_WAIT_FUTEX, (const void *)word, now - start_ns, NULL);
    return result;
}

long futex_wake(long word, long operation, long count)
{
    struct lock_waiters *const slot = blame_find((const void *)word, false);
    const uint64_t now = slot ? waits_now() : 0;
    if (now == 0)
        return REAL(syscall)(SYS_futex, word, operation, count, 0, 0, 0);
    const uint64_t owed_ns = blame_take(slot, __builtin_return_address(0), now);
    const long result = REAL(syscall)(SYS_futex, word, operation, count, 0, 0, 0);
    waits_record_release(SITE_HOLD_FUTEX, (const void *)word, owed_ns, CALL_SITE);
    return result;
}
