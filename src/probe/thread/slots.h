/* slots.h: the memory that the probe needs for each thread. Async-signal-safe.
 *
 * Slots are mapped many at a time, so that thousands take a few dozen of vm.max_map_count. Those
 * that threads keep take a thirty-second of RLIMIT_AS and RLIMIT_DATA at most. */
#ifndef WICK_PROBE_THREAD_SLOTS_H
#define WICK_PROBE_THREAD_SLOTS_H

#include "probe/thread/threads.h"

/* One to keep. Returns NULL if that would leave the host short. */
struct thread *slots_take(void);
void slots_give(struct thread *thread);

/* One for a moment, which is not counted: lends its stacks and scratch space to a thread that the
 * probe does not follow. May return NULL. */
struct thread *slots_borrow(void);
void slots_give_back(struct thread *thread);

/* Sets `thread->deferred`, in a second slot that goes back with the first. */
bool slots_add_deferred(struct thread *thread);

/* The newest of all that have ever been used. `next_made` leads to the rest. */
struct thread *slots_first(void);

/* In a forked child: frees all but the caller's. */
void slots_after_fork(void);

#endif
