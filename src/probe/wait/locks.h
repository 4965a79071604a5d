/* locks.h: what the other hooks need of those for mutexes. */
#ifndef WICK_PROBE_WAIT_LOCKS_H
#define WICK_PROBE_WAIT_LOCKS_H

#include "probe/wait/waits.h"

/* For a holder about to release a mutex: takes the time that others have waited for it. */
uint64_t locks_take_mutex_blame(const void *mutex, const void *caller);

#endif
