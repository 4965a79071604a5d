/* process_lock.h: a lock for rare changes, which a fork cannot leave held. It is the pid of the
 * process in which a thread holds it, so a child that finds its parent's there takes over. Storing
 * 0 unlocks it. */
#ifndef WICK_PROBE_PROCESS_LOCK_H
#define WICK_PROBE_PROCESS_LOCK_H

#include "probe/probe.h"

/* Both fail under a seccomp filter that confines the probe, and then do not hold it. */

static inline bool process_lock_try(_Atomic pid_t *lock)
{
    if (probe_is_confined())
        return false;
    const pid_t self = (pid_t)raw_syscall(SYS_getpid);
    return atomic_exchange(lock, self) != self;
}

static inline bool process_lock_take(_Atomic pid_t *lock)
{
    while (!process_lock_try(lock)) {
        if (probe_is_confined())
            return false;
        probe_nap();
    }
    return true;
}

#endif
